import { hitShape, type ImagePoint, imagePoint, type Shape } from "../../geometry";
import type { StagePointer } from "../../player";
import { clamp } from "../../player/video";
import {
  BoxTool,
  type DrawingTool,
  FreehandTool,
  gripCursor,
  type OutlineTool,
  type Pointer,
  PolygonTool,
  SelectTool,
  type Tool,
} from "../../tools";
import type { ProposalReview } from "./assist/review";
import type { Tracker } from "./assist/tracker";
import type { EditorMode, EditorState } from "./state";

export type DrawingName = "box" | "polygon" | "freehand" | "outline";
export type ToolName = "select" | DrawingName;

const REACH_PIXELS = 7;

/** Holds the tools, and feeds the stage's pointer to the one in hand. */
export class Toolbox implements StagePointer {
  name: ToolName = "select";
  /** What N and G draw with. */
  lastDrawing: DrawingName = "box";
  /** Where the pointer is, while it is over the stage. */
  at: ImagePoint | null = null;
  readonly selecting: SelectTool;
  private readonly drawings: Record<DrawingName, DrawingTool>;

  constructor(
    private readonly editor: EditorState,
    private readonly outline: OutlineTool,
    private readonly tracker: Tracker,
    private readonly review: ProposalReview,
  ) {
    const place = (shape: Shape) => editor.place(shape);
    this.selecting = new SelectTool(editor);
    this.drawings = {
      box: new BoxTool(place),
      polygon: new PolygonTool(place),
      freehand: new FreehandTool(place),
      outline,
    };
  }

  get drawing(): DrawingTool | null {
    return this.name === "select" ? null : this.drawings[this.name];
  }

  get current(): Tool {
    return this.drawing ?? this.selecting;
  }

  get reach(): number {
    return REACH_PIXELS / this.editor.viewport.scaleY;
  }

  get cursor(): string {
    const grip = this.selecting.hover?.grip;
    if (this.outline.waiting) return "progress";
    if (this.drawing) return "crosshair";
    if (!grip) return "default";
    if (this.editor.mode === "merge" || !this.editor.editable) return "pointer";
    return gripCursor(grip);
  }

  use(name: ToolName, mode: EditorMode = "edit"): void {
    this.current.cancel();
    this.name = name;
    if (name !== "select") this.lastDrawing = name;
    this.editor.set({ mode, hidden: false });
  }

  /** What was under the pointer may have moved or gone, so look again. */
  refresh(): void {
    if (this.at && !this.current.busy) this.current.move(this.pointer(this.at));
  }

  down(at: ImagePoint, event: PointerEvent): boolean {
    const { editor } = this;
    if (editor.hidden) return false;
    this.tracker.stop();
    const merging = editor.mode === "merge";
    let taken = true;
    editor.attempt(() => {
      taken = merging ? this.pickPartner(at) : this.current.down(this.pointer(at, event));
    });
    if (taken) editor.player.pause();
    return taken;
  }

  move(at: ImagePoint, event: PointerEvent): void {
    this.at = at;
    this.current.move(this.pointer(at, event));
    this.editor.changed.emit();
  }

  up(at: ImagePoint, event: PointerEvent): void {
    this.editor.attempt(() => this.current.up(this.pointer(at, event)));
  }

  tap(at: ImagePoint): void {
    const { editor } = this;
    if (editor.mode !== "edit") return;
    this.review.pick(editor.hidden ? null : this.review.at(at, this.reach));
    editor.select(null);
  }

  rightTap(at: ImagePoint): void {
    this.outline.exclude(this.pointer(at).at);
    this.editor.changed.emit();
  }

  leave(): void {
    this.at = this.selecting.hover = null;
    this.editor.changed.emit();
  }

  cancel(): void {
    this.current.cancel();
    this.editor.changed.emit();
  }

  private pickPartner(at: ImagePoint): boolean {
    const { store, frame, selected } = this.editor;
    const others = store.objectsAt(frame).filter(({ track }) => track.key !== selected);
    const hit = hitShape(others, at, this.reach);
    if (hit) this.editor.select(hit.track.key);
    return hit !== null;
  }

  /** New shapes stop at the picture's edge, so that a fish half out of view is easy to box. */
  private pointer(at: ImagePoint, event?: PointerEvent): Pointer {
    const { width, height } = this.editor.player.picture;
    const inside = imagePoint(clamp(at.x, 0, width), clamp(at.y, 0, height));
    return { at: this.drawing ? inside : at, reach: this.reach, alt: event?.altKey, shift: event?.shiftKey };
  }
}
