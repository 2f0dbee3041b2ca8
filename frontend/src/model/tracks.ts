import { type FrameObject, firstFrame, lastFrame, objectAt, type Track } from "./track";

const BUCKET_FRAMES = 128;

/** Tracks by key, indexed by time so that a frame costs what is on it and not what is in the video. */
export class Tracks {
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
