import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { api, reasonOf, unwrap } from "../../api/client";
import type { Painter } from "../../canvas/painter";
import type { ImagePoint } from "../../geometry";
import {
  playerCommands,
  Stage,
  Timeline,
  Transport,
  usePlayer,
  type VideoInfo,
  ViewControls,
  viewCommands,
} from "../../player";
import { type Command, CommandButton, KeysDialog, listKeysCommand, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import { mount } from "../../ui/mount";
import { OtherCameras, RegionList, type Sharer } from "./sidebar";
import { Sketch, type ToolName } from "./sketch";

interface Props {
  video: VideoInfo;
  backUrl: string;
  regions: number[][];
  own: Sharer;
  others: Sharer[];
}

const COLOUR = "#ffb454";
const REACH_PIXELS = 8;
const STEP = 0.01;
const ARROWS: Record<string, [number, number]> = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };
const GESTURES = [
  ["Drag", "Draw a box, or move a region"],
  ["Click", "Add a corner of a polygon"],
  ["Wheel", "Zoom"],
] as const;
const group = "Regions";

function toolCommands(sketch: Sketch): Command[] {
  const tool = (name: ToolName, label: string, key: string): Command => ({
    ...{ id: name, label, group, icon: name, keys: [key] },
    active: () => sketch.toolName === name,
    run: () => sketch.choose(name),
  });
  return [
    tool("box", "Draw a box", "B"),
    tool("polygon", "Draw a polygon", "P"),
    {
      id: "add",
      label: "Add a box in the middle",
      group,
      icon: "plus",
      keys: ["N"],
      run: () => sketch.addInMiddle(),
    },
    {
      ...{ id: "undo", label: "Undo", group, icon: "undo", keys: ["Ctrl+Z"] },
      enabled: () => sketch.isEdited,
      run: () => sketch.undo(),
    },
  ];
}

function editCommands(sketch: Sketch): Command[] {
  const onSelected = { group, repeats: true, enabled: () => sketch.selected !== null };
  const step = (key: string) =>
    (ARROWS[key.slice(-1)] ?? [0, 0]).map((way) => way * STEP) as [number, number];
  const arrows = Object.keys(ARROWS);
  return [
    {
      ...onSelected,
      id: "move",
      label: "Move it",
      keys: arrows,
      run: ({ key }) => sketch.adjust(...step(key)),
    },
    {
      ...{ ...onSelected, id: "resize", label: "Resize it", keys: arrows.map((key) => `Shift+${key}`) },
      run: ({ key }) => sketch.adjust(0, 0, ...step(key)),
    },
    {
      ...{ ...onSelected, id: "remove", label: "Remove it", keys: ["Del", "Backspace"] },
      run: () => sketch.remove(sketch.selected ?? -1),
    },
    { id: "finish", label: "Close the polygon", group, keys: ["Enter"], run: () => sketch.finish() },
    { id: "cancel", label: "Cancel, or select nothing", group, keys: ["Esc"], run: () => sketch.cancel() },
  ];
}

function drawSketch(painter: Painter, sketch: Sketch): void {
  sketch.shapes.forEach((shape, index) => {
    const selected = index === sketch.selected;
    painter.shape(shape, {
      colour: COLOUR,
      fill: 0.3,
      width: selected ? 3 : 1.5,
      dash: selected ? [] : [6, 4],
    });
    painter.label(shape, `Region ${index + 1}`, COLOUR);
  });
  const { draft } = sketch.tool;
  if (draft && "shape" in draft) painter.shape(draft.shape, { colour: COLOUR });
  else if (draft) {
    painter.path(draft.line, { colour: COLOUR });
    for (const corner of draft.vertices) painter.dot(corner, { colour: COLOUR });
  }
}

function RegionsScreen({ video, backUrl, regions, own, others }: Props) {
  const player = usePlayer(video);
  const sketch = useMemo(() => new Sketch(regions, () => player.picture), [regions, player]);
  const [also, setAlso] = useState<ReadonlySet<number>>(new Set());
  const [helping, setHelping] = useState(false);
  const [fault, setFault] = useState("");
  const saving = useRef(false);

  async function save(): Promise<void> {
    if (saving.current) return;
    saving.current = true;
    sketch.finish();
    try {
      const body = { regions: sketch.flat, before: regions, also: [...also] };
      await unwrap(
        api.PUT("/api/videos/{video_id}/ignored-regions/", {
          params: { path: { video_id: video.id } },
          body,
        }),
      );
      location.replace(`${backUrl}#proposals`);
    } catch (error) {
      saving.current = false;
      setFault(reasonOf(error));
    }
  }

  useEffect(() => {
    const warn = (event: Event) => sketch.isEdited && !saving.current && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [sketch]);

  const tools = toolCommands(sketch);
  const help = listKeysCommand(group, () => setHelping(true));
  const commands: Command[] = [
    ...tools,
    ...editCommands(sketch),
    { id: "save", label: "Save", group, keys: ["Ctrl+S"], run: save },
    help,
    ...playerCommands(player),
    ...viewCommands(player.viewport),
  ];
  useUpdates(sketch.changed, player.changed);
  useKeys(commands);
  const pointerAt = (at: ImagePoint) => ({ at, reach: REACH_PIXELS / player.viewport.scaleY });
  return (
    <div class="best regions">
      <header class="best-header">
        <a class="tool" href={backUrl} title="Back to the video" aria-label="Back to the video">
          <Icon name="back" />
        </a>
        <h1 class="grow truncate">{video.name}</h1>
        <CommandButton command={help}>Keys</CommandButton>
        <button type="button" class="primary small" title="Save (Ctrl+S)" onClick={save}>
          Save
        </button>
      </header>
      <div class="best-panes">
        <Stage
          player={player}
          cursor="crosshair"
          draw={(painter) => drawSketch(painter, sketch)}
          pointer={{
            down: (at) => sketch.down(pointerAt(at)),
            move: (at) => sketch.move(pointerAt(at)),
            up: (at) => sketch.up(pointerAt(at)),
            cancel: () => sketch.cancel(),
          }}
        />
      </div>
      <aside class="best-sidebar">
        <RegionList sketch={sketch} tools={tools} own={own} />
        {others.length > 0 && <OtherCameras others={others} chosen={also} onChoose={setAlso} />}
      </aside>
      <footer>
        {fault && (
          <p class="notice error" role="alert">
            Not saved. {fault}
          </p>
        )}
        <Transport player={player}>
          <ViewControls viewport={player.viewport} />
        </Transport>
        <Timeline player={player} lanes={[]} />
      </footer>
      {helping && <KeysDialog commands={commands} gestures={GESTURES} onClose={() => setHelping(false)} />}
    </div>
  );
}

mount("regions", RegionsScreen);
