import { Emitter } from "../../ui/emitter";

/** A whole level, decoded, would take hundreds of megabytes, which a phone does not have. */
const DECODED_AHEAD = 6;

/**
 * Plays still pictures at a steady rate and never skips one: a slow device plays slower instead.
 * Listeners hear of each new `picture`, within the animation frame that should draw it, and of the end.
 */
export class Reel extends Emitter {
  /** The place in the reel of the picture on screen. */
  index = 0;
  picture: ImageBitmap | null = null;
  ended = false;
  private readonly decoded = new Map<number, ImageBitmap | null>();
  private request = 0;
  private due = 0;
  private closed = false;

  constructor(
    readonly pictures: readonly Blob[],
    readonly rate: number,
  ) {
    super();
  }

  get length(): number {
    return this.pictures.length;
  }

  get playing(): boolean {
    return this.request !== 0;
  }

  get secondsLeft(): number {
    return this.ended ? 0 : (this.length - this.index) / this.rate;
  }

  /** Resolves when the first picture can be drawn. */
  async cue(index = 0): Promise<this> {
    await this.decodeAhead(index);
    this.show(index);
    return this;
  }

  play(): void {
    if (this.playing || this.ended) return;
    this.due = performance.now() + 1000 / this.rate;
    this.request = requestAnimationFrame(this.step);
  }

  pause(): void {
    cancelAnimationFrame(this.request);
    this.request = 0;
  }

  close(): void {
    this.pause();
    this.closed = true;
    this.picture = null;
    for (const picture of this.decoded.values()) picture?.close();
    this.decoded.clear();
  }

  private readonly step = (now: number): void => {
    this.request = requestAnimationFrame(this.step);
    if (now < this.due) return;
    const next = this.index + 1;
    if (next === this.length) {
      this.pause();
      this.ended = true;
      this.emit();
    } else if (this.decoded.get(next)) {
      // After a stall, carry on from here: catching up would flash pictures past too fast to shoot.
      const period = 1000 / this.rate;
      this.due = Math.max(this.due + period, now + period / 2);
      void this.decodeAhead(next);
      this.show(next);
    }
  };

  private show(index: number): void {
    this.decoded.get(index - 1)?.close();
    this.decoded.delete(index - 1);
    this.index = index;
    this.picture = this.decoded.get(index) ?? null;
    this.emit();
  }

  private async decodeAhead(from: number): Promise<void> {
    const decoding = this.pictures.slice(from, from + DECODED_AHEAD).map(async (blob, offset) => {
      if (this.decoded.has(from + offset)) return;
      this.decoded.set(from + offset, null);
      const picture = await createImageBitmap(blob);
      if (this.closed) picture.close();
      else this.decoded.set(from + offset, picture);
    });
    await Promise.all(decoding);
  }
}
