/** The likeliest species of the fish in hand, which the server works out from the names given so far. */
import { reasonOf } from "../../../api/client";
import {
  type ChangeSet,
  type Keyframe,
  nearestSighting,
  setSpecies,
  stateAt,
  type Track,
} from "../../../model";
import { writeBox } from "../../../sync/wire";
import type { Command } from "../../../ui/commands";
import type { EditorState } from "../state";
import type { ProposalReview } from "./review";
import { type Mark, type NameAnswer, prepareNames, requestNames } from "./server";

/** Beside the keys for proposals. Digits are for the species list, and with Shift for attributes. */
export const SUGGESTION_KEYS = ["Shift+Y", "Shift+U", "Shift+I"];
const RANKS = ["likeliest", "second likeliest", "third likeliest"];
/** As many as the server takes. It has stored the earlier ones by then. */
const MAX_RECENT = 30;

export class NameSuggestions {
  /** Whether this editor has room for suggestions at all. It never changes, so the picture never moves. */
  readonly isOffered: boolean;
  /** False while the person has a blind task on this video. */
  allowed = true;
  problem = "";
  private answered: { key: string; answer: NameAnswer } | null = null;
  /** The fish whose names have changed in this tab, oldest first. The server may not have these edits yet. */
  private readonly recent = new Map<string, Track>();
  /** The frame that each fish was first shown to the server on, which it then need not look at again. */
  private readonly frames = new Map<string, number>();
  private newestDot: string | null = null;
  private lastQuestion = "";
  private isAsking = false;

  constructor(
    private readonly editor: EditorState,
    private readonly review: ProposalReview,
    private readonly nameInHand: (taxon: number) => void,
  ) {
    this.isOffered = editor.editable && !editor.props.task?.blind;
    if (!this.isOffered) return;
    editor.store.onEdit((change) => this.noteNames(change));
    // A gesture is several changes, and only its end is worth asking about.
    const askSoon = () => queueMicrotask(() => void this.ask());
    editor.changed.subscribe(askSoon);
    editor.store.subscribe(askSoon);
    void this.prepare();
  }

  /** The key of the fish or proposal that suggestions are for. */
  get subject(): string | null {
    return this.review.current?.lineage ?? this.fish?.key ?? null;
  }

  /** The selected fish, or else the dot just made, for as long as it is in view. */
  get fish(): Track | null {
    const { track, store, frame } = this.editor;
    if (track || this.review.current || this.newestDot === null) return track;
    const dot = store.track(this.newestDot);
    return dot && stateAt(dot, frame) ? dot : null;
  }

  /** Null until the server has answered about this very fish, so that no key gives it another's name. */
  get answer(): NameAnswer | null {
    return this.answered?.key === this.subject ? this.answered.answer : null;
  }

  /** A new dot is left unselected, but is still the fish that the person is looking at. */
  followDot(key: string): void {
    this.newestDot = key;
    this.editor.changed.emit();
  }

  get commands(): Command[] {
    if (!this.isOffered) return [];
    return SUGGESTION_KEYS.map((key, rank) => {
      const taxon = () => this.answer?.names[rank]?.taxon;
      return {
        ...{
          id: `suggestion-${rank}`,
          label: `Name it as the ${RANKS[rank]}`,
          group: "Species",
          keys: [key],
        },
        enabled: () => taxon() !== undefined,
        active: () => taxon() !== undefined && taxon() === this.fish?.taxon,
        run: () => this.name(taxon()),
      };
    });
  }

  private name(taxon: number | undefined): void {
    const { editor, fish } = this;
    if (taxon === undefined) return;
    if (fish && editor.selected === null) editor.attempt(() => setSpecies(editor.store, fish.key, taxon));
    else this.nameInHand(taxon);
  }

  private async prepare(): Promise<void> {
    // If this fails, so will the first question, which then says why.
    const prepared = await prepareNames(this.editor.props.groundTruth).catch(() => null);
    this.allowed = prepared?.allowed ?? true;
    this.editor.changed.emit();
  }

  private noteNames({ tracks = [] }: ChangeSet): void {
    for (const { key, before, after } of tracks) {
      const track = after ?? before;
      if (!track || (before?.taxon ?? null) === (after?.taxon ?? null)) continue;
      this.recent.delete(key);
      this.recent.set(key, track);
    }
    for (const key of [...this.recent.keys()].slice(0, -MAX_RECENT)) this.recent.delete(key);
  }

  private markOf(track: Track, taxon: number | null): Mark[] {
    const { key, lineage } = track;
    const frame = this.frames.get(key) ?? this.editor.frame;
    const sighting = stateAt(track, frame) ?? nearestSighting(track, frame);
    if (!sighting) return [];
    this.frames.set(key, sighting.frame);
    return [{ key, lineage, taxon, frame: sighting.frame, box: writeBox(sighting.box) }];
  }

  private get markInHand(): Mark | null {
    const { fish } = this;
    const proposal = this.review.current;
    if (!proposal) return (fish && this.markOf(fish, null)[0]) ?? null;
    const { lineage, samples } = proposal;
    const { frame, box } = samples[samples.length >> 1] as Keyframe;
    this.frames.set(lineage, frame);
    return { key: lineage, lineage, taxon: null, frame, box: writeBox(box) };
  }

  /** One question at a time. What has changed meanwhile is asked when the answer comes. */
  private async ask(): Promise<void> {
    const { editor } = this;
    if (this.isAsking) return;
    const fish = this.markInHand;
    // Its own name is left out, so that naming a fish does not reorder its suggestions under the fingers.
    const recent = [...this.recent.values()]
      .filter(({ key }) => key !== fish?.key)
      .flatMap((was) => {
        const now = editor.store.track(was.key);
        return this.markOf(now ?? was, now?.taxon ?? null);
      });
    const question = JSON.stringify([fish, recent]);
    if (question === this.lastQuestion) return;
    this.lastQuestion = question;
    if (!fish && !recent.length) return;
    this.isAsking = true;
    if (this.answered?.key !== fish?.key) this.answered = null;
    this.problem = "";
    try {
      const answer = await requestNames(editor.props.groundTruth, fish, recent);
      this.answered = fish && { key: fish.key, answer };
      this.allowed = answer.allowed;
    } catch (error) {
      this.answered = null;
      this.problem = reasonOf(error);
    }
    this.isAsking = false;
    editor.changed.emit();
  }
}
