/** How a MaxN frame's fish are drawn, and what the pointer does to them. */
import { colourAt, MUTED, TEXT } from "../../canvas/colours";
import type { Painter } from "../../canvas/painter";
import { withCount } from "../../compare/details";
import { boxShape, centre, type ImagePoint } from "../../geometry";
import type { Player, StagePointer } from "../../player";
import { readBox } from "../../sync/wire";
import type { SampleCheck } from "./checking";
import type { ShownFish } from "./fish";

const REACH_PIXELS = 9;
/** With more fish than this, labels would hide them. */
const MOST_LABELLED = 30;
const REJECTED = "#ff6b6b";

export const isOnMaxNFrame = ({ current }: SampleCheck, player: Player): boolean =>
  player.ready && player.video.id === current?.video && player.frame === current.frame;

export function stageColour({ props }: SampleCheck, stage: string): string {
  const index = props.stages.findIndex(({ value }) => value === stage);
  return index < 0 && props.stages.length ? TEXT : colourAt(Math.max(index, 0));
}

function labelOf(check: SampleCheck, fish: ShownFish): string {
  if (!fish.count) return "not a fish";
  const name = fish.taxon !== check.current?.taxon && check.species.nameOf(fish.taxon);
  const words = [fish.added && "added", name, fish.stage && check.stageLabel(fish.stage)];
  return withCount(words.filter(Boolean).join(", "), fish).trim();
}

export function drawFish(painter: Painter, check: SampleCheck, player: Player): void {
  if (check.hidden || !isOnMaxNFrame(check, player)) return;
  const { fish: all, subject } = check;
  for (const fish of all) {
    const shape = boxShape(readBox(fish.box));
    const [isSubject, isCounted] = [fish.place === subject?.place, fish.taxon === check.current?.taxon];
    const colour = !fish.count ? REJECTED : isCounted ? stageColour(check, fish.stage) : MUTED;
    painter.shape(shape, { colour, width: isCounted ? 2.5 : 1, dash: fish.count ? [] : [3, 3] });
    if (isSubject) painter.dot(centre(shape.box), { colour: TEXT, width: 2, fill: 0 }, 12);
    const label = labelOf(check, fish);
    const stands = fish.corrected || (isCounted && (fish.count > 1 || all.length <= MOST_LABELLED));
    if (label && (isSubject || stands)) painter.label(shape, label, colour);
  }
}

/** A click chooses a fish, or adds one where there is none. A drag pans. */
export class FishPointer implements StagePointer {
  /** Null while the pointer is off the picture. */
  at: ImagePoint | null = null;

  constructor(
    private readonly check: SampleCheck,
    private readonly player: Player,
  ) {}

  move(at: ImagePoint): void {
    const { width, height } = this.player.picture;
    this.at = at.x >= 0 && at.y >= 0 && at.x <= width && at.y <= height ? at : null;
    const hovered = this.fishAt(at)?.place ?? null;
    if (hovered !== this.check.hovered) this.check.set({ hovered });
  }

  leave(): void {
    this.at = null;
    this.check.set({ hovered: null });
  }

  tap(at: ImagePoint): void {
    const { check } = this;
    this.move(at);
    if (check.hovered) check.set({ chosen: check.hovered });
    else if (this.at && check.canAnswer && this.showsFish) check.addFish(at);
  }

  get showsFish(): boolean {
    return !this.check.hidden && isOnMaxNFrame(this.check, this.player);
  }

  private fishAt(at: ImagePoint): ShownFish | undefined {
    return this.showsFish ? this.check.fishAt(at, REACH_PIXELS / this.player.viewport.scaleY) : undefined;
  }
}
