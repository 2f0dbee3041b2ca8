/** Points, boxes and contours, and which of them the pointer is on. */

/** Pixels of the upright decoded frame. `space` never exists: it stops one kind of point passing for the other. */
export interface ImagePoint {
  readonly x: number;
  readonly y: number;
  readonly space?: "image";
}

/** CSS pixels on the canvas. */
export interface ScreenPoint {
  readonly x: number;
  readonly y: number;
  readonly space?: "screen";
}

export const imagePoint = (x: number, y: number): ImagePoint => ({ x, y });
export const screenPoint = (x: number, y: number): ScreenPoint => ({ x, y });

export function distance<P extends ImagePoint | ScreenPoint>(a: P, b: NoInfer<P>): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

export const lerp = (a: number, b: number, fraction: number): number => a + fraction * (b - a);

export function lerpPoint(a: ImagePoint, b: ImagePoint, fraction: number): ImagePoint {
  return { x: lerp(a.x, b.x, fraction), y: lerp(a.y, b.y, fraction) };
}

export function closestOnSegment(point: ImagePoint, a: ImagePoint, b: ImagePoint): ImagePoint {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const along = ((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy || 1);
  return lerpPoint(a, b, Math.min(1, Math.max(0, along)));
}

/** In image pixels. A dot has no width or height. */
export interface Box {
  readonly x: number;
  readonly y: number;
  readonly w: number;
  readonly h: number;
}

/** The smallest box round some points: a contour, or two opposite corners. */
export function bounds(points: readonly ImagePoint[]): Box {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of points) {
    left = Math.min(left, x);
    top = Math.min(top, y);
    right = Math.max(right, x);
    bottom = Math.max(bottom, y);
  }
  return { x: left, y: top, w: right - left, h: bottom - top };
}

export const centre = (box: Box): ImagePoint => ({ x: box.x + box.w / 2, y: box.y + box.h / 2 });

export function boxContains(box: Box, { x, y }: ImagePoint, margin = 0): boolean {
  return (
    x >= box.x - margin && x <= box.x + box.w + margin && y >= box.y - margin && y <= box.y + box.h + margin
  );
}

/** Intersection over union. */
export function iou(a: Box, b: Box): number {
  const across = Math.min(a.x + a.w, b.x + b.w) - Math.max(a.x, b.x);
  const down = Math.min(a.y + a.h, b.y + b.h) - Math.max(a.y, b.y);
  return across > 0 && down > 0 ? (across * down) / (a.w * a.h + b.w * b.h - across * down) : 0;
}

export function lerpBox(a: Box, b: Box, fraction: number): Box {
  return {
    x: lerp(a.x, b.x, fraction),
    y: lerp(a.y, b.y, fraction),
    w: lerp(a.w, b.w, fraction),
    h: lerp(a.h, b.h, fraction),
  };
}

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

/** Where a fish is on one frame. */
export interface Shape {
  readonly box: Box;
  readonly contour: Contour | null;
}

export const boxShape = (box: Box): Shape => ({ box, contour: null });
/** A dot says where a fish is, and nothing of its size. */
export const dotShape = ({ x, y }: ImagePoint): Shape => boxShape({ x, y, w: 0, h: 0 });
export const isDot = ({ box }: Shape): boolean => box.w === 0 && box.h === 0;
export const contourShape = (contour: Contour): Shape => ({ box: bounds(contour), contour });

export function moveShape({ box, contour }: Shape, dx: number, dy: number): Shape {
  return {
    box: { ...box, x: box.x + dx, y: box.y + dy },
    contour: contour?.map(({ x, y }) => ({ x: x + dx, y: y + dy })) ?? null,
  };
}

export function resizeShape({ contour }: Shape, box: Box): Shape {
  return { box, contour: contour && fitInto(contour, box) };
}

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

/** The smallest shape under the point, so that a fish in front of a shoal can be picked; of dots, the nearest. */
export function hitShape<S extends Shape>(shapes: readonly S[], point: ImagePoint, reach: number): S | null {
  const hits = shapes.filter(
    ({ box, contour }) =>
      boxContains(box, point, reach) &&
      (!contour || contourContains(contour, point) || hitEdge(contour, point, reach)),
  );
  const away = ({ box }: Shape) => distance(centre(box), point);
  return hits.sort((a, b) => a.box.w * a.box.h - b.box.w * b.box.h || away(a) - away(b))[0] ?? null;
}
