import { reasonOf } from "../../api/client";
import { MUTED } from "../../canvas/colours";
import { type FishLook, FrameCorrections, type SampleProps } from "../../correcting/corrections";
import {
  asCorrection,
  correctedFish,
  countByStage,
  type GivenFish,
  type ShownFish,
} from "../../correcting/fish";
import { randomKey } from "../../model";
import { type Answer, CheckOutbox } from "./outbox";
import { type CheckServer, frameId, type MaxNFrame, type NewCheck } from "./server";

export interface CheckProps extends SampleProps {
  backUrl: string;
}

export type FrameStatus = MaxNFrame["status"];

const MERGE_POLL_MS = 1000;
const RETRY_MS = 3000;

export const isVouched = (status: FrameStatus): boolean => status === "confirmed" || status === "corrected";

/** The state of the screen: a sample's MaxN frames, the one in hand, and what is being corrected on it. */
export class SampleCheck extends FrameCorrections<MaxNFrame> {
  readonly outbox: CheckOutbox;
  /** In order of time. Null until they are loaded. */
  frames: MaxNFrame[] | null = null;
  withoutFootage = 0;
  merging = false;
  loadProblem: string | null = null;
  /** What the server has taken, but `frames` may not show yet. */
  private taken: Answer[] = [];
  private readonly given: { answer: Answer; frame: MaxNFrame }[] = [];
  private loads = 0;

  constructor(
    override readonly props: CheckProps,
    private readonly server: CheckServer,
    private readonly openAt: string | null = null,
  ) {
    super(props, `check drafts ${props.userId}`);
    this.outbox = new CheckOutbox(server, `unsent checks ${props.userId}`);
    this.outbox.changed.subscribe(() => this.changed.emit());
    this.outbox.answered.subscribe((answer, taken) => {
      if (taken) this.taken.push(answer);
      if (!this.outbox.waiting.length) void this.load();
    });
    void this.load();
  }

  // The frames

  statusOf(frame: MaxNFrame): FrameStatus {
    const answer = this.ownAnswerTo(frame);
    if (!answer) return frame.status;
    if (answer.check.corrections?.length) return "merging";
    return answer.takesBack ? "open" : answer.check.note ? "sent back" : "confirmed";
  }

  /** It was sent back, and those who counted have answered or submitted again. */
  hasComeBack(frame: MaxNFrame): boolean {
    return frame.answered && !this.ownAnswerTo(frame);
  }

  checkerOf(frame: MaxNFrame): string {
    return this.ownAnswerTo(frame) ? "you" : frame.checker;
  }

  private ownAnswerTo(frame: MaxNFrame): Answer | undefined {
    return [...this.taken, ...this.outbox.waiting].findLast((each) => each.frameId === frameId(frame));
  }

  /** Those that this person has still to answer. */
  get open(): MaxNFrame[] {
    const isOpen = (frame: MaxNFrame) =>
      ["open", "changed since"].includes(this.statusOf(frame)) || this.hasComeBack(frame);
    return (this.frames ?? []).filter((frame) => !frame.own_work && (isOpen(frame) || this.hasDraft(frame)));
  }

  /** The frame so many places along the list. */
  neighbour(by: number): MaxNFrame | undefined {
    return this.frames?.[this.frames.indexOf(this.current as MaxNFrame) + by];
  }

  /** On to the next open frame, and from the end round to those that were skipped. */
  private advance(): void {
    const { open, current } = this;
    const later = new Set(this.frames?.slice(this.frames.indexOf(current as MaxNFrame) + 1));
    this.visit(open.find((each) => later.has(each)) ?? open[0] ?? current);
  }

  async load(): Promise<void> {
    const [load, known] = [++this.loads, new Set(this.taken)];
    let again = 0;
    try {
      const { frames, videos, merging, without_footage } = await this.server.load();
      if (load !== this.loads) return;
      this.addVideos(videos);
      this.taken = this.taken.filter((each) => !known.has(each));
      Object.assign(this, { frames, merging, withoutFootage: without_footage, loadProblem: null });
      this.visit(this.frameToKeep(frames));
      if (merging) again = MERGE_POLL_MS;
    } catch (error) {
      if (load !== this.loads) return;
      this.loadProblem = reasonOf(error);
      this.changed.emit();
      again = RETRY_MS;
    }
    if (again) setTimeout(() => load === this.loads && this.load(), again);
  }

  /** The frame in hand stays, unless a merge has moved its MaxN and nothing is being done on it. */
  private frameToKeep(frames: MaxNFrame[]): MaxNFrame | null {
    const { current } = this;
    const wanted = current ? frameId(current) : this.openAt;
    const same = frames.find((each) => frameId(each) === wanted);
    if (same) return same;
    if (current && this.merging) return { ...current, status: "merging" };
    if (current && (this.dialog || this.hasDraft(current))) return current;
    return this.open[0] ?? frames[0] ?? null;
  }

  // The fish on the frame in hand

  override get fish(): ShownFish[] {
    const { current } = this;
    if (!current) return [];
    if (this.statusOf(current) !== "merging")
      return correctedFish(this.givenFish(current), this.draftOf(current));
    const sent = this.given.findLast(({ answer }) => answer.frameId === frameId(current));
    return correctedFish(this.givenFish(current), sent?.answer.check.corrections ?? []);
  }

  /** Those that make up the frame's MaxN. */
  get counted(): ShownFish[] {
    return this.fish.filter(({ taxon, count }) => count > 0 && taxon === this.current?.taxon);
  }

  // Correcting

  idOf(frame: MaxNFrame): string {
    return frameId(frame);
  }

  protected givenFish({ fish, others }: MaxNFrame): GivenFish[] {
    return [...fish, ...others];
  }

  protected get speciesOfAdded(): number | null {
    return this.current?.taxon ?? null;
  }

  /** The species being checked is coloured by its stages, and needs no name. */
  lookOf({ taxon, stage }: ShownFish): FishLook {
    return taxon === this.current?.taxon
      ? { colour: this.stageColour(stage), name: "", isCounted: true }
      : { colour: MUTED, name: this.species.nameOf(taxon), isCounted: false };
  }

  get canAnswer(): boolean {
    const { current } = this;
    return !!current && !current.own_work && this.hasSeenFrame && this.statusOf(current) !== "merging";
  }

  // Answering

  /** The fish are right as they are now shown. */
  confirm(): void {
    const { current } = this;
    if (!current) return;
    const corrections = this.fish.filter(({ corrected }) => corrected).map(asCorrection);
    if (corrections.length || !isVouched(this.statusOf(current)))
      this.given.push({ answer: this.answer(current, { corrections }), frame: current });
    this.editDraft(() => []);
    this.advance();
  }

  /** The note is on the chosen fish if `frame` is the MaxN's, and otherwise on that whole frame. */
  sendBack(text: string, frame: number): void {
    const { current, subject } = this;
    if (!current) return;
    this.answer(current, { note: { text, frame, box: frame === current.frame ? subject?.box : undefined } });
  }

  private answer(frame: MaxNFrame, said: Pick<NewCheck, "corrections" | "note">): Answer {
    const seen = Object.fromEntries(countByStage(frame.fish));
    const answer = {
      ...{ video: frame.video, frameId: frameId(frame) },
      title: `${this.species.nameOf(frame.taxon)} at ${frame.time} of ${this.props.name}`,
      check: { key: randomKey(), frame: frame.frame, taxon: frame.taxon, seen, ...said },
    };
    this.outbox.add(answer);
    return answer;
  }

  get canUndo(): boolean {
    return this.given.length > 0 || (!!this.current && this.draftOf(this.current).length > 0);
  }

  /** The last correction on this frame or, if there is none, the last check. */
  undo(): void {
    if (this.undoCorrection()) return;
    const last = this.given.pop();
    if (!last) return;
    this.outbox.add({ ...last.answer, takesBack: true });
    this.visit(this.frames?.find((each) => frameId(each) === last.answer.frameId) ?? last.frame);
  }

  /** Go to the frame of a refused answer, with its corrections in hand again. */
  lookAgain(answer: Answer): void {
    const { corrections = [] } = answer.check;
    if (!answer.takesBack) this.editDraft((draft) => [...corrections, ...draft], answer.frameId);
    this.outbox.discard(answer);
    this.visit(this.frames?.find((each) => frameId(each) === answer.frameId) ?? this.current);
  }
}
