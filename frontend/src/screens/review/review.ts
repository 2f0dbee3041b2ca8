import { type BestMark, bestMarks } from "../../compare/data";
import type { FrameCache } from "../../compare/frame-cache";
import { boxShape } from "../../geometry";
import type { FrameWindow, Player } from "../../player";
import type { RulingSubject } from "../../rulings/correction";
import type { RulingEntry, RulingPlace } from "../../rulings/rulings";
import { RulingScreen, type RulingScreenProps } from "../../rulings/screen";
import { readBox } from "../../sync/wire";
import { isDetail } from "./question";
import { type Dispute, type Evidence, type Gold, loadEvidence, loadVideo, type Version } from "./server";

const LEAD_FRAMES = 5;
/** A long dispute loops only this many frames either side of its telling frame. */
const MOST_FRAMES = 75;
/** Whether something is a fish is judged against its surroundings, so the view is wider than the editor's. */
const MARGIN = 0.35;

/** Keeps the picture on the fish in hand, and loops the frames round it. */
export class DisputeLoop {
  looping = false;
  private place: RulingPlace | null = null;

  constructor(private readonly bench: RulingScreen) {
    const { player, viewport } = bench;
    player.shown.subscribe(() => {
      const shape = bench.subject?.markAt(player.frame);
      if (shape && !bench.addition) viewport.keepInView(shape.box);
      if (this.looping && player.playing && player.frame >= this.frames.stop - 1) this.rewind();
    });
  }

  private get frames(): FrameWindow {
    const { start = 0, stop = 0, frame = 0 } = this.place ?? {};
    return {
      start: Math.max(0, start - LEAD_FRAMES, frame - MOST_FRAMES),
      stop: Math.min(this.bench.player.last, stop + LEAD_FRAMES, frame + MOST_FRAMES),
    };
  }

  /** Stop on the telling frame, zoomed to the fish. With no fish, show the whole picture. */
  focus(place = this.place): void {
    const { player, viewport } = this.bench;
    Object.assign(this, { place, looping: false });
    if (!place) {
      player.pause();
      viewport.fit();
      return;
    }
    const { x, y, w, h } = readBox(place.box);
    const margin = MARGIN * Math.max(w, h);
    const around = { x: x - margin, y: y - margin, w: w + 2 * margin, h: h + 2 * margin };
    player.lookAt(place.frame, () => viewport.frame(around));
  }

  toggleLoop(): void {
    this.looping = !this.looping;
    if (this.looping) this.rewind();
    else this.focus();
  }

  private rewind(): void {
    this.bench.player.goTo(this.frames.start);
    this.bench.player.play();
  }
}

export interface ReviewProps extends RulingScreenProps {
  /** The key of the dispute to open on. */
  dispute: string | null;
  listUrl: string;
  playUrl: string;
  /** The review of the video with the worst open dispute, this one aside. */
  nextUrl: string | null;
}

const FETCHED_AHEAD = 3;
const RETRY_MS = 2000;

/** The state of the screen: a video's disputes, and the one in hand. */
export class DisputeReview extends RulingScreen<ReviewProps> {
  readonly excerpt = new DisputeLoop(this);
  /** Worst first. Null until they are loaded. */
  disputes: Dispute[] | null = null;
  /** Null past the last one. */
  current: Dispute | null = null;
  best: FrameCache<BestMark> | null = null;
  gold: Gold[] = [];
  /** The id of the ground truth that is shown alone. */
  alone: number | null = null;
  hidden = false;
  range: FrameWindow | null = null;
  failed = false;
  /** Null while on its way. */
  private fetched = new Map<string, Evidence | null>();
  /** The keys of the disputes seen before this one, to go back through. */
  private trail: string[] = [];
  private bestId: number | undefined;

  constructor(props: ReviewProps, player: Player) {
    super(props, player);
    this.rulings.rebuilt.subscribe(() => void this.load());
    void this.load();
  }

  get evidence(): Evidence | null {
    return (this.current && this.fetched.get(this.current.key)) ?? null;
  }

  get versions(): Version[] {
    return this.evidence?.versions ?? [];
  }

  get subject(): RulingSubject | undefined {
    const { current } = this;
    if (!current) return undefined;
    const markAt = (frame: number) => {
      const chosen = this.versions.find(({ ground_truth }) => ground_truth === this.alone);
      return (chosen?.marks.get(frame) ?? this.evidence?.fused.get(frame))?.[0];
    };
    return {
      anchor: { dispute: current.key },
      place: current,
      shape: boxShape(readBox(current.box)),
      asked: isDetail(current.kind) ? current.kind : undefined,
      markAt,
      peoplesMarksAt: (frame) => this.versions.flatMap(({ marks }) => marks.get(frame) ?? []),
    };
  }

  get canRule(): boolean {
    return !!this.disputes;
  }

  get open(): Dispute[] {
    const { all, loaded } = this.rulings;
    const known = new Set(all.flatMap(({ id, dispute }) => [id, dispute]));
    const settled = ({ key, ruling }: Dispute) =>
      known.has(key) || (ruling !== null && (!loaded || known.has(ruling)));
    return (this.disputes ?? []).filter((dispute) => !settled(dispute));
  }

  get canGoBack(): boolean {
    return this.trail.length > 0;
  }

  rulingOn({ key, ruling }: Dispute): RulingEntry | undefined {
    return this.rulings.all.find(({ id, dispute }) => dispute === key || id === ruling);
  }

  override rule(verdict: Parameters<RulingScreen["rule"]>[0]): void {
    // A correction of something that was not asked, or of one frame, leaves the question open.
    const asked = this.subject?.asked || this.current?.kind === "presence";
    const answers = verdict.verdict !== "correct" || (asked && verdict.start === undefined);
    super.rule(verdict);
    if (answers) this.next();
  }

  override show(entry: RulingEntry): void {
    const dispute = this.disputes?.find(({ key, ruling }) => key === entry.dispute || ruling === entry.id);
    const { current } = this;
    if (!dispute && current && entry.start < current.stop && current.start < entry.stop) {
      super.show(entry);
      return;
    }
    this.visit(dispute ?? null);
    if (!dispute) this.excerpt.focus(entry);
  }

  /** On to the next open dispute, or to the end. From the end, round again to those that were skipped. */
  next(): void {
    this.visit(this.ahead[0] ?? null);
  }

  back(): void {
    const key = this.trail.pop();
    this.take(this.disputes?.find((dispute) => dispute.key === key) ?? this.current);
  }

  visit(dispute: Dispute | null): void {
    if (this.current && this.current !== dispute) this.trail.push(this.current.key);
    this.take(dispute);
  }

  /** Fetch the current version. The dispute in hand stays in hand, even if it has gone from that version. */
  async load(): Promise<void> {
    const { video, dispute: asked } = this.props;
    try {
      const { bestId, disputes, gold } = await loadVideo(video.id);
      const first = this.disputes === null;
      if (bestId && bestId !== this.bestId) this.best = bestMarks(bestId, video.frameCount, this.changed);
      const current = disputes.find(({ key }) => key === this.current?.key) ?? this.current;
      Object.assign(this, { bestId, disputes, gold, current, failed: false });
      if (first) this.take(disputes.find(({ key }) => key === asked) ?? this.open[0] ?? null);
    } catch {
      this.failed = true;
      setTimeout(() => this.load(), RETRY_MS);
    }
    this.changed.emit();
  }

  private get ahead(): Dispute[] {
    const order = this.disputes ?? [];
    const later = new Set(order.slice(order.findIndex(({ key }) => key === this.current?.key) + 1));
    return this.open.filter((dispute) => later.has(dispute));
  }

  private take(current: Dispute | null): void {
    Object.assign(this, { current, alone: null, correction: null, hidden: false });
    const wanted = [...(current ? [current] : []), ...this.ahead.slice(0, FETCHED_AHEAD)];
    const keys = [...this.trail.slice(-1), ...wanted.map(({ key }) => key)];
    this.fetched = new Map([...this.fetched].filter(([key]) => keys.includes(key)));
    for (const dispute of wanted) if (!this.fetched.has(dispute.key)) void this.fetch(dispute);
    this.excerpt.focus(current);
    const address = new URL(location.href);
    if (current) address.searchParams.set("dispute", current.key);
    else address.searchParams.delete("dispute");
    history.replaceState(history.state, "", address);
    this.changed.emit();
  }

  private async fetch(dispute: Dispute): Promise<void> {
    const { key } = dispute;
    this.fetched.set(key, null);
    try {
      this.fetched.set(key, await loadEvidence(dispute));
      this.failed = false;
    } catch {
      this.fetched.delete(key);
      if (key === this.current?.key) {
        this.failed = true;
        setTimeout(() => key === this.current?.key && this.fetch(dispute), RETRY_MS);
      }
    }
    this.changed.emit();
  }
}
