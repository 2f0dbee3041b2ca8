import { type BestMark, type Fish, loadBestMarks, loadFish, type Mark } from "../../compare/data";
import { FrameCache } from "../../compare/frame-cache";
import { type Person, peopleOf } from "../../compare/people";
import { hitShape, type ImagePoint } from "../../geometry";
import { type Player, Viewport } from "../../player";
import { Emitter } from "../../ui/emitter";
import { Preference } from "../../ui/preference";
import { type Dispute, disputesOf } from "./disputes";
import type { BestProps } from "./props";

export interface Layer extends Person {
  shown: boolean;
}

const SHOWN_AT_FIRST = 5;
const REACH_PIXELS = 6;

/** The state of the screen. */
export class Comparison {
  readonly changed = new Emitter();
  readonly viewport: Viewport;
  readonly best: FrameCache<BestMark>;
  readonly layers: Layer[];
  readonly sideBySide = new Preference("best.side-by-side", false);
  bestShown = true;
  keysShown = false;
  /** The key of a best track. */
  selected: string | null = null;
  /** Null until they are loaded. */
  fish: Fish[] | null = null;
  disputes: Dispute[] = [];
  private fishFailed = false;

  constructor(
    readonly props: BestProps,
    readonly player: Player,
  ) {
    const { id, video, inputs } = props;
    this.viewport = new Viewport(video);
    this.best = new FrameCache(
      (start, stop) => loadBestMarks(id, start, stop),
      video.frameCount,
      this.changed,
    );
    this.layers = peopleOf(inputs, video.frameCount, this.changed).map((person, index) => ({
      ...person,
      shown: index < SHOWN_AT_FIRST,
    }));
    loadFish(id).then(
      (fish) => this.update(() => Object.assign(this, { fish, disputes: disputesOf(fish) })),
      () => this.update(() => Object.assign(this, { fishFailed: true })),
    );
  }

  get shownLayers(): Layer[] {
    return this.layers.filter(({ shown }) => shown);
  }

  get failed(): boolean {
    return this.fishFailed || this.best.failed || this.shownLayers.some(({ marks }) => marks.failed);
  }

  /** The best objects on the frame shown; undefined while they load. */
  get here(): readonly BestMark[] | undefined {
    return this.best.at(this.player.frame);
  }

  get selectedMark(): BestMark | undefined {
    return this.here?.find(({ track }) => track === this.selected);
  }

  update(change: () => unknown): void {
    change();
    this.changed.emit();
  }

  select(key: string | null): void {
    this.selected = key;
    this.changed.emit();
  }

  toggle(layer: Layer): void {
    layer.shown = !layer.shown;
    this.changed.emit();
  }

  /** Select the best fish under a point or, in a person's pane, the one that their mark went into. */
  pick(at: ImagePoint, layer?: Layer): void {
    const reach = REACH_PIXELS / this.viewport.scaleY;
    const mark = layer && hitShape(layer.marks.at(this.player.frame) ?? [], at, reach);
    const found = mark
      ? this.here?.find((best) => isSource(best, layer, mark))
      : hitShape(this.here ?? [], at, reach);
    if (found) this.select(found.track); // a press on open water pans, and keeps the selection
  }
}

export const isSource = (best: BestMark, layer: Layer, mark: Mark): boolean =>
  best.sources.some(({ ground_truth, track }) => ground_truth === layer.id && track === mark.track);
