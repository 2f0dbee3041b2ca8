import { useEffect, useMemo } from "preact/hooks";
import { Emitter } from "../ui/emitter";
import type { FrameWindow } from "./frame-window";
import { clamp, frameAt, frameInAddress, seekTime, type VideoInfo } from "./video";

/**
 * The frame on show, held in a canvas. A <video> changes its picture when it pleases, so overlays on it
 * slip by a frame; a canvas changes only in the task that also redraws them.
 */
export class FramePicture {
  readonly canvas = document.createElement("canvas");
  private readonly context: CanvasRenderingContext2D | null;

  constructor(private readonly video: VideoInfo) {
    this.canvas.width = video.width;
    this.canvas.height = video.height;
    this.context = this.canvas.getContext("2d", { alpha: false });
  }

  /** Copy the element's picture if its frame is `wanted`, and return that frame. */
  take(element: HTMLVideoElement, mediaTime: number, wanted: (frame: number) => boolean): number | null {
    // The element may have moved on since it reported mediaTime. A VideoFrame carries its own time.
    const still = snapshot(element);
    try {
      const { width, height, playbackRate, frameCount } = this.video;
      const frame = Math.min(
        frameAt(still ? still.timestamp / 1e6 : mediaTime, playbackRate),
        frameCount - 1,
      );
      if (!wanted(frame)) return null;
      // The copy is padded to an even size; the padding falls off the canvas.
      this.context?.drawImage(still ?? element, 0, 0, width + (width % 2), height + (height % 2));
      return frame;
    } finally {
      still?.close();
    }
  }
}

function snapshot(element: HTMLVideoElement): VideoFrame | null {
  try {
    return new VideoFrame(element);
  } catch {
    return null; // this browser has no VideoFrame, or gives none until the seek is reported
  }
}

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const ELEMENT_RATES = [1 / 16, 16] as const; // browsers refuse anything else
const PICTURE_WAIT_MS = 200;
const RETRY_MS = 2000;

/** A frame-exact player. `frame` is always the frame in `picture`, and both change in one task. */
export class Player {
  readonly element = document.createElement("video");
  readonly picture: FramePicture;
  /** Any change of state. */
  readonly changed = new Emitter();
  /** A new picture, with the half-open range of frames that it has brought before the viewer. */
  readonly shown = new Emitter<[start: number, stop: number]>();
  frame: number;
  /** The frame being sought; equal to `frame` at rest. */
  target: number;
  ready = false;
  playing = false;
  failed = false;
  speed = 1;
  private seeking: number | null = null;
  private times: number[] = [];
  private timer = 0;
  private callback = 0;
  private readonly lifetime = new AbortController();

  constructor(
    readonly video: VideoInfo,
    start = 0,
    /** The frames that play and jumps stay inside. */
    readonly bounds: FrameWindow = { start: 0, stop: video.frameCount },
  ) {
    this.picture = new FramePicture(video);
    this.frame = this.target = clamp(start, bounds.start, this.last);
    Object.assign(this.element, { muted: true, playsInline: true, preload: "auto", src: video.playbackUrl });
    const on = (name: string, listener: () => void) =>
      this.element.addEventListener(name, listener, { signal: this.lifetime.signal });
    on("loadedmetadata", () => this.seek());
    on("seeked", () => this.awaitPicture());
    on("ended", () => this.playing && this.goTo(this.last));
    on("error", () => this.retry());
    // The browser pauses on its own in a hidden tab, and for a headset's button.
    on("pause", () => this.element.paused && !this.element.ended && this.seeking === null && this.pause());
    this.watch();
    void this.loadTimes();
  }

  get last(): number {
    return this.bounds.stop - 1;
  }

  /** Seconds from the start of the recording. */
  timeOf(frame: number): number {
    return this.times[frame] ?? frame / this.video.frameRate;
  }

  /** Pause on a frame. Requests made during a seek replace one another. */
  goTo(frame: number): void {
    this.pause();
    this.target = clamp(Math.round(frame), this.bounds.start, this.last);
    if (this.seeking === null && this.target !== this.frame) this.seek();
    this.changed.emit();
  }

  /** Every press counts, but a held key moves only as fast as pictures come. */
  step(frames: number, held = false): void {
    if (!held || this.seeking === null) this.goTo(this.target + frames);
  }

  play(): void {
    if (this.playing || !this.ready) return;
    this.playing = true;
    if (this.target === this.last) this.target = this.bounds.start;
    if (this.seeking === null) {
      if (frameAt(this.element.currentTime, this.video.playbackRate) === this.target) this.run();
      else this.seek();
    }
    this.changed.emit();
  }

  /** Stop on the picture that is showing, wherever the decoder has got to. */
  pause(): void {
    if (!this.playing) return;
    this.playing = false;
    this.element.pause();
    this.changed.emit();
  }

  toggle(): void {
    if (this.playing) this.pause();
    else this.play();
  }

  setSpeed(speed: number): void {
    this.speed = speed;
    const { frameRate, playbackRate } = this.video;
    this.element.playbackRate = clamp((speed * frameRate) / playbackRate, ...ELEMENT_RATES);
    this.changed.emit();
  }

  dispose(): void {
    this.lifetime.abort();
    clearTimeout(this.timer);
    this.element.cancelVideoFrameCallback(this.callback);
    this.element.removeAttribute("src");
    this.element.load();
  }

  private run(): void {
    this.setSpeed(this.speed);
    this.element.play().catch(() => this.element.paused && this.seeking === null && this.pause());
  }

  private seek(): void {
    if (this.element.readyState < HTMLMediaElement.HAVE_METADATA || this.element.error) return;
    clearTimeout(this.timer);
    this.seeking = this.target;
    this.element.currentTime = seekTime(this.target, this.video.playbackRate);
  }

  private watch(): void {
    this.callback = this.element.requestVideoFrameCallback((_, { mediaTime }) => {
      this.watch();
      this.present(mediaTime);
    });
  }

  /** A browser reports no new picture in a hidden tab, or when a seek lands on the one it already has. */
  private awaitPicture(): void {
    if (this.seeking === null || this.element.seeking) return;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => {
      if (!this.present(this.element.currentTime)) this.seek();
    }, PICTURE_WAIT_MS);
  }

  private present(mediaTime: number): boolean {
    const sought = this.seeking;
    if (sought === null && this.playing && frameAt(mediaTime, this.video.playbackRate) > this.last) {
      if (this.frame < this.last) this.shown.emit(this.frame + 1, this.bounds.stop);
      this.goTo(this.last);
      return false;
    }
    const frame = this.picture.take(this.element, mediaTime, (found) =>
      sought === null ? this.playing && found > this.frame : found === sought,
    );
    if (frame === null) return false;
    // Frames dropped in playback count as seen: the viewer watched that stretch.
    const start = sought === null ? this.frame + 1 : frame;
    clearTimeout(this.timer);
    Object.assign(this, { frame, seeking: null, ready: true, failed: false });
    if (sought === null) this.target = frame;
    else if (this.target !== frame) this.seek();
    else if (this.playing) this.run();
    this.shown.emit(start, frame + 1);
    this.changed.emit();
    return true;
  }

  private retry(): void {
    Object.assign(this, { failed: true, playing: false, seeking: null });
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.element.load(), RETRY_MS);
    this.changed.emit();
  }

  private async loadTimes(): Promise<void> {
    try {
      const reply = await fetch(this.video.timesUrl, { signal: this.lifetime.signal });
      if (reply.ok) this.times = ((await reply.json()) as { times: number[] }).times;
      this.changed.emit();
    } catch {
      // Offline: the mean rate stands in for the true times, which are only ever displayed.
    }
  }
}

const ADDRESS_DELAY_MS = 300; // browsers limit how often a page may rewrite its address

/** A player that opens on the address's `?frame=N` and keeps it up to date, so that a reload or a link returns here. */
export function usePlayer(video: VideoInfo, bounds?: FrameWindow): Player {
  const player = useMemo(() => new Player(video, frameInAddress(location.search), bounds), [video, bounds]);
  useEffect(() => {
    let timer = 0;
    const stop = player.shown.subscribe(() => {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        const address = new URL(location.href);
        address.searchParams.set("frame", String(player.frame));
        history.replaceState(history.state, "", address);
      }, ADDRESS_DELAY_MS);
    });
    return () => {
      stop();
      clearTimeout(timer);
      player.dispose();
    };
  }, [player]);
  return player;
}
