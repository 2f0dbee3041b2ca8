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
