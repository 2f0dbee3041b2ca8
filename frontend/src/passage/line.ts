/** A counting line: its geometry, which is in shares of the picture, and how it is drawn. */

import type { Schemas } from "../api/client";
import type { Painter } from "../canvas/painter";
import { boxShape, imagePoint } from "../geometry";

export type CountingLine = Schemas["CountingLine"];
export type Ends = readonly number[];
export interface Size {
  width: number;
  height: number;
}

export const LINE_COLOUR = "#ffd23f";
export const colourOf = (forward: boolean): string => (forward ? "#6fe3c1" : "#ff9ec7");

/** Straight through the line. Forward is rightwards through one that runs from the top down. */
export function headingOf([x1 = 0, y1 = 0, x2 = 0, y2 = 0]: Ends, forward = true): [number, number] {
  return forward ? [y2 - y1, x1 - x2] : [y1 - y2, x2 - x1];
}

export function isForward(ends: Ends, [x = 0, y = 0]: readonly number[]): boolean {
  const [across, down] = headingOf(ends);
  return across * x + down * y > 0;
}

const WAYS = [
  { arrow: "→", name: "Rightwards" },
  { arrow: "↓", name: "Downwards" },
  { arrow: "←", name: "Leftwards" },
  { arrow: "↑", name: "Upwards" },
] as const;

/** The nearest of the picture's four ways. */
export function wayOf(ends: Ends, forward: boolean): (typeof WAYS)[number] {
  const [x, y] = headingOf(ends, forward);
  return WAYS[Math.abs(x) >= Math.abs(y) ? (x > 0 ? 0 : 2) : y > 0 ? 1 : 3];
}

export const nameOf = (line: CountingLine, forward: boolean): string =>
  forward ? line.forward : line.backward;
export const labelOf = (line: CountingLine, forward: boolean): string =>
  `${wayOf(line.ends, forward).arrow} ${nameOf(line, forward)}`;

const ARROW_SHARE = 0.09; // of the picture's height

/** The line, with an arrow and a name for each direction. */
export function drawLine(painter: Painter, line: CountingLine, { width, height }: Size): void {
  const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = line.ends.map((share, n) => share * (n % 2 ? height : width));
  painter.path([imagePoint(x1, y1), imagePoint(x2, y2)], { colour: LINE_COLOUR, width: 2.5 });
  const length = Math.hypot(x2 - x1, y2 - y1);
  if (!length) return;
  for (const forward of [true, false]) {
    const [x = 0, y = 0] = headingOf([x1, y1, x2, y2], forward).map(
      (part) => (part / length) * ARROW_SHARE * height,
    );
    const place = forward ? 0.35 : 0.65;
    const at = (ahead: number, aside = 0) =>
      imagePoint(
        x1 + place * (x2 - x1) + ahead * x + aside * y,
        y1 + place * (y2 - y1) + ahead * y - aside * x,
      );
    const colour = colourOf(forward);
    painter.path([at(0), at(1)], { colour, width: 2.5 });
    painter.path([at(0.75, 0.2), at(1), at(0.75, -0.2)], { colour, width: 2.5 });
    const tip = boxShape({ x: at(1).x, y: at(1).y - 0.01 * height, w: 0, h: 0.02 * height });
    painter.label(tip, nameOf(line, forward), colour, y > Math.abs(x) ? "below" : "above");
  }
}
