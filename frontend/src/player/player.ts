import { useEffect, useMemo } from "preact/hooks";
import { Emitter } from "../ui/emitter";
import type { FrameWindow } from "./frame-window";
import { FramePicture } from "./picture";
import { type SourceFault, VideoSource } from "./source";
import { clamp, frameAt, frameInAddress, seekTime, type VideoInfo } from "./video";

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const ELEMENT_RATES = [1 / 16, 16] as const; // browsers refuse anything else
const PICTURE_WAIT_MS = 200;
const MOST_MISSED_SEEKS = 5;
/** Frames a second at which the element plays on to the next frame: slow enough to stop it there. */
const CREEP_RATE = 20;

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
  fault: SourceFault | null = null;
  speed = 1;
  private seeking: number | null = null;
  /** The frame that the element last reported, unless it has been told to seek since. */
  private reported: number | null = null;
  private creeping = false;
  private missedSeeks = 0;
  private readonly source: VideoSource;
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
    Object.assign(this.element, { muted: true, playsInline: true, preload: "auto" });
    this.source = new VideoSource(
      this.element,
      video,
      () => this.seeking ?? this.target,
      (fault) => this.fail(fault),
    );
    const on = (name: string, listener: () => void) =>
      this.element.addEventListener(name, listener, { signal: this.lifetime.signal });
    on("loadedmetadata", () => this.seek());
    on("seeked", () => this.awaitPicture());
    on("ended", () => this.playing && this.goTo(this.last));
    on("emptied", () => this.abandonSeek());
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
    // A seek that waits for its piece of the copy is not worth finishing.
    const stranded = this.seeking !== null && this.seeking !== this.target && this.source.isWaiting;
    if (stranded || (this.seeking === null && this.target !== this.frame)) this.approach();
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
    if (!this.picture.hasTrueStamps && this.seeking === null) this.seek();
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
    this.source.close();
  }

  /** Show the paused frame at full size, in place of the smaller copy's, unless the player has moved on. */
  async sharpen(signal: AbortSignal): Promise<void> {
    const { frame } = this;
    try {
      const reply = await fetch(`${this.video.framesUrl}${frame}/?frames=${this.video.frameCount}`, {
        signal,
      });
      if (!reply.ok) return;
      const still = await createImageBitmap(await reply.blob());
      if (this.frame === frame && !this.playing) this.picture.sharpen(still);
      still.close();
      this.changed.emit();
    } catch {
      // The copy's picture stays.
    }
  }

  private run(): void {
    this.setSpeed(this.speed);
    this.element.play().catch(() => this.element.paused && this.seeking === null && this.pause());
  }

  /** Where a seek is slow, a step forward plays on to the frame, which decodes only that one. */
  private approach(): void {
    const { reported, target } = this;
    const creeps = this.source.seeksSlowly && this.picture.hasTrueStamps;
    if (creeps && (reported === target - 1 || reported === target)) this.creep(reported);
    else this.seek();
  }

  private creep(from: number): void {
    clearTimeout(this.timer);
    this.seeking = this.target;
    if (this.present(seekTime(from, this.video.playbackRate))) return;
    this.creeping = true;
    this.element.playbackRate = clamp(CREEP_RATE / this.video.playbackRate, ...ELEMENT_RATES);
    this.element.play().catch(() => {});
    this.timer = window.setTimeout(() => this.seek(), 2 * PICTURE_WAIT_MS);
  }

  private stopCreeping(): void {
    if (this.creeping) this.element.pause();
    this.creeping = false;
  }

  private seek(): void {
    this.stopCreeping();
    this.reported = null;
    if (this.element.readyState < HTMLMediaElement.HAVE_METADATA || this.element.error) return;
    clearTimeout(this.timer);
    this.seeking = this.target;
    this.source.seek(this.target);
  }

  private watch(): void {
    this.callback = this.element.requestVideoFrameCallback((_, { mediaTime }) => {
      this.watch();
      if (this.seeking === null || this.creeping) this.reported = frameAt(mediaTime, this.video.playbackRate);
      const overshot = this.creeping && (this.reported ?? 0) > (this.seeking ?? 0);
      if (!this.present(mediaTime) && overshot) this.seek();
    });
  }

  /** A browser reports no new picture in a hidden tab, or when a seek lands on the one it already has. */
  private awaitPicture(): void {
    if (this.seeking === null || this.element.seeking) return;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => {
      if (this.present(this.element.currentTime)) return;
      if (++this.missedSeeks % MOST_MISSED_SEEKS === 0 && !document.hidden) this.source.distrustOriginal();
      this.seek();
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
    this.stopCreeping();
    this.reported = frame;
    // Frames dropped in playback count as seen: the viewer watched that stretch.
    const start = sought === null ? this.frame + 1 : frame;
    clearTimeout(this.timer);
    Object.assign(this, { frame, seeking: null, missedSeeks: 0, ready: true, fault: null });
    if (sought === null) this.target = frame;
    else if (this.target !== frame) this.approach();
    else if (this.playing) this.run();
    this.shown.emit(start, frame + 1);
    this.changed.emit();
    return true;
  }

  /** The element is being given the video anew, and will seek the target when it has it. */
  private abandonSeek(): void {
    clearTimeout(this.timer);
    this.seeking = this.target;
  }

  private fail(fault: SourceFault): void {
    clearTimeout(this.timer);
    Object.assign(this, { fault, playing: false, seeking: null });
    this.element.pause();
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
