/** Which labels fit on a picture without hiding a fish, each other, or what the pointer is about to click. */
import { type Box, boxContains, centre, type ImagePoint, iou, type Shape } from "../geometry";
import type { Painter } from "./painter";

export interface Label {
  shape: Shape;
  /** Asked for only if there may be room. An empty one is not drawn. */
  text: () => string;
  colour: string;
  /** It shows whatever it hides. */
  insists: boolean;
}

/** With more fish than this in view, labels would hide the picture wherever they stood. */
export const MOST_LABELS = 15;
const SIDES = ["above", "below"] as const;
const FISH_CLEARANCE = 6;
const POINTER_CLEARANCE = 48;

type Labeller = Pick<Painter, "projection" | "label" | "labelPlace">;

/** Draws each label above its fish, or else below it, or else not at all. Zooming in makes room for more. */
export function drawLabels(painter: Labeller, labels: readonly Label[], pointer: ImagePoint | null): void {
  const { projection } = painter;
  const onStage = (at: ImagePoint) => ({ ...projection.toScreen(at), space: undefined });
  const stage = { x: 0, y: 0, w: projection.width, h: projection.height };
  const middles = labels.map(({ shape }) => onStage(centre(shape.box)));
  const crowded = middles.filter((middle) => boxContains(stage, middle)).length > MOST_LABELS;
  const taken: Box[] = [];
  const isFree = (place: Box, own: number) =>
    !(pointer && boxContains(place, onStage(pointer), POINTER_CLEARANCE)) &&
    !taken.some((other) => iou(place, other) > 0) &&
    !middles.some((middle, i) => i !== own && boxContains(place, middle, FISH_CLEARANCE));
  for (const insisting of crowded ? [true] : [true, false])
    for (const [i, { shape, text, colour, insists }] of labels.entries()) {
      if (insists !== insisting) continue;
      const words = text();
      for (const side of words ? SIDES : []) {
        const place = painter.labelPlace(shape, words, side);
        if (!place || !(insists || isFree(place, i))) continue;
        taken.push(place);
        painter.label(shape, words, colour, side);
        break;
      }
    }
}
