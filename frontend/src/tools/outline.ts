import { type Box, bounds, boxShape, distance, type ImagePoint } from "../geometry";
import type { Draft, DrawingTool, Pointer } from "./tool";

/** What the tool's gestures mean. Each is acted on at once, and its outline follows. */
export interface Outliner {
  /** Whether an outline is on its way. */
  readonly waiting: boolean;
  click(at: ImagePoint, reach: number): void;
  box(box: Box): void;
  /** Remove the part at this point or, if `adds` and it is outside the outline, add it. */
  reshape(at: ImagePoint, adds: boolean): void;
}

const DOUBLE_CLICK_MS = 350;

/** Click a fish or drag a box round it. Shift+click adds or removes a part, and Alt+click removes one. */
export class OutlineTool implements DrawingTool {
  private corners: [from: ImagePoint, to: ImagePoint] | null = null;
  private lastClick: { at: ImagePoint; time: number } | null = null;

  constructor(private readonly outliner: Outliner) {}

  get waiting(): boolean {
    return this.outliner.waiting;
  }

  get busy(): boolean {
    return this.corners !== null;
  }

  get draft(): Draft | null {
    return this.corners && { shape: boxShape(bounds(this.corners)) };
  }

  down({ at }: Pointer): boolean {
    this.corners = [at, at];
    return true;
  }

  move({ at }: Pointer): void {
    if (this.corners) this.corners = [this.corners[0], at];
  }

  up({ at, reach, alt, shift }: Pointer): void {
    const from = this.corners?.[0];
    this.corners = null;
    if (!from) return;
    const box = bounds([from, at]);
    if (distance(from, at) >= reach && box.w > 0 && box.h > 0) this.outliner.box(box);
    else if (this.repeatsClick(from, reach)) return;
    else if (alt || shift) this.outliner.reshape(from, !alt);
    else this.outliner.click(from, reach);
  }

  exclude(at: ImagePoint): void {
    this.outliner.reshape(at, false);
  }

  cancel(): void {
    this.corners = null;
  }

  /** The second half of a double click would undo a Shift+click or, while following, land on the next frame. */
  private repeatsClick(at: ImagePoint, reach: number): boolean {
    const last = this.lastClick;
    this.lastClick = { at, time: performance.now() };
    return (
      last !== null && this.lastClick.time - last.time < DOUBLE_CLICK_MS && distance(last.at, at) < reach / 2
    );
  }
}
