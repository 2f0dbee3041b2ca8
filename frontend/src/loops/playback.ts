/** Looping thumbnails: their pictures, and the one clock that they all run by. */

import type { Schemas } from "../api/client";
import { Emitter } from "../ui/emitter";

export type Loop = Schemas["Loop"];

const CELL_MS = 90;
/** The last frame stays for this many more ticks, so that a loop's end can be told from a jump. */
const REST_TICKS = 3;
/** A browser opens six connections, and an answer must not wait behind pictures. */
const LOADS_AT_ONCE = 3;
const KEPT_PICTURES = 72;

/** Fetches the pictures of loops, a few at a time and in the order asked. */
export class LoopPictures {
  private readonly pictures = new Map<string, Promise<HTMLImageElement>>();
  private readonly waiting: (() => void)[] = [];
  private loading = 0;

  get(url: string): Promise<HTMLImageElement> {
    const picture = this.pictures.get(url) ?? this.load(url);
    this.pictures.delete(url);
    this.pictures.set(url, picture);
    for (const old of [...this.pictures.keys()].slice(0, -KEPT_PICTURES)) this.pictures.delete(old);
    return picture;
  }

  preload(urls: readonly string[]): void {
    for (const url of urls) this.get(url).catch(() => {}); // its tile tries again, and says so
  }

  private async load(url: string): Promise<HTMLImageElement> {
    if (this.loading < LOADS_AT_ONCE) this.loading++;
    else await new Promise<void>((start) => this.waiting.push(start));
    try {
      return await new Promise((resolve, reject) => {
        const image = new Image();
        Object.assign(image, { onload: () => resolve(image), onerror: reject, src: url });
      });
    } catch (error) {
      this.pictures.delete(url);
      throw error;
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.loading--;
    }
  }
}

/** Which of its frames each loop shows. One loop at a time can be held on a frame. */
export class Playback extends Emitter {
  readonly pictures = new LoopPictures();
  paused = matchMedia("(prefers-reduced-motion: reduce)").matches;
  held: { loop: Loop; cell: number } | null = null;
  private ticks = 0;

  constructor() {
    super();
    setInterval(() => {
      if (this.paused || document.hidden) return;
      this.ticks++;
      this.emit();
    }, CELL_MS);
  }

  cellOf(loop: Loop): number {
    const { length } = loop.frames;
    if (this.held?.loop === loop) return this.held.cell;
    return this.paused ? length >> 1 : Math.min(this.ticks % (length + REST_TICKS), length - 1);
  }

  hold(loop: Loop, cell = this.cellOf(loop)): void {
    this.held = { loop, cell: Math.max(0, Math.min(loop.frames.length - 1, cell)) };
    this.emit();
  }

  release(): void {
    this.held = null;
    this.emit();
  }

  togglePause(): void {
    this.paused = !this.paused;
    this.release();
  }
}
