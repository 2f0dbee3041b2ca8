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
