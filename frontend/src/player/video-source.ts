/** Frames from a <video>, each known by its number however it was reached. */
import type { FrameSource, Playhead } from "./source";
import { frameAt, seekTime } from "./video";
import { type FeedFault, setPlaybackRate, VideoFeed } from "./video-feed";

const PICTURE_WAIT_MS = 200;
const LONGEST_REFRESH_MS = 50;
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
   * Whether a seek has shown that this browser's snapshots carry their picture's own time. Safari's carry the
   * clock's time and Firefox's none, so there a frame is known for certain only after a seek.
   */
  private hasTrueStamps = false;
  /** Whether the last snapshot told no time at all. */
  private lacksStamps = false;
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
    setPlaybackRate(this.element, (speed * video.frameRate) / this.rate);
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
    setPlaybackRate(this.element, CREEP_RATE / this.rate);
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
    this.callback = this.element.requestVideoFrameCallback((_, { mediaTime, expectedDisplayTime }) => {
      this.watch();
      if (!this.isSeeking || this.creeping) this.reported = frameAt(mediaTime, this.rate);
      const overshot = this.creeping && (this.reported ?? 0) > (this.seeking ?? 0);
      if (this.lacksStamps && !this.isSeeking) this.presentWhenDue(mediaTime, expectedDisplayTime);
      else if (!this.present(mediaTime) && overshot) this.seek();
    });
  }

  /** In play, Firefox reports a frame up to one screen refresh before it has it, and moves on if the page is late. */
  private presentWhenDue(mediaTime: number, due: number): void {
    const take = () => {
      if (this.isSeeking || this.lifetime.signal.aborted) return;
      const lateSeconds = Math.max(0, performance.now() - due) / 1000;
      const framesMissed = Math.floor(lateSeconds * this.element.playbackRate * this.rate);
      this.present(mediaTime + framesMissed / this.rate);
    };
    const early = due - performance.now();
    if (early > 1) setTimeout(take, Math.min(Math.ceil(early), LONGEST_REFRESH_MS));
    else take();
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
      const stamp = held ? held.timestamp / 1e6 : 0;
      const restsMidFrame = this.isSeeking && element.paused && !element.seeking;
      this.hasTrueStamps ||= restsMidFrame && isTrueStamp(stamp, element.currentTime, rate);
      // Firefox's stamp is in whole seconds, which read as microseconds make next to nothing.
      this.lacksStamps = !this.hasTrueStamps && (!held || stamp < mediaTime / 2);
      // In play, even the clock's time is fresher than the report. After a seek it says nothing of the picture.
      const stamped = held && (this.hasTrueStamps || !(this.lacksStamps || this.isSeeking));
      const frame = Math.min(frameAt(stamped ? stamp : mediaTime, rate), frameCount - 1);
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

/** A seek leaves the clock in the middle of a frame, and a true stamp at its start. Frame 0 proves nothing. */
function isTrueStamp(stamp: number, clock: number, rate: number): boolean {
  const frame = Math.floor(clock * rate);
  return frame > 0 && Math.abs(clock * rate - frame - 0.5) < 0.1 && Math.abs(stamp * rate - frame) < 0.2;
}

function snapshot(element: HTMLVideoElement): VideoFrame | null {
  try {
    return new VideoFrame(element);
  } catch {
    return null; // this browser has no VideoFrame, or gives none until the seek is reported
  }
}
