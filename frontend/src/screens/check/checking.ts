import { reasonOf } from "../../api/client";
import { boxContains, centre, distance, type ImagePoint } from "../../geometry";
import { MAX_COUNT, randomKey } from "../../model";
import type { VideoInfo } from "../../player";
import { clamp } from "../../player/video";
import { SpeciesList, type Taxon } from "../../species/species";
import { readBox } from "../../sync/wire";
import { Emitter } from "../../ui/emitter";
import { Preference } from "../../ui/preference";
import { asCorrection, correctedFish, countByStage, placeOf, type ShownFish } from "./fish";
import { type Answer, CheckOutbox } from "./outbox";
import { type CheckServer, type Correction, frameId, type MaxNFrame, type NewCheck } from "./server";

export interface CheckProps {
  /** Of the sample. */
  name: string;
  userId: number;
  deployment: number;
  query: { period?: string; video?: string };
  backUrl: string;
  taxa: Taxon[];
  /** A shortcut is the digit that sets it in the editor, with Shift. */
  stages: { value: string; label: string; shortcut: string | null }[];
}

export type FrameStatus = MaxNFrame["status"];
type Drafts = Record<string, Correction[]>;

const MERGE_POLL_MS = 1000;
const RETRY_MS = 3000;

export const isVouched = (status: FrameStatus): boolean => status === "confirmed" || status === "corrected";

/** The state of the screen: a sample's MaxN frames, the one in hand, and what is being corrected on it. */
export class SampleCheck {
  readonly changed = new Emitter();
  readonly species: SpeciesList;
  readonly outbox: CheckOutbox;
  /** In order of time. Null until they are loaded. */
  frames: MaxNFrame[] | null = null;
  current: MaxNFrame | null = null;
  readonly videos = new Map<number, VideoInfo>();
  withoutFootage = 0;
  merging = false;
  loadProblem: string | null = null;
  /** Nothing can be confirmed before its picture has been on the screen. */
  hasSeenFrame = false;
  /** The places of the fish that was clicked, and of the one under the pointer. */
  chosen: string | null = null;
  hovered: string | null = null;
  hidden = false;
  dialog: "keys" | "species" | "note" | null = null;
  /** Corrections that are not confirmed yet, by frame. They outlive the page. */
  private drafts: Drafts;
  /** What the server has taken, but `frames` may not show yet. */
  private taken: Answer[] = [];
  private readonly given: { answer: Answer; frame: MaxNFrame }[] = [];
  private loads = 0;

  constructor(
    readonly props: CheckProps,
    private readonly server: CheckServer,
    private readonly openAt: string | null = null,
  ) {
    this.species = new SpeciesList(props.taxa);
    this.drafts = this.draftShelf().value;
    this.outbox = new CheckOutbox(server, `unsent checks ${props.userId}`);
    this.outbox.changed.subscribe(() => this.changed.emit());
    this.outbox.answered.subscribe((answer, taken) => {
      if (taken) this.taken.push(answer);
      if (!this.outbox.waiting.length) void this.load();
    });
    void this.load();
  }

  set(values: Partial<SampleCheck>): void {
    Object.assign(this, values);
    this.changed.emit();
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

  visit(frame: MaxNFrame | null): void {
    const isSame = !!frame && !!this.current && frameId(frame) === frameId(this.current);
    if (isSame) this.set({ current: frame });
    else this.set({ current: frame, hasSeenFrame: false, chosen: null, hovered: null, hidden: false });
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
      // A new object for a video would make a new player.
      for (const video of videos) if (!this.videos.has(video.id)) this.videos.set(video.id, video);
      this.taken = this.taken.filter((each) => !known.has(each));
      Object.assign(this, { frames, merging, withoutFootage: without_footage, loadProblem: null });
      this.visit(this.frameToKeep(frames));
      if (merging) again = MERGE_POLL_MS;
    } catch (error) {
      if (load !== this.loads) return;
      this.set({ loadProblem: reasonOf(error) });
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

  get fish(): ShownFish[] {
    const { current } = this;
    if (!current) return [];
    if (this.statusOf(current) !== "merging") return correctedFish(current, this.draftOf(current));
    const sent = this.given.findLast(({ answer }) => answer.frameId === frameId(current));
    return correctedFish(current, sent?.answer.check.corrections ?? []);
  }

  /** Those that make up the frame's MaxN. */
  get counted(): ShownFish[] {
    return this.fish.filter(({ taxon, count }) => count > 0 && taxon === this.current?.taxon);
  }

  /** The fish that a key acts on. */
  get subject(): ShownFish | undefined {
    const wanted = this.hovered ?? this.chosen;
    return wanted === null ? undefined : this.fish.find(({ place }) => place === wanted);
  }

  /** Of those within reach, the one whose middle is nearest. */
  fishAt(point: ImagePoint, reach: number): ShownFish | undefined {
    const away = ({ box }: ShownFish) => distance(centre(readBox(box)), point);
    const near = this.fish.filter(({ box }) => boxContains(readBox(box), point, reach));
    return near.sort((a, b) => away(a) - away(b))[0];
  }

  chooseNext(by: number): void {
    const { fish, subject } = this;
    const from = subject ? fish.findIndex(({ place }) => place === subject.place) : by > 0 ? -1 : 0;
    this.set({ chosen: fish.at((from + by) % fish.length)?.place ?? null, hovered: null });
  }

  stageLabel(value: string): string {
    return this.props.stages.find((each) => each.value === value)?.label ?? (value || "not recorded");
  }

  // Correcting

  get canAnswer(): boolean {
    const { current } = this;
    return !!current && !current.own_work && this.hasSeenFrame && this.statusOf(current) !== "merging";
  }

  correct(change: Partial<Pick<Correction, "taxon" | "stage" | "count">>): void {
    const { subject } = this;
    if (!subject) return;
    const right = { ...asCorrection(subject), count: subject.count || 1, ...change };
    this.chosen = subject.place;
    this.editDraft((draft) => [...draft, { ...right, count: clamp(right.count, 0, MAX_COUNT) }]);
  }

  /** Reject the fish, or bring it back as it was. */
  toggleRejected(): void {
    const { subject } = this;
    if (subject?.count) this.correct({ count: 0 });
    else this.editDraft((draft) => draft.filter((each) => placeOf(each) !== subject?.place));
  }

  addFish({ x, y }: ImagePoint): void {
    const box = [x, y, 0, 0].map((number) => Math.round(number * 10) / 10);
    const fish = { box, added: true, taxon: this.current?.taxon ?? null, stage: "", count: 1 };
    Object.assign(this, { chosen: placeOf(fish), hovered: null });
    if (!this.subject) this.editDraft((draft) => [...draft, fish]);
  }

  hasDraft(frame: MaxNFrame): boolean {
    const draft = this.draftOf(frame);
    return draft.length > 0 && correctedFish(frame, draft).some(({ corrected }) => corrected);
  }

  private draftOf(frame: MaxNFrame): Correction[] {
    return this.drafts[frameId(frame)] ?? [];
  }

  private draftShelf(): Preference<Drafts> {
    return new Preference<Drafts>(`check drafts ${this.props.userId}`, {});
  }

  private editDraft(
    change: (draft: Correction[]) => Correction[],
    id = this.current && frameId(this.current),
  ): void {
    if (!id) return;
    const draft = change(this.drafts[id] ?? []);
    const put = ({ [id]: _, ...rest }: Drafts) => (draft.length ? { ...rest, [id]: draft } : rest);
    const shelf = this.draftShelf(); // read afresh: another tab may be correcting another frame
    shelf.value = put(shelf.value);
    this.drafts = put(this.drafts);
    this.changed.emit();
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
    if (this.current && this.draftOf(this.current).length) {
      this.editDraft((draft) => draft.slice(0, -1));
      return;
    }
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
