import { type ImagePoint, lerp } from "./points";

/** In image pixels. A click has no width or height. */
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

export function lerpBox(a: Box, b: Box, fraction: number): Box {
  return {
    x: lerp(a.x, b.x, fraction),
    y: lerp(a.y, b.y, fraction),
    w: lerp(a.w, b.w, fraction),
    h: lerp(a.h, b.h, fraction),
  };
}
