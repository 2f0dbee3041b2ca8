import { Emitter } from "../ui/emitter";

export const WINDOW_FRAMES = 100;
const KEPT_WINDOWS = 12;
const RETRY_MS = 2000;

/** Objects by frame, fetched a window at a time and one window ahead of playback. */
export class FrameCache<T extends { frame: number }> {
  failed = false;
  /** In order of last use. Null while a window is on its way. */
  private readonly windows = new Map<number, Map<number, T[]> | null>();

  constructor(
    private readonly load: (start: number, stop: number) => Promise<T[]>,
    private readonly frameCount: number,
    private readonly changed = new Emitter(),
  ) {}

  /** The frame's objects, or undefined until they arrive. */
  at(frame: number): readonly T[] | undefined {
    const index = Math.floor(frame / WINDOW_FRAMES);
    const frames = this.use(index);
    if (frames && (index + 1) * WINDOW_FRAMES < this.frameCount) this.use(index + 1);
    return frames ? (frames.get(frame) ?? []) : undefined;
  }

  private use(index: number): Map<number, T[]> | null {
    const known = this.windows.get(index);
    this.windows.delete(index);
    this.windows.set(index, known ?? null);
    if (known === undefined) void this.fetch(index);
    for (const old of [...this.windows.keys()].slice(0, -KEPT_WINDOWS)) this.windows.delete(old);
    return known ?? null;
  }

  private async fetch(index: number): Promise<void> {
    try {
      const frames = new Map<number, T[]>();
      for (const object of await this.load(index * WINDOW_FRAMES, (index + 1) * WINDOW_FRAMES)) {
        frames.set(object.frame, [...(frames.get(object.frame) ?? []), object]);
      }
      this.windows.set(index, frames);
      this.failed = false;
    } catch {
      this.failed = true;
      setTimeout(() => {
        this.windows.delete(index);
        this.changed.emit();
      }, RETRY_MS);
    }
    this.changed.emit();
  }
}
