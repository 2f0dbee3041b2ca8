/** Redrawing a fish of the best ground truth, and drawing one that everybody missed. */
import type { Schemas } from "../api/client";
import type { Painter } from "../canvas/painter";
import type { Mark } from "../compare/data";
import { BEST_COLOUR } from "../compare/people";
import { boxContains, flatten, type ImagePoint, type Shape, tween } from "../geometry";
import type { Player, StagePointer, Viewport } from "../player";
import { writeBox } from "../sync/wire";
import { BoxTool } from "../tools";
import { cornerHandles, dragShape, type Grip, gripCursor, handleAt } from "../tools/grips";
import type { Emitter } from "../ui/emitter";
import type { DetailKind } from "./details";
import type { RulingPlace } from "./rulings";
import type { NewRuling } from "./server";

const REACH_PIXELS = 7;

/** The fish in hand: how the server knows it, and where it is. */
export interface RulingSubject {
  anchor: Pick<NewRuling, "dispute" | "frame" | "box">;
  place: RulingPlace;
  shape: Shape;
  /** The detail that is in dispute, if one is. */
  asked?: DetailKind;
  markAt(frame: number): Mark | undefined;
  peoplesMarksAt(frame: number): Mark[];
}

interface DraggedShape {
  frame: number;
  shape: Shape;
}

/** One fish being redrawn. Frames between the first and last drag are interpolated; the others keep their shape. */
export class FishCorrection implements StagePointer {
  /** In the order made, so that the last can be taken back. */
  private drags: DraggedShape[] = [];
  private held: (DraggedShape & { grip: Grip; from: ImagePoint }) | null = null;
  private preview: Shape | null = null;
  protected hover: Grip | null = null;

  constructor(
    readonly scene: { player: Player; viewport: Viewport; changed: Emitter },
    /** Null for a new fish. */
    readonly subject: RulingSubject | null,
  ) {}

  get keyframes(): DraggedShape[] {
    const latest = new Map(this.drags.map((drag) => [drag.frame, drag]));
    return [...latest.values()].sort((a, b) => a.frame - b.frame);
  }

  get wire(): Schemas["KeyframeRequest"][] {
    return this.keyframes.map(({ frame, shape: { box, contour } }) => ({
      frame,
      box: writeBox(box),
      contour: contour && flatten(contour),
    }));
  }

  get cursor(): string {
    return this.hover ? gripCursor(this.hover) : "grab";
  }

  shapeAt(frame: number): Shape | undefined {
    const { keyframes } = this;
    const from = keyframes.findLast((each) => each.frame <= frame);
    const to = keyframes.find((each) => each.frame >= frame);
    if (!from || !to) return this.subject?.markAt(frame);
    return from === to
      ? from.shape
      : tween(from.shape, to.shape)((frame - from.frame) / (to.frame - from.frame));
  }

  /** Keep the shape on this frame as it is, so that a correction elsewhere fades out by here. */
  pin(): void {
    if (this.shape) this.put(this.shape);
  }

  undo(): void {
    this.drags.pop();
    this.cancel();
  }

  down(at: ImagePoint): boolean {
    const { player } = this.scene;
    const [shape, grip] = [this.shape, this.gripAt(at)];
    if (!shape || !grip) return false;
    player.pause();
    this.held = { frame: player.frame, shape, grip, from: at };
    return true;
  }

  move(at: ImagePoint): void {
    const { held } = this;
    if (held) this.preview = dragShape(held.shape, held.grip, at.x - held.from.x, at.y - held.from.y);
    else this.hover = this.gripAt(at);
    this.scene.changed.emit();
  }

  up(_at: ImagePoint): void {
    if (this.held && this.preview) this.drags.push({ frame: this.held.frame, shape: this.preview });
    this.cancel();
  }

  cancel(): void {
    this.held = this.preview = null;
    this.scene.changed.emit();
  }

  draw(painter: Painter): void {
    const shape = this.preview ?? this.shape;
    if (!shape) return;
    const absent = !this.preview && !this.shapeAt(this.scene.player.frame);
    const colour = BEST_COLOUR;
    painter.shape(shape, { colour, width: 2.5, fill: 0.1, dash: absent ? [3, 3] : [] });
    if (absent) painter.label(shape, "Not on this frame: drag it here to add it", colour);
    for (const corner of cornerHandles(shape, this.reach)) painter.square(corner, { colour, width: 0.5 });
    for (const vertex of shape.contour ?? []) painter.dot(vertex, { colour, width: 0.5 }, 2.5);
  }

  protected put(shape: Shape): void {
    if (this.isOnAnotherPicture) this.drags = []; // a new fish moves to the picture where it was last drawn
    this.drags.push({ frame: this.scene.player.frame, shape });
    this.scene.changed.emit();
  }

  /** In an image set, a fish is on one picture only. */
  private get isOnAnotherPicture(): boolean {
    const { linked, frame } = this.scene.player;
    return !linked && (this.subject?.place.frame ?? this.drags[0]?.frame ?? frame) !== frame;
  }

  private get shape(): Shape | undefined {
    if (this.isOnAnotherPicture) return undefined;
    return this.shapeAt(this.scene.player.frame) ?? this.drags.at(-1)?.shape ?? this.subject?.shape;
  }

  protected get reach(): number {
    return REACH_PIXELS / this.scene.viewport.scaleY;
  }

  private gripAt(at: ImagePoint): Grip | null {
    const { shape, reach } = this;
    if (!shape) return null;
    return handleAt(shape, { at, reach }) ?? (boxContains(shape.box, at, reach) ? { kind: "body" } : null);
  }
}

/** A fish that everybody missed. It is on the frames from the first box drawn to the last. */
export class FishAddition extends FishCorrection {
  /** How many fish the box stands for. */
  count = 1;
  private readonly boxTool = new BoxTool((shape) => this.put(shape));

  constructor(scene: FishCorrection["scene"]) {
    super(scene, null);
  }

  override get wire(): FishCorrection["wire"] {
    return super.wire.map((keyframe) => ({ ...keyframe, count: this.count }));
  }

  override get cursor(): string {
    return this.hover ? super.cursor : "crosshair";
  }

  get place(): RulingPlace | undefined {
    const [first, last] = [this.keyframes[0], this.keyframes.at(-1)];
    if (!first || !last) return undefined;
    const { frame, shape } = first;
    return { frame, box: writeBox(shape.box), start: frame, stop: last.frame + 1, taxon: null };
  }

  override down(at: ImagePoint): boolean {
    if (!this.boxTool.busy && super.down(at)) return true;
    this.scene.player.pause();
    return this.boxTool.down({ at, reach: this.reach });
  }

  override move(at: ImagePoint): void {
    this.boxTool.move({ at, reach: this.reach });
    super.move(at);
  }

  override up(at: ImagePoint): void {
    if (this.boxTool.busy) this.boxTool.up({ at, reach: this.reach });
    else super.up(at);
  }

  override cancel(): void {
    this.boxTool.cancel();
    super.cancel();
  }

  override draw(painter: Painter): void {
    const { draft } = this.boxTool;
    if (draft && "shape" in draft) painter.shape(draft.shape, { colour: BEST_COLOUR, width: 2.5, fill: 0.1 });
    else super.draw(painter);
  }
}
