import {
  type Box,
  boxContains,
  distance,
  dotShape,
  hitVertex,
  type ImagePoint,
  isDot,
  type Shape,
} from "../geometry";
import { deleteTrack, type FrameObject, setKeyframe } from "../model";
import type { SelectScene } from "./select";
import type { DrawingTool, Drawn, Pointer } from "./tool";

/** Of the reach: about three screen pixels. Any more, and the next fish of a school could not be dotted. */
const ON_DOT = 0.45;
/** A second press on a new dot within this time is the rest of a double click. */
const DOUBLE_CLICK_MS = 500;

/**
 * One press a fish. The dot is made as the button goes down, so it is on the frame that was seen, and a hand
 * that is already moving on does not drag it. A dot that is there already can be picked, moved or removed.
 */
export class DotTool implements DrawingTool {
  readonly draft = null;
  /** The key of the dot that a press would take hold of. */
  hover: string | null = null;
  /** The held dot as it would be if let go now. */
  preview: { key: string; shape: Shape } | null = null;
  private drag: { dot: FrameObject; from: ImagePoint } | null = null;
  /** The press that made the newest dot. */
  private newest: { at: ImagePoint; frame: number; time: number } | null = null;

  constructor(
    private readonly scene: SelectScene,
    private readonly done: Drawn,
    private readonly picture: () => Box,
  ) {}

  get busy(): boolean {
    return this.drag !== null;
  }

  down(pointer: Pointer): boolean {
    const { at, shift } = pointer;
    if (!boxContains(this.picture(), at)) return false;
    const [dot, time] = [shift ? null : this.dotAt(pointer, ON_DOT), performance.now()];
    if (!dot) {
      this.newest = { at, frame: this.scene.frame, time };
      this.done(dotShape(at));
    } else if (!(this.isOnNewest(pointer) && time - (this.newest?.time ?? 0) < DOUBLE_CLICK_MS)) {
      this.scene.select(dot.track.key);
      this.drag = { dot, from: at };
    }
    return true;
  }

  move(pointer: Pointer): void {
    const { drag } = this;
    const { at, reach } = pointer;
    // The newest dot's label would hide its neighbours just as they are to be clicked.
    if (!drag)
      this.hover = this.isOnNewest(pointer) ? null : (this.dotAt(pointer, ON_DOT)?.track.key ?? null);
    else if ((this.preview || distance(drag.from, at) > reach * ON_DOT) && boxContains(this.picture(), at))
      this.preview = { key: drag.dot.track.key, shape: dotShape(at) };
  }

  up(pointer: Pointer): void {
    this.move(pointer);
    const { drag, preview } = this;
    const { store, frame } = this.scene;
    this.drag = this.preview = null;
    if (preview && drag?.dot.frame === frame) setKeyframe(store, preview.key, frame, preview.shape);
  }

  cancel(): void {
    this.drag = this.preview = this.hover = null;
  }

  /** Delete the dot under the pointer, unless it is one sighting of a fish that is followed. */
  remove(pointer: Pointer): void {
    const track = this.dotAt(pointer, 1)?.track;
    if (track?.keyframes.length === 1) deleteTrack(this.scene.store, track.key);
  }

  private isOnNewest({ at, reach }: Pointer): boolean {
    const { newest } = this;
    return newest?.frame === this.scene.frame && distance(newest.at, at) <= reach * ON_DOT;
  }

  private dotAt({ at, reach }: Pointer, shareOfReach: number): FrameObject | null {
    const dots = this.scene.store.objectsAt(this.scene.frame).filter(isDot);
    const places = dots.map(({ box }) => box);
    return dots[hitVertex(places, at, reach * shareOfReach) ?? -1] ?? null;
  }
}
