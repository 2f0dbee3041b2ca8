import { ApiError, reasonOf } from "../../api/client";
import { colourAt, TEXT } from "../../canvas/colours";
import {
  type FishLook,
  FrameCorrections,
  type FramePlace,
  type SampleProps,
} from "../../correcting/corrections";
import { asCorrection, type Correction, type GivenFish, type ShownFish } from "../../correcting/fish";
import { Species } from "../../species/species";
import type { CountState, FrameAnswer, GuidedFrame, GuidedServer } from "./server";

export interface GuidedProps extends SampleProps {
  backUrl: string;
  /** Of the next sample that nobody has finished. */
  nextUrl: string | null;
  /** Null for somebody who may not see the survey's results. */
  resultsUrl: string | null;
  speciesUrl: string;
}

type SpeciesCounts = Map<number | null, number>;

const POLL_MS = 2000;

export function countBySpecies(fish: readonly GivenFish[]): SpeciesCounts {
  const counts: SpeciesCounts = new Map();
  for (const { taxon, count } of fish) if (count) counts.set(taxon, (counts.get(taxon) ?? 0) + count);
  return counts;
}

/** Each species' MaxN over these frames, and how many frames have been counted since the last of them rose. */
export function maxNSoFar(frames: readonly GuidedFrame[]): { maxNs: SpeciesCounts; unchangedFor: number } {
  const maxNs: SpeciesCounts = new Map();
  let unchangedFor = 0;
  for (const { fish } of frames.filter(({ skipped }) => !skipped)) {
    const higher = [...countBySpecies(fish)].filter(([taxon, count]) => count > (maxNs.get(taxon) ?? 0));
    for (const [taxon, count] of higher) maxNs.set(taxon, count);
    unchangedFor = higher.length ? 0 : unchangedFor + 1;
  }
  return { maxNs, unchangedFor };
}

/** The state of the screen: the frames that have been counted, and the one in hand. */
export class GuidedCount extends FrameCorrections<GuidedFrame> {
  override readonly species: Species;
  /** Null until it is loaded. */
  state: CountState | null = null;
  /** The person has said stop, so only the random frames that are still owed are left. */
  isStopping = false;
  /** Though it was finished, they are counting on. */
  private goesOn = false;
  /** They do not wait for the detector to search the rest. */
  private startsAnyway = false;
  isBusy = false;
  problem: string | null = null;
  /** That of the next fish to be added: the last that the person gave. */
  speciesOfAdded: number | null = null;
  /** By frame, so that undoing a count brings them back in hand. */
  private readonly sentCorrections = new Map<string, Correction[]>();
  private poll?: ReturnType<typeof setTimeout>;

  constructor(
    override readonly props: GuidedProps,
    private readonly server: GuidedServer,
    private openAt: string | null = null,
  ) {
    super(props, `guided drafts ${props.userId}`);
    this.species = new Species(props.taxa, props.userId);
    void this.load();
  }

  idOf({ video, frame }: FramePlace): string {
    return `${video}-${frame}`;
  }

  protected givenFish(frame: GuidedFrame): readonly GivenFish[] {
    return frame.fish;
  }

  colourOf(taxon: number | null): string {
    return taxon === null
      ? TEXT
      : colourAt(
          Math.max(
            0,
            this.species.all.findIndex(({ id }) => id === taxon),
          ),
        );
  }

  lookOf({ taxon }: ShownFish): FishLook {
    // "D. reticulatus", so that a label hides less of the fish beside it.
    const name = this.species.nameOf(taxon).replace(/^(\p{Lu})\p{Ll}+ (?!spp?\b|sp\d)(?=\S+$)/u, "$1. ");
    return { colour: this.colourOf(taxon), name, isCounted: true };
  }

  // The frames

  get answered(): GuidedFrame[] {
    return this.state?.answered ?? [];
  }

  isAnswered(frame: FramePlace): boolean {
    return !!this.answerAt(this.idOf(frame));
  }

  private answerAt(id: string | null): GuidedFrame | undefined {
    return this.answered.find((each) => this.idOf(each) === id);
  }

  /** The detector has not searched all of the sample, so it cannot say which of its frames are fullest. */
  get awaitsDetector(): boolean {
    return !!this.state?.unscreened.length && !this.startsAnyway && !this.answered.length;
  }

  /** The frame to count next, or null if there is none. */
  get next(): GuidedFrame | null {
    const { state } = this;
    if (!state || this.awaitsDetector || (state.finished && !this.goesOn)) return null;
    if (this.isStopping || !state.chosen) return state.random_owed ? state.random : null;
    return (state.random_due && state.random) || state.chosen;
  }

  /** Along those that were answered, and from the last of them to the next. */
  neighbour(by: number): GuidedFrame | undefined {
    const { answered, current, next } = this;
    const index = answered.findIndex((each) => !!current && this.idOf(each) === this.idOf(current));
    return [...answered, ...(next ? [next] : [])][(index < 0 ? answered.length : index) + by];
  }

  /** The frame in hand stays, with its fish as they now are. */
  async load(): Promise<void> {
    await this.request(async () => {
      this.takeIn(await this.server.take("look"));
      this.visit(this.current ? this.refreshed(this.current) : await this.frameToOpen());
    });
  }

  private refreshed(frame: GuidedFrame): GuidedFrame {
    const [id, next] = [this.idOf(frame), this.next];
    const isUntouchedNext = next && this.idOf(next) === id && !this.hasDraft(frame);
    return this.answerAt(id) ?? (isUntouchedNext ? next : frame);
  }

  /** Where the person left off, if the address says so, and otherwise the next frame. */
  private async frameToOpen(): Promise<GuidedFrame | null> {
    const { state, openAt } = this;
    this.openAt = null;
    if (!state || state.finished || !openAt) return this.next;
    if (state.random && this.idOf(state.random) === openAt) this.isStopping = !state.random_due;
    const { next } = this;
    const known = this.answerAt(openAt) ?? (next && this.idOf(next) === openAt ? next : null);
    const [video = 0, frame = 0] = openAt.split("-").map(Number);
    if (known || !this.draftAt(openAt).length) return known ?? next;
    return this.server.frameAt({ video, frame }).catch(() => next);
  }

  private takeIn(state: CountState): void {
    this.state = state;
    this.addVideos(state.videos);
    clearTimeout(this.poll);
    if (this.awaitsDetector) this.poll = setTimeout(() => this.load(), POLL_MS);
  }

  /** One at a time, so that a second press does nothing. Returns the error if it failed. */
  private async request(work: () => Promise<void>): Promise<unknown> {
    if (this.isBusy) return null;
    this.isBusy = true;
    this.changed.emit();
    try {
      await work();
      this.problem = null;
      return null;
    } catch (error) {
      this.problem = reasonOf(error);
      return error;
    } finally {
      this.isBusy = false;
      this.changed.emit();
    }
  }

  findFish(): Promise<unknown> {
    return this.request(async () => this.takeIn(await this.server.take("screen")));
  }

  startAnyway(): void {
    this.startsAnyway = true;
    this.visit(this.next);
  }

  /** Count a frame that the person has found by playing or stepping. */
  countAt(place: FramePlace): Promise<unknown> {
    return this.request(async () =>
      this.visit(this.answerAt(this.idOf(place)) ?? (await this.server.frameAt(place))),
    );
  }

  // Naming

  get unnamed(): ShownFish[] {
    return this.fish.filter(({ taxon, count }) => taxon === null && count > 0);
  }

  /** The chosen fish or, with none chosen, all that have no name. Fish that are added next get it too. */
  name(taxon: number | null): void {
    this.speciesOfAdded = taxon;
    if (this.subject) this.correct({ taxon });
    else
      this.editDraft((draft) => [
        ...draft,
        ...this.unnamed.map((fish) => ({ ...asCorrection(fish), taxon })),
      ]);
  }

  // Answering

  get canAnswer(): boolean {
    return !!this.current && this.hasSeenFrame && !this.isBusy;
  }

  /** The fish as they are now shown are all that the frame has. */
  confirm(): Promise<void> {
    // Those that were given come first, and keep their order.
    const fish = this.fish.map(({ box, taxon, stage, count }, index) => {
      const { key = "", lineage = "" } = this.current?.fish[index] ?? {};
      return { key, lineage, box, taxon, stage, count };
    });
    return this.answer(fish);
  }

  skip(): Promise<void> {
    return this.answer(null);
  }

  private async answer(fish: FrameAnswer["fish"]): Promise<void> {
    const { current } = this;
    if (!current) return;
    const { video, frame, chosen_by } = current;
    const isNew = !this.isAnswered(current);
    const error = await this.request(async () => {
      this.takeIn(await this.server.answer({ video, frame, chosen_by, fish }));
      if (isNew) this.sentCorrections.set(this.idOf(current), this.draftOf(current));
      this.editDraft(() => [], this.idOf(current));
      await this.advance();
    });
    if (error instanceof ApiError && error.status === 400) await this.lookAgain(current);
  }

  /** After a refusal, show the frame as the server now has it. The corrections stay on top of that. */
  private async lookAgain(frame: GuidedFrame): Promise<void> {
    const now = await this.server.frameAt(frame).catch(() => frame);
    if (this.current === frame) this.visit({ ...now, chosen_by: frame.chosen_by });
  }

  private async advance(): Promise<void> {
    const isDone = !this.next && this.answered.some(({ skipped }) => !skipped);
    if (isDone) {
      if (!this.state?.finished) this.takeIn(await this.server.take("finish"));
      this.isStopping = this.goesOn = false;
    }
    this.visit(this.next);
  }

  get canStop(): boolean {
    const hasBegun = this.answered.length > 0 || !this.state?.chosen;
    return hasBegun && !this.isBusy && !this.isStopping && !(this.current && this.hasDraft(this.current));
  }

  /** The person has seen enough. */
  stop(): Promise<unknown> {
    this.isStopping = true;
    return this.request(() => this.advance());
  }

  goOn(): void {
    Object.assign(this, { goesOn: true, isStopping: false });
    this.visit(this.next);
  }

  get canUndo(): boolean {
    return !this.isBusy && (this.answered.length > 0 || (!!this.current && this.hasDraft(this.current)));
  }

  /** The last correction on this frame or, if there is none, its count, or else the last count. */
  async undo(): Promise<void> {
    if (this.undoCorrection()) return;
    const last = this.answerAt(this.current && this.idOf(this.current)) ?? this.answered.at(-1);
    if (!last) return;
    await this.request(async () => {
      this.takeIn(await this.server.takeBack(last));
      this.visit({ ...(await this.server.frameAt(last)), chosen_by: last.chosen_by });
      this.editDraft(() => this.sentCorrections.get(this.idOf(last)) ?? []);
    });
  }
}
