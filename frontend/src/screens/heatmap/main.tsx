import { useMemo, useState } from "preact/hooks";
import {
  playerCommands,
  Stage,
  Timeline,
  Transport,
  usePlayer,
  ViewControls,
  viewCommands,
} from "../../player";
import { type Command, CommandButton, KeysDialog, listKeysCommand, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { counted } from "../../ui/words";
import { Crowd, type HeatmapProps, type Layer } from "./crowd";
import { countLanes, fishLanes, overlayOf } from "./drawing";
import { Sidebar } from "./sidebar";

const group = "Show";
const LAYERS: [Layer, string][] = [
  ["heat", "Heat around this frame"],
  ["whole", "Heat of the whole clip"],
  ["clicks", "Single clicks (dots)"],
  ["clusters", "Clusters (rings)"],
  ["tracks", "Tracks and contours"],
];
const GESTURES = [
  ["Wheel", "Zoom"],
  ["Drag", "Pan"],
] as const;

function HeatmapScreen(props: HeatmapProps) {
  const { video, backUrl, plays, players, simulated, fish, methods, stale } = props;
  const player = usePlayer(video);
  const viewport = player.viewport;
  const crowd = useMemo(() => new Crowd(props), [props]);
  const overlay = useMemo(() => overlayOf(crowd), [crowd]);
  const [pinned, lanes] = useMemo(() => [countLanes(props), fishLanes(props)] as const, [props]);
  const [helping, setHelping] = useState(false);
  const toggles = LAYERS.map(
    ([layer, label], index): Command => ({
      ...{ id: layer, label, group, keys: [String(index + 1)] },
      active: () => crowd.layers.has(layer),
      run: () => crowd.toggle(layer),
    }),
  );
  const next = methods[(methods.findIndex(([each]) => each === crowd.method) + 1) % methods.length];
  const help = listKeysCommand(group, () => setHelping(true));
  const commands: Command[] = [
    ...playerCommands(player),
    ...viewCommands(viewport),
    ...toggles,
    { id: "method", label: "Next method", group, keys: ["M"], run: () => next && crowd.choose(next[0]) },
    help,
  ];
  useUpdates(crowd.changed, player.changed);
  useKeys(commands);
  return (
    <div class="best">
      <header class="best-header">
        <a class="tool" href={backUrl} title="Back to the video" aria-label="Back to the video">
          <Icon name="back" />
        </a>
        <h1 class="truncate">{video.name}</h1>
        <span class="grow muted truncate">
          {`${counted(plays, "play")} by ${counted(players, "player")}${simulated ? ` (${simulated} simulated)` : ""} · ${counted(fish.length, "track")}`}
        </span>
        {stale && plays > 0 && (
          <a class="badge warn" href={`${backUrl}#plays`}>
            The newest plays are not in the tracks yet
          </a>
        )}
        <CommandButton command={help}>Keys</CommandButton>
      </header>
      <div class="best-panes">
        <Stage player={player} draw={(painter, frame) => overlay(painter, frame)}>
          {!plays && (
            <span class="best-caption">Nobody has played this video. Open it to the game first.</span>
          )}
        </Stage>
      </div>
      <Sidebar crowd={crowd} frame={player.frame} toggles={toggles} />
      <footer>
        {crowd.failed && (
          <p class="notice error" role="alert">
            The clicks could not be loaded. Trying again…
          </p>
        )}
        <Transport player={player}>
          <ViewControls viewport={viewport} />
        </Transport>
        <Timeline player={player} pinned={pinned} lanes={lanes}>
          The players agree on no fish yet.
        </Timeline>
      </footer>
      {helping && <KeysDialog commands={commands} gestures={GESTURES} onClose={() => setHelping(false)} />}
    </div>
  );
}

mount("heatmap", HeatmapScreen);
