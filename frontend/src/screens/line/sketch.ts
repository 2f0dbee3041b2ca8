/** The line as it is being drawn, and the names of its directions. */

import { distance, type ImagePoint, imagePoint } from "../../geometry";
import { type CountingLine, type Ends, headingOf, isForward, type Size, wayOf } from "../../passage/line";
import type { Pointer, Tool } from "../../tools/tool";
import { Emitter } from "../../ui/emitter";

const SHORTEST = 0.03;
/** An end that is this near the picture's edge goes to it, so that no fish slips through the gap. */
const EDGE = 0.015;
const DIGITS = 4;

const clamp = (share: number) => Number(Math.min(1, Math.max(0, share)).toFixed(DIGITS));
const snap = (share: number) => (share < EDGE ? 0 : share > 1 - EDGE ? 1 : clamp(share));
const isLongEnough = (ends: Ends) => Math.hypot(...headingOf(ends)) >= SHORTEST;

export class LineSketch extends Emitter implements Tool {
  /** As they were typed. An empty one is named by its way in the picture. */
  names: { forward: string; backward: string };
  private ends: Ends | null;
  private readonly history: (Ends | null)[] = [];
  /** The end that stays, and the one that follows the pointer. */
  private drag: number[] | null = null;

  constructor(
    readonly saved: CountingLine | null,
    private readonly size: () => Size,
  ) {
    super();
    this.ends = saved?.ends ?? null;
    const typed = (name: string | undefined, forward: boolean) =>
      saved && name !== wayOf(saved.ends, forward).name ? (name ?? "") : "";
    this.names = { forward: typed(saved?.forward, true), backward: typed(saved?.backward, false) };
  }

  get busy(): boolean {
    return this.drag !== null;
  }

  get canUndo(): boolean {
    return this.history.length > 0;
  }

  get isEdited(): boolean {
    return JSON.stringify(this.line) !== JSON.stringify(this.saved);
  }

  get line(): CountingLine | null {
    const ends = this.drag ? this.facingAsBefore(this.drag) : this.ends;
    if (!ends) return null;
    return {
      ends: [...ends],
      forward: this.names.forward.trim() || wayOf(ends, true).name,
      backward: this.names.backward.trim() || wayOf(ends, false).name,
    };
  }

  get points(): ImagePoint[] {
    const { width, height } = this.size();
    const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = this.drag ?? this.ends ?? [];
    return this.line ? [imagePoint(x1 * width, y1 * height), imagePoint(x2 * width, y2 * height)] : [];
  }

  /** A press on an end picks it up, and any other begins a new line. */
  down({ at, reach }: Pointer): boolean {
    const held = this.points.findIndex((end) => distance(end, at) < 2 * reach);
    const other = held < 0 ? this.toShares(at) : (this.ends ?? []).slice(held ? 0 : 2, held ? 2 : 4);
    this.drag ??= [...other, ...this.toShares(at)];
    this.emit();
    return true;
  }

  move({ at }: Pointer): void {
    if (!this.drag) return;
    this.drag = [...this.drag.slice(0, 2), ...this.toShares(at)];
    this.emit();
  }

  /** After a click, it waits for a click on the other end. */
  up(pointer: Pointer): void {
    this.move(pointer);
    if (this.drag && isLongEnough(this.drag)) this.replace(this.facingAsBefore(this.drag));
  }

  cancel(): void {
    this.drag = null;
    this.emit();
  }

  addInMiddle(): void {
    const isUpright = this.ends && wayOf(this.ends, true).arrow === "→";
    this.replace(isUpright ? [1, 0.5, 0, 0.5] : [0.5, 0, 0.5, 1]);
  }

  /** Move both ends, or only the second, by shares of the picture. */
  nudge(right: number, down: number, bothEnds: boolean): void {
    const moved = this.ends?.map((share, n) =>
      bothEnds || n > 1 ? clamp(share + (n % 2 ? down : right)) : share,
    );
    if (moved && isLongEnough(moved)) this.replace(moved);
  }

  rename(side: "forward" | "backward", name: string): void {
    this.names = { ...this.names, [side]: name };
    this.emit();
  }

  remove(): void {
    this.replace(null);
  }

  undo(): void {
    if (this.canUndo) this.ends = this.history.pop() ?? null;
    this.cancel();
  }

  /** Whichever end it was drawn from, its names keep their sides. A first line faces right or down. */
  private facingAsBefore(ends: Ends): Ends {
    const before = this.ends ?? this.saved?.ends;
    const keeps = before ? isForward(ends, headingOf(before)) : "→↓".includes(wayOf(ends, true).arrow);
    return keeps ? ends : [...ends.slice(2), ...ends.slice(0, 2)];
  }

  private replace(ends: Ends | null): void {
    this.history.push(this.ends);
    this.ends = ends;
    this.cancel();
  }

  private toShares({ x, y }: ImagePoint): number[] {
    const { width, height } = this.size();
    return [snap(x / width), snap(y / height)];
  }
}
