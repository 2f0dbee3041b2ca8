import { useEffect, useMemo } from "preact/hooks";
import { Emitter } from "../ui/emitter";
import { type FrameAxis, frameSecondsAway } from "./axis";
import type { FrameWindow } from "./frame-window";
import { FramePicture } from "./picture";
import { PictureList } from "./picture-list";
import type { FrameSource, Playhead } from "./source";
import { fetchFrame, StillsSource } from "./stills-source";
import { clamp, frameInAddress, framesAreLinked, type VideoInfo } from "./video";
import { VideoSource } from "./video-source";
import { Viewport } from "./viewport";

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

/** A frame-exact player of any footage. `frame` is always the frame in `picture`, and both change in one task. */
export class Player implements Playhead, FrameAxis {
  readonly picture: FramePicture;
  readonly viewport: Viewport;
  /** Null for a video file. */
  readonly pictures: PictureList | null;
  /** False in an image set, whose pictures have no times and do not play. */
  readonly linked: boolean;
  /** Any change of state. */
  readonly changed = new Emitter();
  /** A new picture, with the half-open range of frames that it has brought before the viewer. */
  readonly shown = new Emitter<[start: number, stop: number]>();
  /** Play has run to the last frame, or would go on from it to another chapter. */
  readonly finished = new Emitter();
  /** What steps, jumps and the timeline move along. A chapter's is its whole recording. */
  axis: FrameAxis = this;
  frame = 0;
  /** The frame being sought; equal to `frame` at rest. */
  target = 0;
  ready = false;
  playing = false;
  /** Why frames are not coming. */
  fault: string | null = null;
  speed = 1;
  /** Null while the player sleeps. */
  private source: FrameSource | null = null;
  private times: number[] | null = null;
  private aim: { frame: number; adjustView: () => void } | null = null;
  private readonly lifetime = new AbortController();

  constructor(
    readonly video: VideoInfo,
    start = 0,
    /** The frames that play and jumps stay inside. */
    readonly bounds: FrameWindow = { start: 0, stop: video.frameCount },
  ) {
    const isFile = video.kind === "video";
    this.linked = framesAreLinked(video);
    this.picture = new FramePicture(video);
    this.viewport = new Viewport(video);
    this.pictures = isFile ? null : new PictureList(video.id, () => this.changed.emit());
    this.wake(start);
  }

  get frameCount(): number {
    return this.video.frameCount;
  }

  get last(): number {
    return this.bounds.stop - 1;
  }

  /** What must be on the page for the picture to show. */
  get elements(): HTMLElement[] {
    return [this.source?.element ?? [], this.picture.canvas].flat();
  }

  /** Whether the picture is the one asked for, and is staying. */
  get isAtRest(): boolean {
    return this.ready && !this.playing && this.target === this.frame && !this.source?.isSeeking;
  }

  /** Seconds from the start of the recording. The first call fetches the true times. */
  timeOf(frame: number): number {
    if (!this.times) void this.loadTimes();
    return this.times?.[frame] ?? frame / this.video.frameRate;
  }

  /** Pause on a frame. Requests made during a seek replace one another. */
  goTo(frame: number): void {
    this.pause();
    this.target = clamp(Math.round(frame), this.bounds.start, this.last);
    this.source?.goToTarget();
    if (this.pictures && this.isAtRest) this.fault = null; // it was another picture's
    this.changed.emit();
  }

  /** Go to a frame and zoom or pan on it. Each picture of a set opens fitted, so there the view waits for it. */
  lookAt(frame: number, adjustView: () => void): void {
    this.goTo(frame);
    if (this.linked || this.isAtRest) adjustView();
    else this.aim = { frame, adjustView };
  }

  /** Every press counts, but a held key moves only as fast as pictures come. */
  step(frames: number, held = false): void {
    if (!held || !this.source?.isSeeking) this.axis.goTo(this.axis.target + frames);
  }

  stepSeconds(seconds: number, held = false): void {
    this.step(frameSecondsAway(this.axis, seconds) - this.axis.target, held);
  }

  play(): void {
    if (this.playing || !this.ready || !this.linked) return;
    const isAtChapterEnd = this.target === this.last && this.axis.target < this.axis.bounds.stop - 1;
    if (isAtChapterEnd) {
      this.finished.emit();
      return;
    }
    this.playing = true;
    if (this.target === this.last) this.target = this.bounds.start;
    this.source?.play();
    this.changed.emit();
  }

  /** Stop on the picture that is showing, wherever the decoder has got to. */
  pause(): void {
    if (!this.playing) return;
    this.playing = false;
    this.source?.pause();
    this.changed.emit();
  }

  toggle(): void {
    if (this.playing) this.pause();
    else this.play();
  }

  setSpeed(speed: number): void {
    this.speed = speed;
    this.source?.changeSpeed();
    this.changed.emit();
  }

  /** Give back the decoder and its memory until `wake`. */
  sleep(): void {
    this.pause();
    this.source?.close();
    Object.assign(this, { source: null, ready: false });
  }

  /** Load the footage if the player sleeps, to show this frame and perhaps play on from it. */
  wake(frame: number, playing = false): void {
    this.frame = this.target = clamp(frame, this.bounds.start, this.last);
    this.playing = playing;
    this.source ??= this.pictures ? new StillsSource(this) : new VideoSource(this);
  }

  dispose(): void {
    this.lifetime.abort();
    this.sleep();
  }

  /** Show the paused frame at full size, in place of the smaller copy's, unless the player has moved on. */
  async sharpen(signal: AbortSignal): Promise<void> {
    const { frame, picture } = this;
    try {
      const whole = await fetchFrame(this.video, frame, signal);
      if (this.frame === frame && !this.playing) picture.draw(whole, picture);
      whole.close();
      this.changed.emit();
    } catch {
      // The copy's picture stays.
    }
  }

  arrive(frame: number, how: "sought" | "played"): void {
    // Frames dropped in playback count as seen: the viewer watched that stretch.
    const start = how === "played" ? this.frame + 1 : frame;
    Object.assign(this, { frame, ready: true, fault: null });
    if (how === "played") this.target = frame;
    if (!this.linked) this.viewport.fitTo(this.picture);
    if (frame === this.target) {
      if (this.aim?.frame === frame) this.aim.adjustView();
      this.aim = null;
    }
    this.shown.emit(start, frame + 1);
    this.changed.emit();
  }

  finish(): void {
    if (this.frame < this.last) this.shown.emit(this.frame + 1, this.bounds.stop);
    this.goTo(this.last);
    this.finished.emit();
  }

  fail(reason: string): void {
    Object.assign(this, { fault: reason, playing: false });
    this.changed.emit();
  }

  private async loadTimes(): Promise<void> {
    this.times = [];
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

/** Keep the address's `?frame=N` up to date, so that a reload or a link returns here. */
export function useFrameInAddress(player: Player): void {
  useEffect(() => {
    let timer = 0;
    const writeSoon = () => {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        const address = new URL(location.href);
        address.searchParams.set("frame", String(player.frame));
        history.replaceState(history.state, "", address);
      }, ADDRESS_DELAY_MS);
    };
    const stop = player.shown.subscribe(writeSoon);
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [player]);
}

/** A player that opens on the address's frame, and lasts as long as its screen. */
export function usePlayer(video: VideoInfo): Player {
  const player = useMemo(() => new Player(video, frameInAddress(location.search)), [video]);
  useFrameInAddress(player);
  useEffect(() => () => player.dispose(), [player]);
  return player;
}
