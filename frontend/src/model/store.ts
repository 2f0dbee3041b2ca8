import {
  type ChangeSet,
  EditError,
  History,
  type MarkedEvent,
  reverseStep,
  type Scope,
  type UndoStep,
} from "./changes";
import { type Coverage, subtract, union } from "./coverage";
import { type FrameObject, firstFrame, lastFrame, objectAt, type Track } from "./track";

const BUCKET_FRAMES = 128;

/** Tracks by key, indexed by time so that a frame costs what is on it and not what is in the video. */
export class TrackIndex {
  private readonly byKey = new Map<string, Track>();
  private readonly buckets: Set<string>[] = [];
  private readonly numbers = new Map<string, number>();
  private sorted: Track[] | null = null;
  /** The highest number that any fish has had. */
  lastNumber = 0;

  get(key: string): Track | null {
    return this.byKey.get(key) ?? null;
  }

  /** Counts from 1, and outlives a deletion. 0 for a track never seen. */
  number(key: string): number {
    return this.numbers.get(key) ?? 0;
  }

  setNumber(key: string, number: number): void {
    this.numbers.set(key, number);
    this.lastNumber = Math.max(this.lastNumber, number);
    this.sorted = null;
  }

  all(): readonly Track[] {
    this.sorted ??= [...this.byKey.values()].sort((a, b) => this.number(a.key) - this.number(b.key));
    return this.sorted;
  }

  put(key: string, track: Track | null): void {
    const old = this.get(key);
    if (old) for (const bucket of this.bucketsOf(firstFrame(old), lastFrame(old))) bucket.delete(key);
    this.sorted = null;
    if (!track) {
      this.byKey.delete(key);
      return;
    }
    this.byKey.set(key, track);
    if (!this.numbers.has(key)) this.setNumber(key, this.lastNumber + 1);
    for (const bucket of this.bucketsOf(firstFrame(track), lastFrame(track))) bucket.add(key);
  }

  within(start: number, stop: number): Track[] {
    const keys = new Set(this.bucketsOf(start, stop - 1).flatMap((bucket) => [...bucket]));
    return [...keys]
      .map((key) => this.byKey.get(key) as Track)
      .filter((track) => firstFrame(track) < stop && lastFrame(track) >= start)
      .sort((a, b) => this.number(a.key) - this.number(b.key));
  }

  objectsAt(frame: number): FrameObject[] {
    return this.within(frame, frame + 1).flatMap((track) => objectAt(track, frame) ?? []);
  }

  private bucketsOf(first: number, last: number): Set<string>[] {
    const end = Math.floor(last / BUCKET_FRAMES) + 1;
    while (this.buckets.length < end) this.buckets.push(new Set());
    return this.buckets.slice(Math.max(0, Math.floor(first / BUCKET_FRAMES)), Math.max(0, end));
  }
}

/** A track as the server has it. */
export interface SavedTrack extends Track {
  readonly number?: number;
  /** Whether this page was the last to change it. */
  readonly editedHere?: boolean;
}

/** What was done elsewhere. It may repeat what the store has. */
export interface News {
  tracks: readonly SavedTrack[];
  deleted: readonly string[];
  coverage: Coverage;
  scope: Scope;
  lastNumber?: number;
}

/** Whether two values of JSON are equal, whatever the order of their keys. */
function isAlike(a: unknown, b: unknown): boolean {
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return (a ?? null) === (b ?? null);
  const [one, other] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  return [...new Set([...Object.keys(a), ...Object.keys(b)])].every((key) => isAlike(one[key], other[key]));
}

export interface StoreOptions {
  lastNumber?: number;
  frameCount: number;
  readOnly?: boolean;
  coverage?: Coverage;
  scope?: Scope;
}

/** One ground truth in memory. The functions of operations.ts and split-merge.ts edit it. */
export class Store {
  readonly frameCount: number;
  readonly readOnly: boolean;
  /** The frames that the author looked at. */
  coverage: Coverage;
  scope: Scope;
  /** The same array until one changes. */
  events: readonly MarkedEvent[] = [];
  /** The lineages of the proposals that the author turned down. The same set until one changes. */
  rejected: ReadonlySet<string> = new Set();
  /** False in an image set, where a fish is on one picture, and marking it labels that picture. */
  framesAreLinked = true;
  /** Rises whenever anything changes. */
  version = 0;

  private readonly index = new TrackIndex();
  private readonly editedHere = new Set<string>();
  private readonly history = new History();
  private readonly watchers = new Set<() => void>();
  private readonly savers = new Set<(change: ChangeSet) => void>();
  private readonly followers = new Set<(step: UndoStep) => void>();
  private gesture: ChangeSet[] | null = null;

  constructor({
    frameCount,
    lastNumber = 0,
    readOnly = false,
    coverage = [],
    scope = { kind: "all", taxa: [], marking: "unstated" },
  }: StoreOptions) {
    this.frameCount = frameCount;
    this.index.lastNumber = lastNumber;
    this.readOnly = readOnly;
    this.coverage = coverage;
    this.scope = scope;
  }

  track(key: string): Track | null {
    return this.index.get(key);
  }

  /** Every track, in the order of their numbers. The same array until one changes. */
  tracks(): readonly Track[] {
    return this.index.all();
  }

  /** The tracks with any part between `start` and `stop`. */
  tracksWithin(start: number, stop: number): Track[] {
    return this.index.within(start, stop);
  }

  objectsAt(frame: number): FrameObject[] {
    return this.index.objectsAt(frame);
  }

  /** A short number to call a fish by. It is stored, and changes only if two tabs give out the same one. */
  numberOf(key: string): number {
    return this.index.number(key);
  }

  wasEditedHere(key: string): boolean {
    return this.editedHere.has(key);
  }

  /** Call `watcher` after every change, from here or elsewhere. Returns a function that stops it. */
  subscribe(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** Call `saver` with every finished change made here, undo and redo included. */
  onEdit(saver: (change: ChangeSet) => void): () => void {
    this.savers.add(saver);
    return () => this.savers.delete(saver);
  }

  /** Call `follower` with every new step once it is made, but not on undo or redo. */
  onStep(follower: (step: UndoStep) => void): () => void {
    this.followers.add(follower);
    return () => this.followers.delete(follower);
  }

  /** Make a change. With no label it is saved, but is no step to undo. */
  commit(label: string | null, change: ChangeSet): void {
    if (this.readOnly) throw new EditError("This ground truth is someone else's. Fork it to edit a copy.");
    if (label !== null && this.gesture) {
      this.apply([change]);
      this.gesture.push(change);
      return;
    }
    if (label === null) this.perform([change]);
    else {
      this.apply([change]);
      this.record({ label, changes: [change] });
      this.announce();
    }
  }

  /** Make all the edits in `edit` one step. If it throws, none is made. */
  transact<T>(label: string, edit: () => T): T {
    if (this.gesture) return edit();
    const changes: ChangeSet[] = [];
    this.gesture = changes;
    try {
      const result = edit();
      if (changes.length) this.record({ label, changes });
      return result;
    } catch (error) {
      this.apply(reverseStep({ label, changes }).changes);
      throw error;
    } finally {
      this.gesture = null;
      this.announce();
    }
  }

  /** Whether a step still stands: not undone, and not overtaken by another tab. */
  stands(step: UndoStep): boolean {
    return this.history.done.includes(step);
  }

  /** Make a late result part of the standing step that asked for it. That step changed this track once. */
  amend(step: UndoStep, key: string, edit: (track: Track) => Track): void {
    const before = this.track(key);
    if (!before || !this.stands(step)) return;
    const after = edit(before);
    if (after === before) return;
    this.history.amend(step, key, (track) => (track === before ? after : edit(track)));
    this.perform([{ tracks: [{ key, before, after }] }]);
  }

  get lastStep(): UndoStep | null {
    return this.history.done.at(-1) ?? null;
  }

  /** What undo would take back, or null. */
  get undoLabel(): string | null {
    return this.lastStep?.label ?? null;
  }

  get redoLabel(): string | null {
    return this.history.undone.at(-1)?.label ?? null;
  }

  /** Returns what it did, so that the screen can show where. */
  undo(): UndoStep | null {
    return this.rewind(this.history.done, this.history.undone);
  }

  redo(): UndoStep | null {
    return this.rewind(this.history.undone, this.history.done);
  }

  /** Take in tracks as they load. One already seen is left alone, since it may have been edited or deleted. */
  load(tracks: readonly SavedTrack[]): void {
    for (const track of tracks) if (!this.index.number(track.key)) this.takeIn(track);
    this.announce();
  }

  /** Take in what was done elsewhere. Returns whether any fish has changed. */
  receive({ tracks, deleted, coverage, scope, lastNumber = 0 }: News): boolean {
    const standing = new Set(tracks.map(({ key }) => key));
    const gone = deleted.filter((key) => !standing.has(key) && this.track(key));
    for (const key of gone) this.index.put(key, null);
    const changed = [...gone, ...tracks.filter((track) => this.takeIn(track)).map(({ key }) => key)];
    this.history.forget(changed);
    this.index.lastNumber = Math.max(this.index.lastNumber, lastNumber);
    this.coverage = coverage;
    this.scope = scope;
    this.announce();
    return changed.length > 0;
  }

  /** Take in the events as the server has them. Returns whether any has changed. */
  receiveEvents(events: readonly MarkedEvent[]): boolean {
    const byKey = (list: readonly MarkedEvent[]) =>
      new Map(list.map((event) => [event.key, { ...event, conflictOf: event.conflictOf ?? "" }]));
    const [ours, theirs] = [byKey(this.events), byKey(events)];
    const changed = [...ours.keys(), ...theirs.keys()].filter(
      (key) => !isAlike(ours.get(key), theirs.get(key)),
    );
    if (!changed.length) return false;
    this.history.forget(changed);
    this.events = events;
    this.announce();
    return true;
  }

  receiveRejected(lineages: readonly string[]): void {
    if (lineages.length === this.rejected.size && lineages.every((each) => this.rejected.has(each))) return;
    this.rejected = new Set(lineages);
    this.announce();
  }

  /** A track that is as it was stays the same object, so that its steps can still be undone. */
  private takeIn({ number, editedHere, ...track }: SavedTrack): boolean {
    if (number) this.index.setNumber(track.key, number);
    this.editedHere[editedHere ? "add" : "delete"](track.key);
    if (isAlike(this.track(track.key), track)) return false;
    this.index.put(track.key, track);
    return true;
  }

  private record(step: UndoStep): void {
    this.history.record(step);
    this.save(step.changes);
    for (const follower of this.followers) follower(step);
  }

  private rewind(from: UndoStep[], to: UndoStep[]): UndoStep | null {
    const step = from.pop();
    if (!step) return null;
    const reversed = reverseStep(step);
    to.push(reversed);
    this.perform(reversed.changes);
    return reversed;
  }

  private perform(changes: readonly ChangeSet[]): void {
    this.apply(changes);
    this.save(changes);
    this.announce();
  }

  private apply(changes: readonly ChangeSet[]): void {
    for (const { tracks = [], events = [], coverage, watched, scope, verdict } of changes) {
      for (const { key, after } of tracks) {
        this.index.put(key, after);
        this.editedHere.add(key);
      }
      for (const { key, after } of events)
        this.events = [...this.events.filter((event) => event.key !== key), ...(after ? [after] : [])];
      if (coverage) this.coverage = union(subtract(this.coverage, coverage.remove), coverage.add);
      if (watched) this.coverage = union(this.coverage, watched);
      if (scope) this.scope = scope.after;
      if (verdict) {
        const others = [...this.rejected].filter((lineage) => lineage !== verdict.lineage);
        this.rejected = new Set(verdict.rejected ? [...others, verdict.lineage] : others);
      }
    }
  }

  private save(changes: readonly ChangeSet[]): void {
    for (const change of changes) for (const saver of this.savers) saver(change);
  }

  private announce(): void {
    this.version++;
    for (const watcher of this.watchers) watcher();
  }
}
