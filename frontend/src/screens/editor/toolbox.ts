import { hitShape, type ImagePoint, imagePoint, type Shape } from "../../geometry";
import { stateAt } from "../../model";
import type { StagePointer } from "../../player";
import { clamp } from "../../player/video";
import {
  BoxTool,
  DotTool,
  type DrawingTool,
  FreehandTool,
  gripCursor,
  type OutlineTool,
  type Pointer,
  PolygonTool,
  SelectTool,
  type Tool,
} from "../../tools";
import { Preference } from "../../ui/preference";
import type { ProposalReview } from "./assist/review";
import type { Tracker } from "./assist/tracker";
import type { EditorMode, EditorState } from "./state";

export type DrawingName = "dot" | "box" | "polygon" | "freehand" | "outline";
export type ToolName = "select" | DrawingName;

const REACH_PIXELS = 7;

/** Holds the tools, and feeds the stage's pointer to the one in hand, which stays in hand until it is changed. */
export class Toolbox implements StagePointer {
  name: ToolName = "select";
  /** What N and G draw with. */
  lastDrawing: DrawingName = "box";
  /** Where the pointer is, while it is over the stage. */
  at: ImagePoint | null = null;
  readonly selecting: SelectTool;
  readonly dotting: DotTool;
  private readonly drawings: Record<DrawingName, DrawingTool>;
  /** Whether the dot tool was in hand last, so that a count goes on after a reload, and on the next drop. */
  private readonly counts: Preference<boolean>;

  constructor(
    private readonly editor: EditorState,
    private readonly outline: OutlineTool,
    private readonly tracker: Tracker,
    private readonly review: ProposalReview,
  ) {
    const place = (shape: Shape) => editor.place(shape);
    this.selecting = new SelectTool(editor);
    this.dotting = new DotTool(editor, place, () => {
      const { width, height } = editor.player.picture;
      return { x: 0, y: 0, w: width, h: height };
    });
    this.drawings = {
      dot: this.dotting,
      box: new BoxTool(place),
      polygon: new PolygonTool(place),
      freehand: new FreehandTool(place),
      outline,
    };
    this.counts = new Preference(`editor counts ${editor.props.userId}`, false);
    if (this.counts.value && editor.editable) this.name = this.lastDrawing = "dot";
    // A dot that was left behind must not be renamed or deleted out of sight.
    editor.player.changed.subscribe(() => {
      if (this.isCounting && editor.track && !stateAt(editor.track, editor.player.target))
        editor.select(null);
    });
  }

  get drawing(): DrawingTool | null {
    return this.name === "select" ? null : this.drawings[this.name];
  }

  get current(): Tool {
    return this.drawing ?? this.selecting;
  }

  /** Whether a click marks a new fish with a dot. */
  get isCounting(): boolean {
    return this.name === "dot" && this.editor.mode === "edit";
  }

  /** The key of the fish that a press would take hold of. */
  get hovered(): string | null {
    return this.dotting.hover ?? this.selecting.hover?.key ?? null;
  }

  /** The fish that is being dragged, as it would be if let go now. */
  get preview(): { key: string; shape: Shape } | null {
    return this.dotting.preview ?? this.selecting.preview;
  }

  get reach(): number {
    return REACH_PIXELS / this.editor.viewport.scaleY;
  }

  get cursor(): string {
    const grip = this.selecting.hover?.grip;
    if (this.outline.waiting) return "progress";
    if (this.dotting.hover !== null) return "move";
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
    this.counts.value = this.isCounting;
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
    this.editor.attempt(() => {
      if (this.isCounting && !this.editor.hidden) this.dotting.remove(this.pointer(at));
      else this.outline.exclude(this.pointer(at).at);
    });
  }

  leave(): void {
    this.at = this.selecting.hover = this.dotting.hover = null;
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
    const stops = this.drawing && this.name !== "dot";
    return { at: stops ? inside : at, reach: this.reach, alt: event?.altKey, shift: event?.shiftKey };
  }
}
