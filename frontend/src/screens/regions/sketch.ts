/** The regions as they are being drawn. They are kept as shares of the picture, and shown in its pixels. */
import {
  bounds,
  type Contour,
  area as contourArea,
  contourContains,
  contourFromFlat,
  contourShape,
  flatten,
  type ImagePoint,
  imagePoint,
  resizeShape,
  type Shape,
} from "../../geometry";
import { BoxTool, PolygonTool } from "../../tools/drawing";
import type { DrawingTool, Pointer } from "../../tools/tool";
import { Emitter } from "../../ui/emitter";

export type ToolName = "box" | "polygon";
interface Size {
  width: number;
  height: number;
}

const clamp = (value: number, low = 0, high = 1) => Math.min(high, Math.max(low, value));
const SMALLEST_SIDE = 0.01;
const DIGITS = 4;

const cornersOf = ({ box: { x, y, w, h }, contour }: Shape): Contour =>
  contour ?? [imagePoint(x, y), imagePoint(x + w, y), imagePoint(x + w, y + h), imagePoint(x, y + h)];

export class Sketch {
  readonly changed = new Emitter();
  regions: readonly Contour[];
  selected: number | null = null;
  toolName: ToolName = "box";
  private readonly history: (readonly Contour[])[] = [];
  private readonly tools: Record<ToolName, DrawingTool>;
  private drag: { last: ImagePoint; moved: boolean } | null = null;

  constructor(
    saved: readonly number[][],
    private readonly size: () => Size,
  ) {
    this.regions = saved.map(contourFromFlat);
    const drawn = (shape: Shape) => this.add(cornersOf(shape).map((corner) => this.toShares(corner)));
    this.tools = { box: new BoxTool(drawn), polygon: new PolygonTool(drawn) };
  }

  get tool(): DrawingTool {
    return this.tools[this.toolName];
  }

  get isEdited(): boolean {
    return this.history.length > 0;
  }

  /** As the server takes them. */
  get flat(): number[][] {
    return this.regions.map((region) => flatten(region).map((share) => Number(clamp(share).toFixed(DIGITS))));
  }

  get shapes(): Shape[] {
    const { width, height } = this.size();
    return this.regions.map((each) =>
      contourShape(each.map(({ x, y }) => imagePoint(x * width, y * height))),
    );
  }

  choose(name: ToolName): void {
    this.tool.cancel();
    this.toolName = name;
    this.changed.emit();
  }

  select(index: number | null): void {
    this.selected = index;
    this.changed.emit();
  }

  /** A press on a region picks it up, and any other draws. */
  down(pointer: Pointer): boolean {
    const { width, height } = this.size();
    const at = imagePoint(pointer.at.x / width, pointer.at.y / height);
    const hit = this.tool.busy ? -1 : this.regions.findIndex((region) => contourContains(region, at));
    this.selected = hit < 0 ? null : hit;
    if (hit < 0) this.tool.down(pointer);
    else this.drag = { last: pointer.at, moved: false };
    this.changed.emit();
    return true;
  }

  move(pointer: Pointer): void {
    const { drag } = this;
    const { width, height } = this.size();
    if (drag) {
      const before = this.history.length;
      this.adjust((pointer.at.x - drag.last.x) / width, (pointer.at.y - drag.last.y) / height);
      if (drag.moved) this.history.length = before; // one drag is one step to undo
      this.drag = { last: pointer.at, moved: true };
    } else this.tool.move(pointer);
    this.changed.emit();
  }

  up(pointer: Pointer): void {
    if (!this.drag) this.tool.up(pointer);
    this.drag = null;
    this.changed.emit();
  }

  finish(): void {
    this.tool.finish?.();
    this.changed.emit();
  }

  cancel(): void {
    this.tool.cancel();
    this.drag = null;
    this.select(null);
  }

  addInMiddle(): void {
    this.add(cornersOf({ box: { x: 0.4, y: 0.4, w: 0.2, h: 0.2 }, contour: null }));
  }

  /** Move the selected region and change its size, by shares of the picture, which it never leaves. */
  adjust(right: number, down: number, wider = 0, taller = 0): void {
    const region = this.regions[this.selected ?? -1];
    if (!region) return;
    const old = bounds(region);
    const w = wider ? clamp(old.w + wider, SMALLEST_SIDE) : old.w;
    const h = taller ? clamp(old.h + taller, SMALLEST_SIDE) : old.h;
    const box = { x: clamp(old.x + right, 0, 1 - w), y: clamp(old.y + down, 0, 1 - h), w, h };
    const adjusted = cornersOf(resizeShape(contourShape(region), box));
    this.replace(this.regions.map((each) => (each === region ? adjusted : each)));
  }

  remove(index: number): void {
    this.selected = null;
    this.replace(this.regions.filter((_, each) => each !== index));
  }

  undo(): void {
    this.regions = this.history.pop() ?? this.regions;
    this.cancel();
  }

  private add(region: Contour): void {
    if (contourArea(region) === 0) return; // it was drawn beside the picture
    this.selected = this.regions.length;
    this.replace([...this.regions, region]);
  }

  private replace(regions: readonly Contour[]): void {
    this.history.push(this.regions);
    this.regions = regions;
    this.changed.emit();
  }

  private toShares({ x, y }: ImagePoint): ImagePoint {
    const { width, height } = this.size();
    return imagePoint(clamp(x / width), clamp(y / height));
  }
}
