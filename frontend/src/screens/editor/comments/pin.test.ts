import { expect, test } from "vitest";
import { Painter } from "../../../canvas/painter";
import { type ImagePoint, screenPoint } from "../../../geometry";
import { PIN, placePin } from "./pin";

const painter = {
  projection: { width: 800, height: 600, toScreen: ({ x, y }: ImagePoint) => screenPoint(x, y) },
  context: { measureText: () => ({ width: 150 }) },
} as unknown as Painter;
/** The margin of a label above and below its letters. */
const MARGIN = 2;

test.each([
  ["a dot", 400, 300, 0, 0],
  ["a small fish", 400, 300, 30, 12],
  ["a dot at the left edge", 5, 300, 0, 0],
  ["a dot at the right edge", 795, 300, 0, 0],
  ["a dot at the top", 400, 2, 0, 0],
  ["a fish at the bottom", 400, 585, 30, 15],
  ["a fish as wide as the picture", 0, 200, 800, 200],
])("the bubble of %s is in view and off its label", (_, x, y, w, h) => {
  const box = { x, y, w, h };
  const { head } = placePin(painter.projection, box);
  expect(Math.min(head.x, head.y, 800 - head.x, 600 - head.y)).toBeGreaterThanOrEqual(PIN.radius);
  for (const side of ["above", "below"] as const) {
    const label = Painter.prototype.labelPlace.call(painter, { box, contour: null }, "1 · Coris", side);
    if (!label) throw new Error("The fish has no label.");
    const across = Math.max(label.x - head.x, head.x - label.x - label.w, 0);
    const down = Math.max(label.y + MARGIN - head.y, head.y - label.y - label.h + MARGIN, 0);
    expect(Math.hypot(across, down)).toBeGreaterThanOrEqual(PIN.radius);
  }
});
