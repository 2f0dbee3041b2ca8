import { boxContains, contourShape, distance, hitShape, type ImagePoint, type Shape } from "../geometry";
import { EditError, nearestSighting, type Store, setKeyframe, stateAt } from "../model";
import { dragShape, type Grip, handleAt } from "./grips";
import type { Pointer, Tool } from "./tool";

/** What the select tool works on. */
export interface SelectScene {
  readonly store: Store;
  readonly frame: number;
  readonly selected: string | null;
  select(key: string | null): void;
}

/** The selected fish on this frame. Where it is absent but could be, a ghost waits where it was last seen. */
export function selectedShape({
  store,
  frame,
  selected,
}: SelectScene): { shape: Shape; ghost: boolean } | null {
  const track = selected === null ? null : store.track(selected);
  const shape = track && (store.framesAreLinked ? nearestSighting : stateAt)(track, frame);
  return track && shape && { shape, ghost: stateAt(track, frame) === null };
}

export interface Hold {
  key: string;
  shape: Shape;
  grip: Grip;
}

interface Drag extends Hold {
  frame: number;
  from: ImagePoint;
}

/** Pick a fish, move or resize it, and move, add or delete its vertices. Any change becomes a keyframe. */
export class SelectTool implements Tool {
  /** What a press would take hold of. */
  hover: Hold | null = null;
  /** The held fish as it would be if let go now. */
  preview: { key: string; shape: Shape } | null = null;
  private drag: Drag | null = null;

  constructor(private readonly scene: SelectScene) {}

  get busy(): boolean {
    return this.drag !== null;
  }

  down(pointer: Pointer): boolean {
    const hold = this.holdAt(pointer);
    this.hover = hold;
    if (!hold) return false;
    if (pointer.alt && hold.grip.kind === "vertex") {
      this.deleteVertex();
      return true;
    }
    this.scene.select(hold.key);
    if (!this.scene.store.readOnly) this.drag = { ...hold, frame: this.scene.frame, from: pointer.at };
    return true;
  }

  move(pointer: Pointer): void {
    const { drag } = this;
    const { at, reach } = pointer;
    if (!drag) this.hover = this.holdAt(pointer);
    // A click that slips by a pixel is still a click.
    else if (this.preview || distance(drag.from, at) > reach / 3) {
      const shape = dragShape(drag.shape, drag.grip, at.x - drag.from.x, at.y - drag.from.y);
      this.preview = { key: drag.key, shape };
    }
  }

  up(pointer: Pointer): void {
    this.move(pointer);
    const { drag, preview } = this;
    const { store, frame } = this.scene;
    this.cancel();
    if (drag?.frame !== frame) return;
    if (preview) setKeyframe(store, drag.key, frame, preview.shape);
    else if (drag.grip.kind === "edge")
      setKeyframe(store, drag.key, frame, dragShape(drag.shape, drag.grip, 0, 0));
    else if (drag.grip.kind === "body")
      this.scene.select(hitShape(store.objectsAt(frame), pointer.at, pointer.reach)?.track.key ?? drag.key);
    this.hover = this.holdAt(pointer);
  }

  cancel(): void {
    this.drag = this.preview = this.hover = null;
  }

  /** Delete the vertex under the pointer. */
  deleteVertex(): void {
    const { hover } = this;
    const contour = hover?.shape.contour;
    if (!contour || hover.grip.kind !== "vertex") return;
    if (contour.length <= 3) throw new EditError("A contour needs at least three vertices.");
    this.cancel();
    const shape = contourShape(contour.toSpliced(hover.grip.index, 1));
    setKeyframe(this.scene.store, hover.key, this.scene.frame, shape);
  }

  /** The selected fish comes first, so that it can be dragged through a shoal. A click picks the smallest. */
  private holdAt(pointer: Pointer): Hold | null {
    const { store, frame, selected: key } = this.scene;
    const own = selectedShape(this.scene);
    if (own && key !== null && !store.readOnly) {
      const { shape, ghost } = own;
      const handle = pointer.shift ? null : handleAt(shape, pointer, !ghost);
      if (handle) return { key, shape, grip: handle };
      if (boxContains(shape.box, pointer.at, pointer.reach)) return { key, shape, grip: { kind: "body" } };
    }
    const hit = hitShape(store.objectsAt(frame), pointer.at, pointer.reach);
    return hit && { key: hit.track.key, shape: hit, grip: { kind: "body" } };
  }
}
