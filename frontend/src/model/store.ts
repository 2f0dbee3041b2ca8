import { type ChangeSet, EditError, type MarkedEvent, type Scope } from "./changes";
import { type Coverage, subtract, union } from "./coverage";
import { History, reverse, type Step } from "./history";
import type { FrameObject, Track } from "./track";
import { Tracks } from "./tracks";

export interface StoreOptions {
  frameCount: number;
  readOnly?: boolean;
  coverage?: Coverage;
  scope?: Scope;
}

/** One ground truth in memory. The functions of operations.ts and joining.ts edit it. */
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
  /** Rises whenever anything changes. */
  version = 0;

  private readonly index = new Tracks();
  private readonly history = new History();
  private readonly watchers = new Set<() => void>();
  private readonly savers = new Set<(change: ChangeSet) => void>();
  private readonly followers = new Set<(step: Step) => void>();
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
  onStep(follower: (step: Step) => void): () => void {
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
      this.apply(reverse({ label, changes }).changes);
      throw error;
    } finally {
      this.gesture = null;
      this.announce();
    }
  }

  /** Whether a step still stands: not undone, and not overtaken by another tab. */
  stands(step: Step): boolean {
    return this.history.done.includes(step);
  }

  /** Make a late result part of the standing step that asked for it. That step changed this track once. */
  amend(step: Step, key: string, edit: (track: Track) => Track): void {
    const before = this.track(key);
    if (!before || !this.stands(step)) return;
    const after = edit(before);
    if (after === before) return;
    this.history.amend(step, key, (track) => (track === before ? after : edit(track)));
    this.perform([{ tracks: [{ key, before, after }] }]);
  }

  get lastStep(): Step | null {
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
  undo(): Step | null {
    return this.rewind(this.history.done, this.history.undone);
  }

  redo(): Step | null {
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

  private record(step: Step): void {
    this.history.record(step);
    this.save(step.changes);
    for (const follower of this.followers) follower(step);
  }

  private rewind(from: Step[], to: Step[]): Step | null {
    const step = from.pop();
    if (!step) return null;
    const reversed = reverse(step);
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
