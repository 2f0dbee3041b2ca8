import { colourAt } from "../../canvas/colours";
import type { Shape } from "../../geometry";
import {
  EditError,
  type MergeAnswers,
  type MergeQuestions,
  markWatched,
  mergeTracks,
  nearestSighting,
  newTrack,
  type Store,
  setKeyframe,
  setSpecies,
  stateAt,
  type Track,
} from "../../model";
import { type FrameWindow, type Player, Viewport } from "../../player";
import { Species } from "../../species/species";
import type { Session } from "../../sync";
import { Emitter } from "../../ui/emitter";
import { Preference } from "../../ui/preference";
import { Outlining } from "./assist/outlining";
import { Review } from "./assist/review";
import { Tracker } from "./assist/tracker";
import { Marker } from "./events/marker";
import { Overlays } from "./overlays";
import type { EditorProps } from "./props";
import { Toolbox } from "./toolbox";

export interface PendingMerge extends MergeQuestions {
  key: string;
  otherKey: string;
}

const MESSAGE_MS = 7000;

/** What the editor's parts share: the ground truth, the player, and what the person is in the middle of. */
export class Editor {
  readonly changed = new Emitter();
  readonly store: Store;
  readonly viewport: Viewport;
  readonly species: Species;
  readonly tools: Toolbox;
  readonly outlining: Outlining;
  readonly tracker: Tracker;
  readonly review: Review;
  readonly overlays = new Overlays(this);
  readonly marker = new Marker(this);
  readonly welcomed: Preference<boolean>;
  /** While following, how many frames to jump after each shape. */
  readonly stride: Preference<number>;
  /**
   * "correct": shapes drawn are keyframes of the selected fish. "follow": the same, and the video then jumps ahead.
   * "merge": the next fish picked joins it.
   */
  mode: "edit" | "correct" | "follow" | "merge" = "edit";
  dialog: "keys" | "species" | "submit" | null = null;
  pendingMerge: PendingMerge | null = null;
  /** The species that new fish get. */
  nextTaxon: number | null = null;
  /** The stretch chosen on the timeline. */
  range: FrameWindow | null = null;
  trails = false;
  hidden = false;
  message = "";
  private key: string | null = null;
  private messageTimer = 0;

  constructor(
    readonly props: EditorProps,
    readonly session: Session,
    readonly player: Player,
  ) {
    this.store = session.store;
    this.viewport = new Viewport(props.video);
    this.species = new Species(props.taxa, props.userId);
    this.outlining = new Outlining(this);
    this.tracker = new Tracker(this);
    this.review = new Review(this);
    this.tools = new Toolbox(this);
    this.welcomed = new Preference(`editor welcomed ${props.userId}`, false);
    this.stride = new Preference(`editor stride ${props.userId}`, 10);
    // The selected fish can vanish by undo, or in another tab.
    this.store.subscribe(() => this.key !== null && !this.track && this.select(null));
  }

  get frame(): number {
    return this.player.frame;
  }

  get editable(): boolean {
    return !this.store.readOnly;
  }

  get selected(): string | null {
    return this.key;
  }

  get track(): Track | null {
    return this.key === null ? null : this.store.track(this.key);
  }

  nameOf(key: string): string {
    return `Fish ${this.store.numberOf(key)}`;
  }

  colourOf(key: string): string {
    return colourAt(this.store.numberOf(key) - 1);
  }

  set(change: Partial<Editor>): void {
    Object.assign(this, change);
    this.changed.emit();
  }

  say(message: string): void {
    clearTimeout(this.messageTimer);
    this.messageTimer = window.setTimeout(() => this.set({ message: "" }), MESSAGE_MS);
    this.set({ message });
  }

  /** Run an edit. If it cannot be made, say why. */
  attempt(edit: () => void): void {
    try {
      edit();
    } catch (error) {
      if (!(error instanceof EditError)) throw error;
      this.say(error.message);
    }
    this.changed.emit();
  }

  /** Pick a fish, wherever it was clicked. While merging, it is the one to merge with. */
  select(key: string | null): void {
    if (key === this.key) return;
    if (this.mode === "merge" && this.key !== null && key !== null) this.merge(this.key, key);
    else {
      this.key = key;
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
      const questions = mergeTracks(this.store, key, otherKey, answers);
      if (questions) this.pendingMerge = { ...questions, key, otherKey };
      else this.say(`${this.nameOf(otherKey)} is now part of ${this.nameOf(key).toLowerCase()}.`);
    });
  }

  /** Name the selected fish, or accept the proposal in hand under that name. With neither, name the fish drawn from now on. */
  name(taxon: number | null): void {
    const { key } = this;
    if (this.review.current) this.attempt(() => this.review.accept(taxon));
    else if (key === null) this.set({ nextTaxon: taxon });
    else this.attempt(() => setSpecies(this.store, key, taxon));
  }

  /** Take a finished shape. It belongs to the frame on show. */
  place(shape: Shape): void {
    const { store, frame, key } = this;
    if (this.mode !== "edit" && key !== null) {
      setKeyframe(store, key, frame, shape);
      this.viewport.keepInView(shape.box);
      if (this.mode === "follow") this.player.step(this.stride.value);
    } else {
      this.select(newTrack(store, frame, shape, this.nextTaxon));
      if (this.tools.name !== "outline") this.tools.use("select");
    }
    markWatched(store, frame, frame + 1);
  }
}
