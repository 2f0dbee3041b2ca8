import { reasonOf } from "../../api/client";
import { RequestOutbox } from "../../api/outbox";
import { randomKey } from "../../model";
import { Emitter } from "../../ui/emitter";
import type { Clicks, Measurement, MeasureServer, Write } from "./server";

/** A measurement as it is shown. It has no `stored` until the server has answered. */
export interface Entry {
  /** Empty if it is somebody else's, or imported. */
  key: string;
  clicks: Clicks;
  stored?: Measurement;
}

export interface Step {
  key: string;
  before: Clicks | null;
  after: Clicks | null;
}

/** A video's measurements, with those that the server has yet to hear of, and undo. */
export class Ledger {
  readonly changed = new Emitter();
  /** The server's version of this measurement has taken the place of this tab's. */
  readonly overtaken = new Emitter<[key: string]>();
  readonly outbox: RequestOutbox<Write>;
  isLoaded = false;
  problem = "";
  private stored: Measurement[] = [];
  /** By key, the revision that the next write builds on. */
  private readonly revisions = new Map<string, number>();
  private readonly done: Step[] = [];
  private readonly undone: Step[] = [];
  /** Counts the lists taken, so that one which was asked for earlier does not replace a later. */
  private lists = 0;

  constructor(
    private readonly server: MeasureServer,
    private readonly video: number,
    user: number,
  ) {
    this.outbox = new RequestOutbox<Write>(
      `measurements ${user}`,
      async (write) => {
        const listed = await server.write(write);
        if (write.video === video) this.take(listed);
      },
      (a, b) => a.key === b.key && a.revision === b.revision,
    );
    for (const { key, revision } of this.outbox.waiting) this.revisions.set(key, revision + 1);
    this.outbox.changed.subscribe(() => this.changed.emit());
    this.outbox.answered.subscribe((write, taken) => taken || this.abandon(write));
  }

  get entries(): Entry[] {
    const waiting = this.outbox.waiting.filter(({ video }) => video === this.video);
    const unsent = new Map(waiting.map(({ key, clicks }) => [key, clicks]));
    const known = new Set(this.stored.map(({ key }) => key));
    const entry = (key: string, clicks?: Clicks | null): Entry[] => (clicks ? [{ key, clicks }] : []);
    return [
      ...this.stored.flatMap((stored) => {
        const { key, clicks } = stored;
        return unsent.has(key) ? entry(key, unsent.get(key)) : [{ key, clicks, stored }];
      }),
      ...[...unsent].flatMap(([key, clicks]) => (known.has(key) ? [] : entry(key, clicks))),
    ];
  }

  get canUndo(): boolean {
    return this.done.length > 0;
  }

  get canRedo(): boolean {
    return this.undone.length > 0;
  }

  find(key: string): Entry | undefined {
    return this.entries.find((entry) => entry.key === key);
  }

  load(): Promise<void> {
    return this.ask(() => this.server.list());
  }

  reject({ id, is_rejected }: Measurement): Promise<void> {
    return this.ask(() => this.server.reject(id, !is_rejected));
  }

  put(key: string, after: Clicks | null): void {
    this.done.push({ key, before: this.find(key)?.clicks ?? null, after });
    this.undone.length = 0;
    this.send(key, after);
  }

  undo(): Step | undefined {
    return this.replay(this.done, this.undone, "before");
  }

  redo(): Step | undefined {
    return this.replay(this.undone, this.done, "after");
  }

  /** Send a refused write again, over whatever the server has now. */
  async insist(write: Write): Promise<void> {
    await this.load(); // or it would build on an old revision, and be refused again
    if (!this.outbox.refused.some(({ key }) => key === write.key)) return; // a second click
    this.outbox.discard(write);
    const isThere = this.find(write.key) !== undefined;
    if (isThere || write.clicks) this.put(isThere ? write.key : randomKey(), write.clicks);
  }

  private replay(from: Step[], to: Step[], side: "before" | "after"): Step | undefined {
    const step = from.pop();
    if (!step) return undefined;
    to.push(step);
    this.send(step.key, step[side]);
    return step;
  }

  private send(key: string, clicks: Clicks | null): void {
    const revision = this.revisions.get(key) ?? 0;
    this.revisions.set(key, revision + 1);
    this.outbox.add({ video: this.video, key, revision, clicks });
  }

  /** Later writes of it built on the refused one, so the last of them takes its place on offer. */
  private abandon(write: Write): void {
    const later = this.outbox.waiting.filter(({ key }) => key === write.key);
    const refused = this.outbox.refused.findLast(({ key }) => key === write.key);
    const last = later.at(-1);
    if (refused && last) {
      for (const each of [refused, ...later]) this.outbox.discard(each);
      this.outbox.add({ ...refused, clicks: last.clicks });
    }
    this.revisions.delete(write.key);
    this.overtaken.emit(write.key);
    void this.load();
  }

  private async ask(request: () => Promise<Measurement[]>): Promise<void> {
    const before = this.lists;
    try {
      const listed = await request();
      if (this.lists === before) this.take(listed);
      else await this.load();
    } catch (error) {
      this.problem = reasonOf(error);
    }
    this.changed.emit();
  }

  private take(listed: Measurement[]): void {
    Object.assign(this, { stored: listed, isLoaded: true, problem: "", lists: this.lists + 1 });
    const waiting = new Set(this.outbox.waiting.map(({ key }) => key));
    for (const { key, revision } of listed) {
      if (!key || waiting.has(key) || revision <= (this.revisions.get(key) ?? 0)) continue;
      this.revisions.set(key, revision);
      this.overtaken.emit(key);
    }
  }
}
