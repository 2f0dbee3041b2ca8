import { captionWords } from "../../attributes/attributes";
import { drawLabels, type Label, MOST_LABELS } from "../../canvas/labels";
import type { Painter } from "../../canvas/painter";
import { centre, type ImagePoint, isDot, type Shape } from "../../geometry";
import { byMachine, type FrameObject, indexAt, isDoubtful, stateAt, type Track } from "../../model";
import { cornerHandles, selectedShape } from "../../tools";
import { drawPrompt, drawProposals } from "./assist/drawing";
import type { Editor } from "./editor";
import { eventCaptions } from "./events/drawing";

export type Layer = (painter: Painter, editor: Editor) => void;

const WHITE = "#ffffff";
const OCCLUDED_DASH = [7, 4];
const GHOST_DASH = [3, 3];
const DOT_FILL = 0.75;
const SELECTED_DOT_RADIUS = 9;
const TRAIL_FRAMES = 75;
const SELECTED_TRAIL_FRAMES = 500;
/** Keyframes are dotted on a trajectory only if there are few enough to tell apart. */
const MOST_DOTS = 40;

const drawOthersWork: Layer = (painter, editor) => {
  for (const { store, label } of editor.overlays.shown) {
    const objects = store.objectsAt(editor.frame);
    for (const object of objects) {
      painter.shape(object, { colour: WHITE, dash: [3, 3], width: 1.25 });
      if (objects.length <= MOST_LABELS)
        painter.label(object, `${label}: ${editor.species.nameOf(object.track.taxon)}`, WHITE, "below");
    }
  }
};

/** The path of a fish's centre from `first` to `last`, broken where it is outside. */
function trajectory(track: Track, first: number, last: number): ImagePoint[][] {
  const between = track.keyframes.slice(indexAt(track, first) + 1, indexAt(track, last) + 1);
  const lines: ImagePoint[][] = [[]];
  for (const state of [stateAt(track, first), ...between, stateAt(track, last)]) {
    if (state && !state.outside) lines.at(-1)?.push(centre(state.box));
    else lines.push([]);
  }
  return lines.filter((line) => line.length > 1);
}

const drawTrails: Layer = (painter, editor) => {
  const { frame, track } = editor;
  const draw = (fish: Track, first: number, last: number, dash?: number[]) => {
    const stroke = { colour: editor.colourOf(fish.key), dash, width: 1.25, opacity: 0.8 };
    for (const line of trajectory(fish, first, last)) painter.path(line, stroke);
  };
  if (editor.trails)
    for (const object of editor.store.objectsAt(frame)) draw(object.track, frame - TRAIL_FRAMES, frame);
  if (!track) return;
  const [first, last] = [frame - SELECTED_TRAIL_FRAMES, frame + SELECTED_TRAIL_FRAMES];
  draw(track, first, frame);
  draw(track, frame, last, [3, 4]);
  const keyframes = track.keyframes
    .slice(indexAt(track, first) + 1, indexAt(track, last) + 1)
    .filter((keyframe) => !byMachine(keyframe));
  if (keyframes.length < 2 || keyframes.length > MOST_DOTS) return;
  for (const { box, outside } of keyframes)
    if (!outside) painter.dot(centre(box), { colour: editor.colourOf(track.key), width: 0.5 }, 2);
};

/** A brief one leaves out which fish it is. */
function caption(editor: Editor, object: FrameObject, brief: boolean): string {
  const { track, count, occluded } = object;
  const species = track.taxon !== null && editor.species.nameOf(track.taxon);
  const parts = [
    ...(brief ? [] : [editor.store.numberOf(track.key), species]),
    ...captionWords(editor.props.attributes, object),
    count > 1 && `×${count}`,
    occluded && "occluded",
    isDoubtful(object) && "doubtful",
  ];
  return parts.filter(Boolean).join(" · ");
}

const drawFish: Layer = (painter, editor) => {
  const { tools } = editor;
  const { preview } = tools;
  const labels: Label[] = [];
  const inView = editor.store.objectsAt(editor.frame);
  // A fish that is filtered out stays faintly, or it would be marked again.
  for (const object of inView)
    if (!editor.describing.passes(object)) painter.shape(object, { colour: WHITE, width: 1, opacity: 0.6 });
  const objects = inView.filter((object) => editor.describing.passes(object));
  for (const object of objects) {
    const { key } = object.track;
    const [selected, hovered, held] = [key === editor.selected, key === tools.hovered, key === preview?.key];
    const [shape, colour] = [preview && held ? preview.shape : object, editor.colourOf(key)];
    const dash = object.occluded ? OCCLUDED_DASH : undefined;
    const stroke = { colour, dash, width: selected ? 2.25 : 1.5, fill: hovered && !held ? 0.14 : 0 };
    // While counting, the dots of the species in hand are solid, and the others are rings.
    const solid = !tools.isCounting || object.track.taxon === editor.nextTaxon;
    painter.shape(shape, isDot(shape) ? { ...stroke, fill: solid ? DOT_FILL : 0 } : stroke);
    if (selected && isDot(shape))
      painter.dot(centre(shape.box), { colour: WHITE, fill: 0 }, SELECTED_DOT_RADIUS);
    const insists = selected || hovered;
    const text = () => caption(editor, object, tools.isCounting && solid && isDot(shape) && !insists);
    if (!held) labels.push({ shape, colour, text, insists });
  }
  drawLabels(painter, labels, tools.drawing && tools.at);
};

function drawHandles(
  painter: Painter,
  editor: Editor,
  shape: Shape,
  colour: string,
  vertices: boolean,
): void {
  const { reach, selecting } = editor.tools;
  for (const corner of cornerHandles(shape, reach)) painter.square(corner, { colour: WHITE, width: 0.5 }, 3);
  if (!vertices) return;
  const grip = selecting.busy ? null : selecting.hover?.grip;
  const points = shape.contour ?? [];
  // Dots closer than their own size would bury the outline; zooming in brings them out.
  const crowded = (2 * (shape.box.w + shape.box.h)) / points.length < reach;
  points.forEach((point, i) => {
    if (grip?.kind === "vertex" && grip.index === i) painter.dot(point, { colour: WHITE }, 4.5);
    else if (!crowded) painter.dot(point, { colour, width: 0.5 }, 3);
  });
  if (grip?.kind === "edge") painter.dot(grip.point, { colour: WHITE, fill: 0 }, 3.5);
}

const drawSelection: Layer = (painter, editor) => {
  const { selected, tools } = editor;
  const own = selectedShape(editor);
  if (!own || selected === null || !editor.editable || editor.player.playing || editor.tracker.propagating)
    return;
  const [shape, colour] = [tools.selecting.preview?.shape ?? own.shape, editor.colourOf(selected)];
  if (own.ghost) {
    painter.shape(shape, {
      colour,
      dash: GHOST_DASH,
      width: 2.5,
      fill: 0.12,
      opacity: tools.drawing ? 0.5 : 1,
    });
    if (!tools.drawing && !tools.selecting.busy && editor.mode === "edit")
      painter.label(shape, `Drag onto ${editor.nameOf(selected).toLowerCase()}`, colour);
  }
  if (!tools.drawing && editor.mode === "edit") drawHandles(painter, editor, shape, colour, !own.ghost);
};

const drawDraft: Layer = (painter, { tools }) => {
  if (tools.name === "box" && tools.at) painter.crosshair(tools.at);
  const made = tools.drawing?.draft;
  if (!made) return;
  const stroke = { colour: WHITE, fill: 0.1 };
  if ("shape" in made) return painter.shape(made.shape, stroke);
  painter.path(made.line, stroke);
  for (const [i, vertex] of made.vertices.entries())
    painter.dot(vertex, { colour: WHITE, width: 0.5 }, i ? 2.5 : 4.5);
};

/** Bottom to top. */
export const LAYERS: Layer[] = [
  drawOthersWork,
  drawProposals,
  drawTrails,
  drawFish,
  eventCaptions,
  drawSelection,
  drawDraft,
  drawPrompt,
];
