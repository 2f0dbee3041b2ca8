/** The tools that draw a new shape by hand: a box, a polygon and a freehand contour. */
import { area, bounds, boxShape, contourShape, distance, type ImagePoint, simplify } from "../geometry";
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

/** Click each vertex. Close it on the first vertex, with a double click, or from the keyboard. */
export class PolygonTool implements DrawingTool {
  private vertices: ImagePoint[] = [];
  private cursor: ImagePoint | null = null;

  constructor(private readonly done: Drawn) {}

  get busy(): boolean {
    return this.vertices.length > 0;
  }

  get draft(): Draft | null {
    const { vertices, cursor } = this;
    return this.busy ? { line: cursor ? [...vertices, cursor] : vertices, vertices } : null;
  }

  down({ at, reach }: Pointer): boolean {
    const [first, last] = [this.vertices[0], this.vertices.at(-1)];
    const repeated = last && distance(last, at) < reach / 3;
    const closing = first && this.vertices.length >= 3 && distance(first, at) < reach;
    if (repeated || closing) this.finish();
    else this.vertices = [...this.vertices, at];
    this.cursor = at;
    return true;
  }

  move({ at }: Pointer): void {
    this.cursor = at;
  }

  up(): void {}

  finish(): void {
    const contour = this.vertices;
    if (contour.length < 3 || area(contour) === 0) return;
    this.cancel();
    this.done(contourShape(contour));
  }

  back(): void {
    this.vertices = this.vertices.slice(0, -1);
  }

  cancel(): void {
    this.vertices = [];
  }
}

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
