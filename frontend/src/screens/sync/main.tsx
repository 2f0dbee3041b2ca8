/** Two cameras side by side, in which a person picks one moment. */

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import {
  Player,
  playerCommands,
  Stage,
  Timeline,
  Transport,
  type VideoInfo,
  ViewControls,
  viewCommands,
} from "../../player";
import { type Command, CommandButton, KeysDialog, listKeysCommand, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";

interface Side {
  camera: string;
  videos: VideoInfo[];
  video: number;
  frame: number;
}

interface Props {
  name: string;
  backUrl: string;
  sides: [Side, Side];
}

const GESTURES = [
  ["Click", "Give a camera the keys"],
  ["Wheel", "Zoom"],
] as const;
const group = "Sync";

function useCamera(side: Side) {
  const [chosen, choose] = useState(side.video);
  const player = useMemo(() => {
    const video = side.videos.find(({ id }) => id === chosen) as VideoInfo;
    return new Player(video, chosen === side.video ? side.frame : 0);
  }, [side, chosen]);
  useEffect(() => () => player.dispose(), [player]);
  useUpdates(player.changed);
  return { side, player, choose };
}

interface PaneProps {
  camera: ReturnType<typeof useCamera>;
  active: boolean;
  onActivate: () => void;
}

function CameraPane({ camera: { side, player, choose }, active, onActivate }: PaneProps) {
  return (
    <section
      class={`sync-side${active ? " active" : ""}`}
      aria-label={side.camera}
      onPointerDownCapture={onActivate}
      onFocusIn={onActivate}
    >
      <header>
        <h2>{side.camera}</h2>
        <select
          aria-label={`File of ${side.camera}`}
          value={player.video.id}
          onChange={({ currentTarget }) => choose(Number(currentTarget.value))}
        >
          {side.videos.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
        {active && <span class="badge accent">Has the keys</span>}
      </header>
      <Stage key={`stage-${player.video.id}`} player={player} />
      <Transport player={player}>
        <ViewControls viewport={player.viewport} />
      </Transport>
      <Timeline key={`timeline-${player.video.id}`} player={player} lanes={[]} />
    </section>
  );
}

function SyncScreen({ name, backUrl, sides }: Props) {
  const [left, right] = [useCamera(sides[0]), useCamera(sides[1])];
  const [isLeftActive, setLeftActive] = useState(true);
  const [helping, setHelping] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  const { player } = isLeftActive ? left : right;
  const canSave = left.player.isAtRest && right.player.isAtRest;
  const stepBoth = (id: string, label: string, key: string, frames: number): Command => ({
    ...{ id, label, group, keys: [key] },
    run: () => {
      left.player.step(frames);
      right.player.step(frames);
    },
  });
  const other: Command = {
    ...{ id: "other", label: "Give the keys to the other camera", group, keys: ["X"] },
    run: () => setLeftActive((now) => !now),
  };
  const help = listKeysCommand(group, () => setHelping(true));
  const commands: Command[] = [
    other,
    stepBoth("both-back", "Step both back", "[", -1),
    stepBoth("both-on", "Step both on", "]", 1),
    {
      ...{ id: "save", label: "These are the same moment", group, keys: ["Ctrl+S"] },
      enabled: () => canSave,
      run: () => form.current?.requestSubmit(),
    },
    help,
    ...playerCommands(player),
    ...viewCommands(player.viewport),
  ];
  useKeys(commands);
  const token = document.querySelector<HTMLInputElement>("[name=csrfmiddlewaretoken]")?.value;
  return (
    <div class="best sync">
      <header class="best-header">
        <a class="tool" href={backUrl} title="Back to Stereo" aria-label="Back to Stereo">
          <Icon name="back" />
        </a>
        <h1 class="truncate">{name}</h1>
        <span class="grow muted">Stop both cameras on one moment, such as a clap or a flash.</span>
        <CommandButton command={other}>Other camera</CommandButton>
        <CommandButton command={help}>Keys</CommandButton>
        <form ref={form} method="post">
          <input type="hidden" name="csrfmiddlewaretoken" value={token} />
          <input type="hidden" name="left" value={left.player.video.id} />
          <input type="hidden" name="left_frame" value={left.player.frame} />
          <input type="hidden" name="right" value={right.player.video.id} />
          <input type="hidden" name="right_frame" value={right.player.frame} />
          <button type="submit" class="primary small" title="Save (Ctrl+S)" disabled={!canSave}>
            These are the same moment
          </button>
        </form>
      </header>
      <div class="sync-sides">
        <CameraPane camera={left} active={isLeftActive} onActivate={() => setLeftActive(true)} />
        <CameraPane camera={right} active={!isLeftActive} onActivate={() => setLeftActive(false)} />
      </div>
      {helping && <KeysDialog commands={commands} gestures={GESTURES} onClose={() => setHelping(false)} />}
    </div>
  );
}

mount("sync", SyncScreen);
