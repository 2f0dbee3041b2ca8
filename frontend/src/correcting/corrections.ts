/** What the screens share on which a person corrects the fish of a sample, one frame at a time. */
import { colourAt, TEXT } from "../canvas/colours";
import { boxContains, centre, distance, type ImagePoint } from "../geometry";
import { MAX_COUNT } from "../model";
import type { VideoInfo } from "../player";
import { clamp } from "../player/video";
import { SpeciesList, type Taxon } from "../species/species";
import { readBox } from "../sync/wire";
import { Emitter } from "../ui/emitter";
import { Preference } from "../ui/preference";
import {
  asCorrection,
  type Correction,
  correctedFish,
  type GivenFish,
  placeOf,
  type ShownFish,
} from "./fish";

export interface SampleProps {
  /** Of the sample. */
  name: string;
  userId: number;
  deployment: number;
  query: { period?: string; video?: string };
  taxa: Taxon[];
  /** A shortcut is the digit that sets it in the editor, with Shift. */
  stages: { value: string; label: string; shortcut: string | null }[];
}

export interface FramePlace {
  video: number;
  frame: number;
}

export interface FishLook {
  colour: string;
  name: string;
  /** It is one of those that the person is asked about. */
  isCounted: boolean;
}

type Drafts = Record<string, Correction[]>;

/** The frame in hand, and what is being corrected on it. */
export abstract class FrameCorrections<Frame extends FramePlace = FramePlace> {
  readonly changed = new Emitter();
  readonly species: SpeciesList;
  readonly videos = new Map<number, VideoInfo>();
  current: Frame | null = null;
  /** Nothing can be confirmed before its picture has been on the screen. */
  hasSeenFrame = false;
  /** The places of the fish that was clicked, and of the one under the pointer. */
  chosen: string | null = null;
  hovered: string | null = null;
  hidden = false;
  dialog: "keys" | "species" | "note" | null = null;
  /** Corrections that are not confirmed yet, by frame. They outlive the page. */
  private drafts: Drafts;

  constructor(
    readonly props: SampleProps,
    private readonly shelfName: string,
  ) {
    this.species = new SpeciesList(props.taxa);
    this.drafts = this.draftShelf().value;
  }

  abstract idOf(frame: Frame): string;
  abstract lookOf(fish: ShownFish): FishLook;
  abstract get canAnswer(): boolean;
  protected abstract givenFish(frame: Frame): readonly GivenFish[];
  protected abstract get speciesOfAdded(): number | null;

  set(
    values: Partial<Pick<FrameCorrections, "hasSeenFrame" | "chosen" | "hovered" | "hidden" | "dialog">>,
  ): void {
    Object.assign(this, values);
    this.changed.emit();
  }

  visit(frame: Frame | null): void {
    const isSame = !!frame && !!this.current && this.idOf(frame) === this.idOf(this.current);
    if (isSame) this.current = frame;
    else
      Object.assign(this, {
        current: frame,
        hasSeenFrame: false,
        chosen: null,
        hovered: null,
        hidden: false,
      });
    this.changed.emit();
  }

  protected addVideos(videos: readonly VideoInfo[]): void {
    // A new object for a video would make a new player.
    for (const video of videos) if (!this.videos.has(video.id)) this.videos.set(video.id, video);
  }

  get fish(): ShownFish[] {
    const { current } = this;
    return current ? correctedFish(this.givenFish(current), this.draftOf(current)) : [];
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

  stageColour(stage: string): string {
    const { stages } = this.props;
    const index = stages.findIndex(({ value }) => value === stage);
    return index < 0 && stages.length ? TEXT : colourAt(Math.max(index, 0));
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
    const fish = { box, added: true, taxon: this.speciesOfAdded, stage: "", count: 1 };
    Object.assign(this, { chosen: placeOf(fish), hovered: null });
    if (!this.subject) this.editDraft((draft) => [...draft, fish]);
  }

  hasDraft(frame: Frame): boolean {
    const draft = this.draftOf(frame);
    return draft.length > 0 && correctedFish(this.givenFish(frame), draft).some(({ corrected }) => corrected);
  }

  protected draftOf(frame: Frame): Correction[] {
    return this.draftAt(this.idOf(frame));
  }

  protected draftAt(id: string): Correction[] {
    return this.drafts[id] ?? [];
  }

  private draftShelf(): Preference<Drafts> {
    return new Preference<Drafts>(this.shelfName, {});
  }

  protected editDraft(
    change: (draft: Correction[]) => Correction[],
    id = this.current && this.idOf(this.current),
  ): void {
    if (!id) return;
    const draft = change(this.drafts[id] ?? []);
    const put = ({ [id]: _, ...rest }: Drafts) => (draft.length ? { ...rest, [id]: draft } : rest);
    const shelf = this.draftShelf(); // read afresh: another tab may be correcting another frame
    shelf.value = put(shelf.value);
    this.drafts = put(this.drafts);
    this.changed.emit();
  }

  /** Returns whether this frame had one. */
  protected undoCorrection(): boolean {
    if (!this.current || !this.draftOf(this.current).length) return false;
    this.editDraft((draft) => draft.slice(0, -1));
    return true;
  }
}
