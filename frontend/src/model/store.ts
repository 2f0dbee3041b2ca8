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

  get(key: string): Track | null {
    return this.byKey.get(key) ?? null;
  }

  /** Counts from 1 in order of arrival, and outlives a deletion. 0 for a track never seen. */
  number(key: string): number {
    return this.numbers.get(key) ?? 0;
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
    if (!this.numbers.has(key)) this.numbers.set(key, this.numbers.size + 1);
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

export interface StoreOptions {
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
  /** The lineages of the proposals that the author turned down. */
  readonly rejected = new Set<string>();
  /** False in an image set, where a fish is on one picture, and marking it labels that picture. */
  framesAreLinked = true;
  /** Rises whenever anything changes. */
  version = 0;

  private readonly index = new TrackIndex();
  private readonly history = new History();
  private readonly watchers = new Set<() => void>();
  private readonly savers = new Set<(change: ChangeSet) => void>();
  private readonly followers = new Set<(step: UndoStep) => void>();
  private gesture: ChangeSet[] | null = null;

  constructor({
    frameCount,
    readOnly = false,
    coverage = [],
    scope = { kind: "all", taxa: [], marking: "unstated" },
  }: StoreOptions) {
    this.frameCount = frameCount;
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

  /** A short number to call a fish by. It holds while the page is open. */
  numberOf(key: string): number {
    return this.index.number(key);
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
  load(tracks: readonly Track[]): void {
    for (const track of tracks) if (!this.index.number(track.key)) this.index.put(track.key, track);
    this.announce();
  }

  /** Take in what was done elsewhere. */
  receive(news: {
    tracks: readonly Track[];
    deleted: readonly string[];
    coverage: Coverage;
    scope: Scope;
  }): void {
    for (const key of news.deleted) this.index.put(key, null);
    for (const track of news.tracks) this.index.put(track.key, track);
    this.history.forget([...news.deleted, ...news.tracks.map(({ key }) => key)]);
    this.coverage = news.coverage;
    this.scope = news.scope;
    this.announce();
  }

  /** Take in the events as the server has them. */
  receiveEvents(events: readonly MarkedEvent[]): void {
    const written = (list: readonly MarkedEvent[]) =>
      new Map(
        list.map(({ key, start, stop, label, fish }) => [key, JSON.stringify([start, stop, label, fish])]),
      );
    const [ours, theirs] = [written(this.events), written(events)];
    const changed = [...ours.keys(), ...theirs.keys()].filter((key) => ours.get(key) !== theirs.get(key));
    if (!changed.length) return;
    this.history.forget(changed);
    this.events = events;
    this.announce();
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
    for (const { tracks = [], events = [], coverage, scope, verdict } of changes) {
      for (const { key, after } of tracks) this.index.put(key, after);
      for (const { key, after } of events)
        this.events = [...this.events.filter((event) => event.key !== key), ...(after ? [after] : [])];
      if (coverage) this.coverage = union(subtract(this.coverage, coverage.remove), coverage.add);
      if (scope) this.scope = scope.after;
      if (verdict) this.rejected[verdict.rejected ? "add" : "delete"](verdict.lineage);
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
