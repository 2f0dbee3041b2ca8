import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { api, reasonOf, unwrap } from "../../api/client";
import type { Painter } from "../../canvas/painter";
import type { ImagePoint } from "../../geometry";
import { type CountingLine, colourOf, drawLine, LINE_COLOUR, wayOf } from "../../passage/line";
import { LineScreen } from "../../passage/screen";
import { usePlayer, type VideoInfo } from "../../player";
import { type Command, CommandButton } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { LineSketch } from "./sketch";

interface Props {
  video: VideoInfo;
  line: CountingLine | null;
  backUrl: string;
  videos: number;
}

const REACH_PIXELS = 8;
const STEP = 0.01;
const ARROWS: Record<string, [number, number]> = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };
const GESTURES = [
  ["Drag", "Draw the line, or move one of its ends"],
  ["Wheel", "Zoom"],
] as const;
const group = "Line";

function toolCommands(sketch: LineSketch): Command[] {
  return [
    {
      ...{ id: "add", label: "Draw it through the middle, or turn it", group, icon: "plus", keys: ["N"] },
      run: () => sketch.addInMiddle(),
    },
    {
      ...{ id: "remove", label: "Remove the line", group, icon: "trash", keys: ["Del", "Backspace"] },
      enabled: () => sketch.line !== null,
      run: () => sketch.remove(),
    },
    {
      ...{ id: "undo", label: "Undo", group, icon: "undo", keys: ["Ctrl+Z"] },
      enabled: () => sketch.canUndo,
      run: () => sketch.undo(),
    },
  ];
}

function editCommands(sketch: LineSketch): Command[] {
  const nudge = (id: string, label: string, held: string): Command => ({
    ...{ id, label, group, repeats: true, keys: Object.keys(ARROWS).map((key) => held + key) },
    enabled: () => sketch.line !== null,
    run: ({ key }) => {
      const [right, down] = ARROWS[key.slice(-1)] ?? [0, 0];
      sketch.nudge(right * STEP, down * STEP, !held);
    },
  });
  return [
    nudge("move", "Move it", ""),
    nudge("move-end", "Move one end", "Shift+"),
    { id: "cancel", label: "Cancel a drag", group, keys: ["Esc"], run: () => sketch.cancel() },
  ];
}

function Directions({ sketch, line }: { sketch: LineSketch; line: CountingLine }) {
  return (
    <section aria-label="Directions">
      <h2>Name its directions</h2>
      {(["forward", "backward"] as const).map((side) => {
        const { arrow, name } = wayOf(line.ends, side === "forward");
        return (
          <label key={side} class="best-row">
            <b style={{ color: colourOf(side === "forward") }}>{arrow}</b>
            <input
              aria-label={`Name for ${name.toLowerCase()}`}
              maxLength={40}
              placeholder={name}
              value={sketch.names[side]}
              onInput={(event) => sketch.rename(side, event.currentTarget.value)}
            />
          </label>
        );
      })}
      <p class="muted">Such as Upstream and Downstream, or In and Out.</p>
    </section>
  );
}

function DrawLineScreen({ video, line: before, backUrl, videos }: Props) {
  const player = usePlayer(video);
  const sketch = useMemo(() => new LineSketch(before, () => player.picture), [before, player]);
  const [fault, setFault] = useState("");
  const saving = useRef(false);
  useUpdates(sketch, player.changed);
  useEffect(() => {
    const warn = (event: Event) => sketch.isEdited && !saving.current && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [sketch]);

  async function save(): Promise<void> {
    if (saving.current) return;
    saving.current = true;
    sketch.cancel();
    try {
      const params = { path: { video_id: video.id } };
      await unwrap(
        api.PUT("/api/videos/{video_id}/passage/line/", { params, body: { line: sketch.line, before } }),
      );
      location.replace(backUrl);
    } catch (error) {
      saving.current = false;
      setFault(`Not saved. ${reasonOf(error)}`);
    }
  }

  const { line } = sketch;
  const tools = toolCommands(sketch);
  const pointerAt = (at: ImagePoint) => ({ at, reach: REACH_PIXELS / player.viewport.scaleY });
  const draw = (painter: Painter) => {
    if (line) drawLine(painter, line, player.picture);
    for (const end of sketch.points) painter.square(end, { colour: LINE_COLOUR }, 4);
  };
  return (
    <LineScreen
      {...{ player, backUrl, fault, draw }}
      commands={[
        ...tools,
        ...editCommands(sketch),
        { id: "save", label: "Save", group, keys: ["Ctrl+S"], run: save },
      ]}
      gestures={GESTURES}
      pointer={{
        down: (at) => sketch.down(pointerAt(at)),
        move: (at) => sketch.move(pointerAt(at)),
        up: (at) => sketch.up(pointerAt(at)),
        cancel: () => sketch.cancel(),
      }}
      actions={
        <button type="button" class="primary small" title="Save (Ctrl+S)" onClick={save}>
          Save
        </button>
      }
    >
      <section aria-label="Line">
        <h2>Line</h2>
        <p>Drag across the way that fish pass. One that goes round an end of the line is not counted.</p>
        <div class="passage-tools">
          {tools.map((command) => (
            <CommandButton key={command.id} command={command} />
          ))}
        </div>
        {videos > 1 && <p class="muted">For all {videos.toLocaleString("en")} videos of this camera.</p>}
        {before && <p class="muted">If you move or remove it, what people logged is kept.</p>}
      </section>
      {line && <Directions sketch={sketch} line={line} />}
    </LineScreen>
  );
}

mount("line", DrawLineScreen);
