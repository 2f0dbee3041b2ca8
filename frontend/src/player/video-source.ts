/** Frames from a <video>, each known by its number however it was reached. */
import type { FrameSource, Playhead } from "./source";
import { clamp, frameAt, seekTime } from "./video";
import { type FeedFault, VideoFeed } from "./video-feed";

const ELEMENT_RATES = [1 / 16, 16] as const; // browsers refuse anything else
const PICTURE_WAIT_MS = 200;
const MOST_MISSED_SEEKS = 5;
/** Frames a second at which the element plays on to the next frame: slow enough to stop it there. */
const CREEP_RATE = 20;
const FAULTS: Record<FeedFault, string> = {
  unavailable: "The video cannot be loaded. Trying again…",
  outdated: "Some frames of this video proved damaged, so the others have new numbers. Reload the page.",
};

export class VideoSource implements FrameSource {
  readonly element = document.createElement("video");
  private readonly feed: VideoFeed;
  private readonly rate: number;
  private seeking: number | null = null;
  /** The frame that the element last reported, unless it has been told to seek since. */
  private reported: number | null = null;
  private creeping = false;
  private missedSeeks = 0;
  /**
   * Whether this browser's snapshots have been seen to carry their picture's own time. Firefox's do not, and
   * there a frame is known for certain only after a seek.
   */
  private hasTrueStamps = false;
  private timer = 0;
  private callback = 0;
  private readonly lifetime = new AbortController();

  constructor(private readonly player: Playhead) {
    const { element } = this;
    this.rate = player.video.playbackRate;
    Object.assign(element, { muted: true, playsInline: true, preload: "auto" });
    this.feed = new VideoFeed(
      element,
      player.video,
      () => this.seeking ?? player.target,
      (fault) => this.fail(fault),
    );
    const on = (name: string, listener: () => void) =>
      element.addEventListener(name, listener, { signal: this.lifetime.signal });
    on("loadedmetadata", () => this.seek());
    on("seeked", () => this.awaitPicture());
    on("ended", () => player.playing && player.finish());
    on("emptied", () => this.abandonSeek());
    // The browser pauses on its own in a hidden tab, and for a headset's button.
    on("pause", () => element.paused && !element.ended && !this.isSeeking && player.pause());
    this.watch();
  }

  get isSeeking(): boolean {
    return this.seeking !== null;
  }

  goToTarget(): void {
    const { target, frame } = this.player;
    // A seek that waits for its piece of the copy is not worth finishing.
    const stranded = this.isSeeking && this.seeking !== target && this.feed.isWaiting;
    if (stranded || (!this.isSeeking && target !== frame)) this.approach();
  }

  play(): void {
    if (this.isSeeking) return;
    if (frameAt(this.element.currentTime, this.rate) === this.player.target) this.run();
    else this.seek();
  }

  pause(): void {
    this.element.pause();
    if (!this.hasTrueStamps && !this.isSeeking) this.seek();
  }

  changeSpeed(): void {
    const { speed, video } = this.player;
    this.element.playbackRate = clamp((speed * video.frameRate) / this.rate, ...ELEMENT_RATES);
  }

  close(): void {
    this.lifetime.abort();
    clearTimeout(this.timer);
    this.element.cancelVideoFrameCallback(this.callback);
    this.feed.close();
  }

  private run(): void {
    this.changeSpeed();
    this.element.play().catch(() => this.element.paused && !this.isSeeking && this.player.pause());
  }

  /** Where a seek is slow, a step forward plays on to the frame, which decodes only that one. */
  private approach(): void {
    const { reported } = this;
    const { target } = this.player;
    const creeps = this.feed.seeksSlowly && this.hasTrueStamps;
    if (creeps && (reported === target - 1 || reported === target)) this.creep(reported);
    else this.seek();
  }

  private creep(from: number): void {
    clearTimeout(this.timer);
    this.seeking = this.player.target;
    if (this.present(seekTime(from, this.rate))) return;
    this.creeping = true;
    this.element.playbackRate = clamp(CREEP_RATE / this.rate, ...ELEMENT_RATES);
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
    this.seeking = this.player.target;
    this.feed.seek(this.seeking);
  }

  private watch(): void {
    this.callback = this.element.requestVideoFrameCallback((_, { mediaTime }) => {
      this.watch();
      if (!this.isSeeking || this.creeping) this.reported = frameAt(mediaTime, this.rate);
      const overshot = this.creeping && (this.reported ?? 0) > (this.seeking ?? 0);
      if (!this.present(mediaTime) && overshot) this.seek();
    });
  }

  /** A browser reports no new picture in a hidden tab, or when a seek lands on the one it already has. */
  private awaitPicture(): void {
    if (!this.isSeeking || this.element.seeking) return;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => {
      if (this.present(this.element.currentTime)) return;
      if (++this.missedSeeks % MOST_MISSED_SEEKS === 0 && !document.hidden) this.feed.distrustOriginal();
      this.seek();
    }, PICTURE_WAIT_MS);
  }

  private present(mediaTime: number): boolean {
    const { player, seeking: sought } = this;
    if (sought === null && player.playing && frameAt(mediaTime, this.rate) > player.last) {
      player.finish();
      return false;
    }
    const frame = this.takePicture(mediaTime, (found) =>
      sought === null ? player.playing && found > player.frame : found === sought,
    );
    if (frame === null) return false;
    this.stopCreeping();
    clearTimeout(this.timer);
    Object.assign(this, { reported: frame, seeking: null, missedSeeks: 0 });
    player.arrive(frame, sought === null ? "played" : "sought");
    if (sought === null || this.isSeeking) return true;
    if (player.target !== player.frame) this.approach();
    else if (player.playing) this.run();
    return true;
  }

  /** Copy the element's picture if its frame is `wanted`, and return that frame. */
  private takePicture(mediaTime: number, wanted: (frame: number) => boolean): number | null {
    const { element, rate } = this;
    // The element may have moved on since it reported mediaTime. A VideoFrame carries its own time.
    const held = snapshot(element);
    try {
      const { width, height, frameCount } = this.player.video;
      const stamp = held ? held.timestamp / 1e6 : null;
      this.hasTrueStamps ||= stamp !== null && isTrueStamp(stamp, mediaTime, rate);
      const stamped = this.hasTrueStamps && stamp !== null;
      // In play, Firefox reports a frame just before it shows it.
      const reached = element.paused ? frameCount : Math.floor(element.currentTime * rate);
      const found = stamped ? frameAt(stamp, rate) : Math.min(frameAt(mediaTime, rate), reached);
      const frame = Math.min(found, frameCount - 1);
      if ((!stamped && element.seeking) || !wanted(frame)) return null;
      // Pixels that are not square lengthen one side of the element.
      const detail = Math.min(1, element.videoWidth / width, element.videoHeight / height) || 1;
      // A copy of full size is padded to an even one.
      const padding = detail === 1 ? { width: width % 2, height: height % 2 } : undefined;
      this.player.picture.draw(held ?? element, { width, height }, detail, padding);
      return frame;
    } finally {
      held?.close();
    }
  }

  /** The element is being given the video anew, and will seek the target when it has it. */
  private abandonSeek(): void {
    clearTimeout(this.timer);
    this.seeking = this.player.target;
  }

  private fail(fault: FeedFault): void {
    clearTimeout(this.timer);
    this.seeking = null;
    this.element.pause();
    this.player.fail(FAULTS[fault]);
  }
}

/** A true stamp is the time that the element reported, and the start of a frame other than the first. */
function isTrueStamp(stamp: number, mediaTime: number, rate: number): boolean {
  const frames = stamp * rate;
  return frames > 0.5 && Math.abs(stamp - mediaTime) < 1e-4 && Math.abs(frames - Math.round(frames)) < 0.2;
}

function snapshot(element: HTMLVideoElement): VideoFrame | null {
  try {
    return new VideoFrame(element);
  } catch {
    return null; // this browser has no VideoFrame, or gives none until the seek is reported
  }
}
