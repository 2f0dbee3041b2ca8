import {
  type Box,
  bounds,
  boxContains,
  boxShape,
  distance,
  type ImagePoint,
  iou,
  type Shape,
} from "../geometry";
import type { Draft, DrawingTool, Pointer } from "./tool";

/** What a person has said about one fish on one frame. */
export interface Prompt {
  readonly include: readonly ImagePoint[];
  readonly exclude: readonly ImagePoint[];
  readonly box: Box | null;
}

export interface Outliner {
  /** The outline on the frame shown, or null if there is none. Never rejects. */
  ask(prompt: Prompt, signal: AbortSignal): Promise<Shape | null>;
  /** `refined` means that it replaces the last outline taken. */
  take(shape: Shape, refined: boolean): void;
  /** An answer has come, good or not. */
  settled(): void;
}

const SAME_FISH_IOU = 0.3;
const EMPTY: Prompt = { include: [], exclude: [], box: null };

/** Click a fish or drag a box round it, then click to add parts and Shift or Alt+click to remove them. */
export class OutlineTool implements DrawingTool {
  prompt = EMPTY;
  /** The last outline, while further clicks refine it. */
  shape: Shape | null = null;
  private answered = EMPTY;
  private corners: [from: ImagePoint, to: ImagePoint] | null = null;
  private request: AbortController | null = null;

  constructor(private readonly outliner: Outliner) {}

  get waiting(): boolean {
    return this.request !== null;
  }

  get busy(): boolean {
    return this.corners !== null || this.waiting;
  }

  get draft(): Draft | null {
    const box = this.corners ? bounds(this.corners) : this.waiting && this.prompt.box;
    return box ? { shape: boxShape(box) } : null;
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
    if (distance(from, at) >= reach && box.w > 0 && box.h > 0) this.fromBox(box);
    else if (alt || shift) this.exclude(from);
    else this.include(from);
  }

  fromBox(box: Box): void {
    // A box round the same fish is a second try at it, and not another fish.
    const { include, box: old } = this.prompt;
    const same = old ? iou(old, box) >= SAME_FISH_IOU : include.some((at) => boxContains(box, at));
    if (!same) this.cancel();
    void this.send({ ...EMPTY, box });
  }

  exclude(at: ImagePoint): void {
    if (this.prompt !== EMPTY) void this.send({ ...this.prompt, exclude: [...this.prompt.exclude, at] });
  }

  /** Forget the prompt and any answer on its way. Outlines already taken stay. */
  cancel(): void {
    this.request?.abort();
    this.request = this.corners = this.shape = null;
    this.prompt = this.answered = EMPTY;
  }

  private include(at: ImagePoint): void {
    // More than its own length away, a click is no fin of this fish.
    const box = this.shape?.box;
    if (box && !boxContains(box, at, Math.max(box.w, box.h))) this.cancel();
    void this.send({ ...this.prompt, include: [...this.prompt.include, at] });
  }

  private async send(prompt: Prompt): Promise<void> {
    this.request?.abort();
    const request = new AbortController();
    [this.request, this.prompt] = [request, prompt];
    const shape = await this.outliner.ask(prompt, request.signal);
    if (request.signal.aborted) return;
    this.request = null;
    if (shape) {
      const refined = this.shape !== null;
      [this.shape, this.answered] = [shape, prompt];
      this.outliner.take(shape, refined);
    } else this.prompt = this.answered;
    this.outliner.settled();
  }
}
