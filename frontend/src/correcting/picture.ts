/** How a frame's fish are drawn, and what the pointer does to them. */
import { TEXT } from "../canvas/colours";
import type { Painter } from "../canvas/painter";
import { withCount } from "../compare/details";
import { boxShape, centre, type ImagePoint } from "../geometry";
import type { Player, StagePointer } from "../player";
import { readBox } from "../sync/wire";
import type { FrameCorrections } from "./corrections";
import type { ShownFish } from "./fish";

const REACH_PIXELS = 9;
/** With more fish than this, labels would hide them. */
const MOST_LABELLED = 30;
const REJECTED = "#ff6b6b";

export const isOnFrame = ({ current }: FrameCorrections, player: Player): boolean =>
  player.ready && player.video.id === current?.video && player.frame === current.frame;

function labelOf(work: FrameCorrections, fish: ShownFish): string {
  if (!fish.count) return "not a fish";
  const words = [fish.added && "added", work.lookOf(fish).name, fish.stage && work.stageLabel(fish.stage)];
  return withCount(words.filter(Boolean).join(", "), fish).trim();
}

export function drawFish(painter: Painter, work: FrameCorrections, player: Player): void {
  if (work.hidden || !isOnFrame(work, player)) return;
  const { fish: all, subject } = work;
  for (const fish of all) {
    const shape = boxShape(readBox(fish.box));
    const [isSubject, look] = [fish.place === subject?.place, work.lookOf(fish)];
    const colour = fish.count ? look.colour : REJECTED;
    painter.shape(shape, { colour, width: look.isCounted ? 2.5 : 1, dash: fish.count ? [] : [3, 3] });
    if (isSubject) painter.dot(centre(shape.box), { colour: TEXT, width: 2, fill: 0 }, 12);
    const label = labelOf(work, fish);
    const stands = fish.corrected || (look.isCounted && (fish.count > 1 || all.length <= MOST_LABELLED));
    if (label && (isSubject || stands)) painter.label(shape, label, colour);
  }
}

/** A click chooses a fish, or adds one where there is none. A drag pans. */
export class FishPointer implements StagePointer {
  /** Null while the pointer is off the picture. */
  at: ImagePoint | null = null;

  constructor(
    private readonly work: FrameCorrections,
    private readonly player: Player,
  ) {}

  move(at: ImagePoint): void {
    const { width, height } = this.player.picture;
    this.at = at.x >= 0 && at.y >= 0 && at.x <= width && at.y <= height ? at : null;
    const hovered = this.fishAt(at)?.place ?? null;
    if (hovered !== this.work.hovered) this.work.set({ hovered });
  }

  leave(): void {
    this.at = null;
    this.work.set({ hovered: null });
  }

  tap(at: ImagePoint): void {
    const { work } = this;
    this.move(at);
    if (work.hovered) work.set({ chosen: work.hovered });
    else if (this.at && work.canAnswer && this.showsFish) work.addFish(at);
  }

  rightTap(at: ImagePoint): void {
    this.move(at);
    if (this.work.hovered && this.work.canAnswer) this.work.toggleRejected();
  }

  get showsFish(): boolean {
    return !this.work.hidden && isOnFrame(this.work, this.player);
  }

  private fishAt(at: ImagePoint): ShownFish | undefined {
    return this.showsFish ? this.work.fishAt(at, REACH_PIXELS / this.player.viewport.scaleY) : undefined;
  }
}
