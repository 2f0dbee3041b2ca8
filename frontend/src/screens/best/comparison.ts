import { type BestMark, bestMarks, type Fish, loadFish, loadVersions, type Mark } from "../../compare/data";
import type { FrameCache } from "../../compare/frame-cache";
import { type Person, peopleOf } from "../../compare/people";
import { hitShape, type ImagePoint } from "../../geometry";
import { type Coverage, covers } from "../../model";
import type { Player } from "../../player";
import type { RulingSubject } from "../../rulings/correction";
import { RulingScreen, type RulingScreenProps } from "../../rulings/screen";
import { writeBox } from "../../sync/wire";
import { Preference } from "../../ui/preference";
import { type Dispute, disputesOf } from "./disputes";

export interface BestProps extends RulingScreenProps {
  reviewUrl: string;
  version: number;
  /** Those that are kept, the current one first. */
  versions: number[];
  stale: boolean;
  agreement: number | null;
  surveyed: number | null;
  /** Where somebody marked every fish. */
  coverage: Coverage;
  watched: Coverage;
}

export interface PersonLayer extends Person {
  shown: boolean;
}

const SHOWN_AT_FIRST = 5;
const REACH_PIXELS = 6;

/** The state of the screen. */
export class Comparison extends RulingScreen<BestProps> {
  best: FrameCache<BestMark>;
  /** The version shown. After a ruling it is the one that holds it. */
  version: Pick<BestProps, "version" | "versions" | "agreement" | "stale">;
  readonly layers: PersonLayer[];
  readonly sideBySide = new Preference("best.side-by-side", false);
  bestShown = true;
  /** The key of a best track. */
  selected: string | null = null;
  /** Null until they are loaded. */
  fish: Fish[] | null = null;
  disputes: Dispute[] = [];
  private fishByKey = new Map<string | null, Fish>();
  private fishFailed = false;

  constructor(props: BestProps, player: Player) {
    super(props, player);
    const { id, video, inputs } = props;
    this.version = props;
    this.best = this.load(id);
    this.rulings.rebuilt.subscribe(() => void this.follow());
    this.layers = peopleOf(inputs, video.frameCount, this.changed).map((person, index) => ({
      ...person,
      shown: index < SHOWN_AT_FIRST,
    }));
  }

  get canRule(): boolean {
    return this.version.version === this.version.versions[0];
  }

  get selectedFish(): Fish | undefined {
    return this.fishByKey.get(this.selected);
  }

  /** Undefined while the fish load. */
  numberOf(key: string): number | undefined {
    return this.fishByKey.get(key)?.number;
  }

  get subject(): RulingSubject | undefined {
    const { selected, selectedMark: mark } = this;
    const spans = this.selectedFish?.spans;
    if (!mark || !spans || !this.canRule) return undefined;
    const anchor = { frame: mark.frame, box: writeBox(mark.box) };
    return {
      anchor,
      place: { ...anchor, start: spans[0]?.[0] ?? 0, stop: spans.at(-1)?.[1] ?? 0, taxon: null },
      shape: mark,
      markAt: (frame) => this.best.at(frame)?.find(({ track }) => track === selected),
      peoplesMarksAt: () => this.layers.flatMap((layer) => this.sourcesOf(mark, layer)),
    };
  }

  /** Somebody's marks of the selected fish. A hidden person's are fetched only where people's details differ. */
  sourcesOf(mark: BestMark, layer: PersonLayer): Mark[] {
    const wanted = layer.shown || covers(this.selectedFish?.detailsDiffer ?? [], mark.frame);
    if (!wanted || !mark.sources.some(({ ground_truth }) => ground_truth === layer.id)) return [];
    return layer.marks.at(mark.frame)?.filter((each) => isSource(mark, layer, each)) ?? [];
  }

  get shownLayers(): PersonLayer[] {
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
    if (this.correction) return;
    this.selected = key;
    this.changed.emit();
  }

  toggle(layer: PersonLayer): void {
    layer.shown = !layer.shown;
    this.changed.emit();
  }

  /** Select the best fish under a point or, in a person's pane, the one that their mark went into. */
  pick(at: ImagePoint, layer?: PersonLayer): void {
    const reach = REACH_PIXELS / this.viewport.scaleY;
    const mark = layer && hitShape(layer.marks.at(this.player.frame) ?? [], at, reach);
    const found = mark
      ? this.here?.find((best) => isSource(best, layer, mark))
      : hitShape(this.here ?? [], at, reach);
    if (found) this.select(found.track); // a press on open water pans, and keeps the selection
  }

  private load(id: number): FrameCache<BestMark> {
    loadFish(id).then(
      (fish) => {
        this.fishByKey = new Map(fish.map((each) => [each.key, each]));
        this.update(() => Object.assign(this, { fish, disputes: disputesOf(fish) }));
      },
      () => this.update(() => Object.assign(this, { fishFailed: true })),
    );
    return bestMarks(id, this.props.video.frameCount, this.changed);
  }

  /** Show the current version. Its fish may have other keys, so nothing stays selected. */
  private async follow(): Promise<void> {
    while (this.correction || this.dialog) await this.changed.next();
    try {
      const kept = await loadVersions(this.props.video.id);
      const [current] = kept;
      if (!current) return;
      this.version = {
        version: current.version,
        agreement: current.agreement,
        stale: false,
        versions: kept.map(({ version }) => version),
      };
      this.best = this.load(current.id);
      this.select(null);
    } catch {
      this.update(() => Object.assign(this, { fishFailed: true }));
    }
  }
}

export const isSource = (best: BestMark, layer: PersonLayer, mark: Mark): boolean =>
  best.sources.some(({ ground_truth, track }) => ground_truth === layer.id && track === mark.track);
