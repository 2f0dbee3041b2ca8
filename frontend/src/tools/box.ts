import { bounds, boxShape, distance, type ImagePoint } from "../geometry";
import type { Draft, DrawingTool, Drawn, Pointer } from "./tool";

/** Drag from one corner to the opposite one, or click each. */
export class BoxTool implements DrawingTool {
  private corners: [from: ImagePoint, to: ImagePoint] | null = null;

  constructor(private readonly done: Drawn) {}

  get busy(): boolean {
    return this.corners !== null;
  }

  get draft(): Draft | null {
    return this.corners && { shape: boxShape(bounds(this.corners)) };
  }

  down({ at }: Pointer): boolean {
    this.corners ??= [at, at];
    return true;
  }

  move({ at }: Pointer): void {
    if (this.corners) this.corners = [this.corners[0], at];
  }

  up({ at, reach }: Pointer): void {
    const from = this.corners?.[0];
    if (!from || distance(from, at) < reach) return; // a click: wait for the other corner
    this.cancel();
    const box = bounds([from, at]);
    if (box.w > 0 && box.h > 0) this.done(boxShape(box));
  }

  cancel(): void {
    this.corners = null;
  }
}
