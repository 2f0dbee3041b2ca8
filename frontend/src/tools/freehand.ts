import { area, contourShape, type ImagePoint, simplify } from "../geometry";
import type { Draft, DrawingTool, Drawn, Pointer } from "./tool";

/** Of the reach: about a screen pixel, which drops the hand's tremor and keeps the fins. */
const SMOOTHING = 1 / 6;

/** Drag round the fish. Letting go closes the contour, with few enough vertices to edit. */
export class FreehandTool implements DrawingTool {
  private line: ImagePoint[] = [];

  constructor(private readonly done: Drawn) {}

  get busy(): boolean {
    return this.line.length > 0;
  }

  get draft(): Draft | null {
    return this.busy ? { line: this.line, vertices: [] } : null;
  }

  down({ at }: Pointer): boolean {
    this.line = [at];
    return true;
  }

  move({ at }: Pointer): void {
    if (this.busy) this.line.push(at);
  }

  up({ at, reach }: Pointer): void {
    if (!this.busy) return;
    const contour = simplify([...this.line, at], reach * SMOOTHING);
    this.cancel();
    if (contour.length >= 3 && area(contour) > reach * reach) this.done(contourShape(contour));
  }

  cancel(): void {
    this.line = [];
  }
}
