import type { Schemas } from "../../api/client";
import type { Attribute } from "../../attributes/attributes";
import { colourAt } from "../../canvas/colours";
import type { Shape } from "../../geometry";
import { type Coverage, EditError, type MergeQuestions, type Store, type Track } from "../../model";
import type { FrameWindow, Player, VideoInfo, Viewport } from "../../player";
import { Species, type Taxon } from "../../species/species";
import type { Session } from "../../sync";
import { Emitter } from "../../ui/emitter";

/** Someone else's ground truth that may be laid over this one. */
export interface SharedGroundTruth {
  id: number;
  label: string;
}

/** A stretch that was handed out. */
export interface Task extends FrameWindow {
  /** Whether it is done without the detector's proposals. */
  blind: boolean;
  nextUrl: string;
  skipUrl: string;
}

export interface ChapterInfo {
  video: VideoInfo;
  seconds: number;
  periods: Schemas["VideoPeriods"];
  /** The author's work on it, if they have started any. */
  groundTruth: number | null;
  /** Frames that a submission leaves out. */
  ceded: Coverage;
}

export interface EditorProps {
  groundTruth: number;
  /** The address of its page. */
  url: string;
  /** Whose work it is. */
  label: string;
  video: VideoInfo;
  /** The video's name, with its deployment and camera. */
  title: string;
  taxa: Taxon[];
  attributes: Attribute[];
  others: SharedGroundTruth[];
  task: Task | null;
  /** The files of its recording in order, this one among them. */
  chapters: ChapterInfo[];
  /** The deployment's periods, as they were when the page opened. */
  periods: Schemas["VideoPeriods"];
  /** Whether this person may change them. */
  setsPeriods: boolean;
  backUrl: string;
  signInUrl: string;
  userId: number;
}

/**
 * "correct": shapes drawn are keyframes of the selected fish. "follow": the same, and the video then jumps ahead.
 * "merge": the next fish picked joins it.
 */
export type EditorMode = "edit" | "correct" | "follow" | "merge";

export interface PendingMerge extends MergeQuestions {
  key: string;
  otherKey: string;
}

const MESSAGE_MS = 7000;

/**
 * What the editor's parts share: the ground truth, the player, and what the person is in the middle of.
 * The parts know only this, and `Editor` puts them together.
 */
export abstract class EditorState {
  readonly changed = new Emitter();
  readonly store: Store;
  readonly viewport: Viewport;
  readonly species: Species;
  mode: EditorMode = "edit";
  dialog: "keys" | "species" | "submit" | null = null;
  pendingMerge: PendingMerge | null = null;
  /** The species that new fish get. */
  nextTaxon: number | null = null;
  /** The stretch chosen on the timeline. */
  range: FrameWindow | null = null;
  trails = false;
  hidden = false;
  message = "";
  protected key: string | null = null;
  private messageTimer = 0;

  constructor(
    readonly props: EditorProps,
    readonly session: Session,
    readonly player: Player,
  ) {
    this.store = session.store;
    this.store.framesAreLinked = player.linked;
    session.framesKeepNumbers = player.pictures !== null;
    this.viewport = player.viewport;
    this.species = new Species(props.taxa, props.userId);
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

  set(change: Partial<EditorState>): void {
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

  abstract select(key: string | null): void;

  abstract place(shape: Shape): void;
}
