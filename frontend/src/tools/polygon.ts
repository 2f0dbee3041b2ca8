import { area, contourShape, distance, type ImagePoint } from "../geometry";
import type { Draft, DrawingTool, Drawn, Pointer } from "./tool";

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
