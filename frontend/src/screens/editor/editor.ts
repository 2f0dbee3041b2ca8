import type { Shape } from "../../geometry";
import {
  type MergeAnswers,
  markWatched,
  mergeTracks,
  nearestSighting,
  newTrack,
  requireTrack,
  setKeyframe,
  setSpecies,
  stateAt,
  type Track,
} from "../../model";
import type { Player } from "../../player";
import type { Session } from "../../sync";
import type { Command } from "../../ui/commands";
import { Preference } from "../../ui/preference";
import { NameSuggestions } from "./assist/names";
import { OutlineAssistant } from "./assist/outline";
import { ProposalReview } from "./assist/review";
import { Tracker } from "./assist/tracker";
import { FishDescribing } from "./describing";
import { EventMarker } from "./events/marker";
import { PictureLabelling } from "./labelling";
import { Overlays } from "./overlays";
import { Periods } from "./periods";
import { type EditorProps, EditorState } from "./state";
import { Toolbox } from "./toolbox";

/** The editor: its state, its parts, and the actions that involve several of them. */
export class Editor extends EditorState {
  readonly tools: Toolbox;
  readonly outlining: OutlineAssistant;
  readonly tracker: Tracker;
  readonly review: ProposalReview;
  readonly suggestions: NameSuggestions;
  readonly labelling = new PictureLabelling(this, () => this.tools.cancel());
  readonly describing = new FishDescribing(this);
  readonly overlays = new Overlays(this);
  readonly marker = new EventMarker(this);
  readonly periods = new Periods(this);
  readonly welcomed: Preference<boolean>;
  /** While following, how many frames to jump after each shape. */
  readonly stride: Preference<number>;
  /** The selected fish's species before it was last renamed, so that other dots can follow it. */
  renamed: { key: string; was: number | null } | null = null;
  /** The species that have been marked, in the order of their first marks. */
  speciesMet = new Set<number>();

  constructor(props: EditorProps, session: Session, player: Player) {
    super(props, session, player);
    this.outlining = new OutlineAssistant(this, (step, key, frame) => this.tracker.refit(step, key, frame));
    this.tracker = new Tracker(this);
    this.review = new ProposalReview(this, this.describing, () => this.tools.use("select"));
    this.tools = new Toolbox(this, this.outlining.tool, this.tracker, this.review);
    this.suggestions = new NameSuggestions(this, this.review, (taxon) => this.name(taxon));
    this.welcomed = new Preference(
      `editor welcomed ${player.linked ? "" : "to a set "}${props.userId}`,
      false,
    );
    this.stride = new Preference(`editor stride ${props.userId}`, 10);
    // The selected fish can vanish by undo, or in another tab.
    this.store.subscribe(() => this.key !== null && !this.track && this.select(null));
  }

  /** Pick a fish, wherever it was clicked. While merging, it is the one to merge with. */
  select(key: string | null): void {
    if (key === this.key) return;
    if (this.mode === "merge" && this.key !== null && key !== null) this.merge(this.key, key);
    else {
      this.key = key;
      this.renamed = null;
      if (key !== null) this.review.pick(null);
      if (key === null && this.mode !== "edit") this.tools.use("select");
    }
    this.changed.emit();
  }

  /** Select a fish, and go to its first frame unless it is in view. */
  reveal(track: Track): void {
    this.select(track.key);
    const sighting = stateAt(track, this.frame) ?? nearestSighting(track, 0);
    if (!sighting) return;
    this.player.goTo(sighting.frame);
    this.viewport.keepInView(sighting.box);
  }

  merge(key: string, otherKey: string, answers?: MergeAnswers): void {
    this.set({ mode: "edit", pendingMerge: null });
    this.attempt(() => {
      const clashes = this.describing.describeClashes(
        requireTrack(this.store, key),
        requireTrack(this.store, otherKey),
      );
      const questions = mergeTracks(this.store, key, otherKey, answers);
      if (questions) this.pendingMerge = { ...questions, key, otherKey };
      else this.say(`${this.nameOf(otherKey)} is now part of ${this.nameOf(key).toLowerCase()}.${clashes}`);
    });
  }

  /** Name the selected fish, or accept the proposal in hand under that name. With neither, name the fish drawn from now on. */
  name(taxon: number | null): void {
    const { key } = this;
    if (this.review.current) this.attempt(() => this.review.accept(taxon));
    else if (key === null) this.set({ nextTaxon: taxon });
    else {
      this.renamed ??= { key, was: this.track?.taxon ?? null };
      this.attempt(() => setSpecies(this.store, key, taxon));
    }
  }

  /** Take a finished shape. It belongs to the frame on show. */
  place(shape: Shape): void {
    const { store, frame, key } = this;
    if (this.mode !== "edit" && key !== null) {
      setKeyframe(store, key, frame, shape);
      this.viewport.keepInView(shape.box);
      // A track ends with its chapter, so the jump does not leave it.
      if (this.mode === "follow") this.player.goTo(this.player.target + this.stride.value);
    } else {
      const fish = this.describing.describeNew(() => newTrack(store, frame, shape, this.nextTaxon));
      // A new dot is left unselected, so that a species key is for the dots that come next.
      this.select(this.tools.isCounting ? null : fish);
      if (this.tools.isCounting) this.suggestions.followDot(fish);
    }
    markWatched(store, frame, frame + 1);
  }
}

export interface PanelProps {
  editor: Editor;
  commands: Command[];
}
