import { type Box, bounds } from "./boxes";
import { closestOnSegment, distance, type ImagePoint } from "./points";

/** One closed ring of at least three vertices. The first is not repeated. */
export type Contour = readonly ImagePoint[];

export const MAX_VERTICES = 5000;

/** The vertex at `index`, counting round and round. */
export const vertex = (contour: Contour, index: number) => contour[index % contour.length] as ImagePoint;

/** Positive when the contour runs clockwise on screen. */
export function signedArea(contour: Contour): number {
  const origin = vertex(contour, 0);
  let sum = 0;
  contour.forEach((a, i) => {
    const b = vertex(contour, i + 1);
    sum += (a.x - origin.x) * (b.y - origin.y) - (b.x - origin.x) * (a.y - origin.y);
  });
  return sum / 2;
}

export const area = (contour: Contour): number => Math.abs(signedArea(contour));

/** The contour moved and stretched to fill `box`. */
export function fitInto(contour: Contour, box: Box): Contour {
  const from = bounds(contour);
  const [w, h] = [Math.max(from.w, 1e-9), Math.max(from.h, 1e-9)];
  return contour.map(({ x, y }) => ({
    x: box.x + ((x - from.x) / w) * box.w,
    y: box.y + ((y - from.y) / h) * box.h,
  }));
}

/** Douglas-Peucker on a closed ring: no dropped vertex lies farther than `tolerance` from the result. */
export function simplify(contour: Contour, tolerance: number): Contour {
  if (contour.length <= 3) return contour;
  const kept = new Set([0]);
  const stretches: [number, number][] = [[0, contour.length]];
  for (const [from, to] of stretches) {
    const [a, b] = [vertex(contour, from), vertex(contour, to)];
    let [farthest, reach] = [from, 0];
    for (let i = from + 1; i < to; i++) {
      const away = distance(vertex(contour, i), closestOnSegment(vertex(contour, i), a, b));
      if (away > reach) [farthest, reach] = [i, away];
    }
    if (reach > (kept.size < 3 ? 0 : tolerance)) {
      kept.add(farthest);
      stretches.push([from, farthest], [farthest, to]);
    }
  }
  return contour.filter((_, i) => kept.has(i));
}

/** From x1, y1, x2, y2, … as the API writes contours. */
export function contourFromFlat(flat: readonly number[]): Contour {
  const points: ImagePoint[] = [];
  for (let i = 0; i < flat.length; i += 2) points.push({ x: flat[i] as number, y: flat[i + 1] as number });
  return points;
}

export const flatten = (contour: Contour): number[] => contour.flatMap(({ x, y }) => [x, y]);
