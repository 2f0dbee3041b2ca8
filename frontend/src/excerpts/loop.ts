import { frameAt, seekTime } from "../player/video";
import type { Excerpt } from "./excerpt";

/** The last frame stays this long, so that a short excerpt does not flicker. */
const REST_MS = 500;

/** Plays an excerpt round and round, until it is closed. */
export class Loop {
  private readonly element = document.createElement("video");
  private readonly lifetime = new AbortController();
  private resting = 0;
  private playing = false;

  constructor(
    private readonly excerpt: Excerpt,
    private readonly show: (picture: CanvasImageSource, frame: number) => void,
    fail: () => void,
  ) {
    const { element, lifetime } = this;
    const { playbackUrl, playbackRate, frameRate } = excerpt.video;
    Object.assign(element, { muted: true, playsInline: true, preload: "metadata", src: playbackUrl });
    element.playbackRate = frameRate / playbackRate;
    element.addEventListener("error", fail, lifetime);
    element.addEventListener("ended", () => this.rest(), lifetime);
    element.addEventListener("seeked", () => this.redraw(), lifetime);
    element.requestVideoFrameCallback(this.onFrame);
    this.rewind();
  }

  play(playing: boolean): void {
    this.playing = playing;
    // A pause or a close before playing starts rejects the promise; real failures raise "error".
    if (playing && !this.resting) this.element.play().catch(() => {});
    else this.element.pause();
  }

  redraw(): void {
    const { element } = this;
    if (element.readyState >= element.HAVE_CURRENT_DATA) this.present(element.currentTime);
  }

  /** Gives the decoder and the connection back. */
  close(): void {
    this.lifetime.abort();
    clearTimeout(this.resting);
    this.element.removeAttribute("src");
    this.element.load();
  }

  private readonly onFrame: VideoFrameRequestCallback = (_, { mediaTime }) => {
    if (this.lifetime.signal.aborted) return;
    this.element.requestVideoFrameCallback(this.onFrame);
    if (!this.element.seeking) this.present(mediaTime);
  };

  private present(seconds: number): void {
    const { start, stop, video } = this.excerpt;
    const frame = frameAt(seconds, video.playbackRate);
    if (frame >= start && frame < stop) this.show(this.element, frame);
    if (frame >= stop - 1) this.rest();
  }

  private rest(): void {
    if (this.resting || !this.playing) return;
    this.element.pause();
    this.resting = window.setTimeout(() => this.rewind(), REST_MS);
  }

  private rewind(): void {
    this.resting = 0;
    this.element.currentTime = seekTime(this.excerpt.start, this.excerpt.video.playbackRate);
    this.play(this.playing);
  }
}
