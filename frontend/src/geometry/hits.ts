import { boxContains } from "./boxes";
import { type Contour, vertex } from "./contours";
import { closestOnSegment, distance, type ImagePoint } from "./points";
import type { Shape } from "./shapes";

export function contourContains(contour: Contour, { x, y }: ImagePoint): boolean {
  let inside = false;
  contour.forEach((a, i) => {
    const b = vertex(contour, i + 1);
    if (a.y > y !== b.y > y && x < a.x + ((y - a.y) / (b.y - a.y)) * (b.x - a.x)) inside = !inside;
  });
  return inside;
}

/** The index of the nearest of `points` within `reach`, or null. */
export function hitVertex(points: readonly ImagePoint[], point: ImagePoint, reach: number): number | null {
  let [nearest, least]: [number | null, number] = [null, reach];
  for (const [i, candidate] of points.entries()) {
    const away = distance(candidate, point);
    if (away <= least) [nearest, least] = [i, away];
  }
  return nearest;
}

/** The nearest point of the outline within `reach`, on the edge that leaves vertex `index`. */
export function hitEdge(
  contour: Contour,
  point: ImagePoint,
  reach: number,
): { index: number; point: ImagePoint } | null {
  const closest = contour.map((a, i) => closestOnSegment(point, a, vertex(contour, i + 1)));
  const index = hitVertex(closest, point, reach);
  return index === null ? null : { index, point: vertex(closest, index) };
}

/** The smallest shape under the point, so that a fish in front of a shoal can still be picked. */
export function hitShape<S extends Shape>(shapes: readonly S[], point: ImagePoint, reach: number): S | null {
  const hits = shapes.filter(
    ({ box, contour }) =>
      boxContains(box, point, reach) &&
      (!contour || contourContains(contour, point) || hitEdge(contour, point, reach)),
  );
  return hits.sort((a, b) => a.box.w * a.box.h - b.box.w * b.box.h)[0] ?? null;
}
