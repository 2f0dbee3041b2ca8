/** Frames from still pictures. Those ahead of the playhead are fetched and decoded before they are wanted. */
import { ApiError, unwrap } from "../api/client";
import { scaledSize } from "./picture";
import type { FrameSource, Playhead } from "./source";
import { type FrameSize, frameUrl, type VideoInfo } from "./video";

const [AHEAD, BEHIND] = [4, 2];
const MOST_EARLY_REQUESTS = 2;
/** A larger picture is held as a copy of this size, and the stage asks for the rest on zooming in. */
const LONGEST_SIDE = 2560;
/** Pictures a second. Faster play skips some. */
const MOST_PLAYED = 30;
const RETRY_MS = 2000;

interface Still {
  bitmap: ImageBitmap;
  /** Of the upright original. */
  size: FrameSize;
  detail: number;
}

/** A frame at full size. The browser turns it upright by its EXIF orientation. */
export async function fetchFrame(video: VideoInfo, frame: number, signal: AbortSignal): Promise<ImageBitmap> {
  const response = await fetch(frameUrl(video, frame), { signal });
  const error = response.ok ? undefined : await response.json().catch(() => undefined);
  await unwrap(Promise.resolve({ response, error }));
  return createImageBitmap(await response.blob());
}

async function shrinkToHold(whole: ImageBitmap): Promise<Still> {
  const size = { width: whole.width, height: whole.height };
  const detail = Math.min(1, LONGEST_SIDE / Math.max(size.width, size.height));
  if (detail === 1) return { bitmap: whole, size, detail };
  const copy = Object.assign(document.createElement("canvas"), scaledSize(size, detail));
  copy.getContext("2d")?.drawImage(whole, 0, 0, copy.width, copy.height);
  whole.close();
  const bitmap = await createImageBitmap(copy);
  copy.width = 0; // Safari is slow to free a canvas, and limits their total size
  return { bitmap, size, detail };
}

export class StillsSource implements FrameSource {
  private readonly held = new Map<number, Still>();
  private readonly requested = new Set<number>();
  /** Why a frame did not come. It is asked for again only as the target. */
  private readonly failed = new Map<number, string>();
  private seeking: number | null = null;
  private direction = 1;
  /** When play shows its next picture, by `performance.now`. */
  private due = 0;
  private timer = 0;
  private readonly lifetime = new AbortController();

  constructor(private readonly player: Playhead) {
    this.goToTarget();
  }

  get isSeeking(): boolean {
    return this.seeking !== null;
  }

  goToTarget(): void {
    const { target, frame } = this.player;
    this.direction = Math.abs(target - frame) === 1 ? target - frame : 1;
    this.failed.delete(target);
    this.update();
  }

  play(): void {
    this.due = performance.now() + this.pace.interval;
    this.failed.clear();
    this.goToTarget();
  }

  pause(): void {
    clearTimeout(this.timer);
  }

  changeSpeed(): void {
    if (this.player.playing) this.play();
  }

  close(): void {
    this.lifetime.abort();
    clearTimeout(this.timer);
    this.keepOnly([]);
  }

  /** How many frames play moves on at a time, and after how many milliseconds. */
  private get pace(): { stride: number; interval: number } {
    const rate = this.player.video.playbackRate * this.player.speed;
    const stride = Math.max(1, Math.round(rate / MOST_PLAYED));
    return { stride, interval: (1000 * stride) / rate };
  }

  /** Do whatever can be done now. It runs again whenever a picture comes or is due. */
  private update(): void {
    const { player } = this;
    clearTimeout(this.timer);
    if (this.lifetime.signal.aborted) return;
    if (!player.ready || player.target !== player.frame) this.seek();
    else {
      this.seeking = null;
      if (player.playing) this.playOn();
    }
    this.holdNeighbours();
  }

  /** A seek is finished even if the target has moved on, so that scrubbing shows pictures on its way. */
  private seek(): void {
    const { player, held, seeking } = this;
    const { target } = player;
    const found = [target, seeking].find((frame) => frame !== null && held.has(frame));
    const fault = this.failed.get(target);
    if (typeof found === "number") {
      this.seeking = null;
      this.show(found, "sought");
      this.update();
    } else if (fault) {
      this.seeking = null;
      this.timer = window.setTimeout(() => this.goToTarget(), RETRY_MS);
      player.fail(fault);
    } else if (seeking === null || !this.requested.has(seeking)) {
      this.seeking = target;
      void this.fetch(target);
    }
  }

  private playOn(): void {
    const { player } = this;
    const { stride, interval } = this.pace;
    const [next, now] = [Math.min(player.frame + stride, player.last), performance.now()];
    if (player.frame === player.last) player.finish();
    else if (this.failed.has(next)) player.goTo(next);
    else if (now < this.due) this.timer = window.setTimeout(() => this.update(), this.due - now);
    else if (this.held.has(next)) {
      // Time lost in waiting for a picture is not made up.
      this.due = Math.max(this.due + interval, now + interval / 2);
      this.timer = window.setTimeout(() => this.update(), this.due - now);
      this.show(next, "played");
    }
  }

  private show(frame: number, how: "sought" | "played"): void {
    const { bitmap, size, detail } = this.held.get(frame) as Still;
    this.player.picture.draw(bitmap, size, detail);
    this.player.arrive(frame, how);
  }

  private holdNeighbours(): void {
    const { target, last, playing } = this.player;
    const step = playing ? this.pace.stride : this.direction;
    const onward = Array.from({ length: AHEAD }, (_, i) => target + (i + 1) * step);
    const back = Array.from({ length: BEHIND }, (_, i) => target - (i + 1) * step);
    const wanted = [...onward, ...back].filter((frame) => frame >= 0).map((frame) => Math.min(frame, last));
    this.keepOnly([target, ...wanted]);
    if (this.isSeeking) return;
    for (const frame of wanted)
      if (this.requested.size < MOST_EARLY_REQUESTS && !this.held.has(frame) && !this.failed.has(frame))
        void this.fetch(frame);
  }

  private keepOnly(frames: number[]): void {
    for (const [frame, { bitmap }] of this.held) {
      if (frames.includes(frame)) continue;
      bitmap.close();
      this.held.delete(frame);
    }
  }

  private async fetch(frame: number): Promise<void> {
    if (this.requested.has(frame)) return;
    this.requested.add(frame);
    try {
      const whole = await fetchFrame(this.player.video, frame, this.lifetime.signal);
      this.held.set(frame, await shrinkToHold(whole));
    } catch (error) {
      const reason = error instanceof ApiError ? error.message : "Trying again…";
      this.failed.set(frame, `Picture ${frame} cannot be loaded. ${reason}`);
    }
    this.requested.delete(frame);
    this.update();
  }
}
