/**
 * Feeds a <video> with a video in which frame n is shown at n / playbackRate. That is a whole file if there is
 * one that this browser plays. Otherwise the server makes a copy in pieces, as they are asked for.
 */
import type { Schemas } from "../api/client";
import { clamp, seekTime, type VideoInfo } from "./video";

/** `outdated`: the server has numbered the frames anew since the page was opened. */
export type FeedFault = "unavailable" | "outdated";

type Plan = Schemas["PlaybackPlan"];

const OUTDATED = 409;
const SUPERSEDED = 410;
const BUSY = 429;
const BUSY_WAIT_MS = 250;
const RETRY_MS = 2000;
const FRAME_AWAITED = "frameawaited";
const PIECE_TYPE = 'video/mp4; codecs="avc1.640033"';
/** A decoder gives up a frame only once it has been fed a few more. */
const PIECES_AHEAD = 2;
const SECONDS_AHEAD = 3;
const PIECES_KEPT = 60; // on either side of the playhead

const ELEMENT_RATES = [1 / 16, 16] as const;

/** As near to this rate as browsers go. Chromium throws at any beyond. The rate outlasts a change of source. */
export function setPlaybackRate(element: HTMLMediaElement, rate: number): void {
  const allowed = clamp(rate, ...ELEMENT_RATES);
  Object.assign(element, { defaultPlaybackRate: allowed, playbackRate: allowed });
}

/** The pieces to have at hand, most urgent first. */
function wantedPieces(here: number, ahead: number, count: number): number[] {
  const onward = Array.from({ length: Math.min(ahead, PIECES_KEPT) + 1 }, (_, step) => here + step);
  return [...onward, here - 1].filter((piece) => piece >= 0 && piece < count);
}

/** An iPhone has only the managed kind. */
const mediaSourceClass = (): typeof MediaSource | undefined =>
  window.MediaSource ?? (window as { ManagedMediaSource?: typeof MediaSource }).ManagedMediaSource;

const wait = (ms: number) => new Promise((done) => setTimeout(done, ms));

/** Resolves on the first of these events, or when the signal aborts. */
function nextEvent(target: EventTarget, names: string[], signal: AbortSignal): Promise<void> {
  return new Promise((done) => {
    const finish = () => {
      for (const name of names) target.removeEventListener(name, finish);
      signal.removeEventListener("abort", finish);
      done();
    };
    for (const name of names) target.addEventListener(name, finish);
    signal.addEventListener("abort", finish);
    if (signal.aborted) finish();
  });
}

class Refusal extends Error {
  constructor(readonly status: number) {
    super(`The server answered ${status}`);
  }
}

export class VideoFeed {
  private attempt = new AbortController();
  private timer = 0;
  private kind: Plan["kind"] = "copy";
  private originalHasFailed = false;
  private awaited: number | null = null;
  private holdsFrame = (_frame: number) => true;

  /** The element reports `loadedmetadata` each time that it has been given the video, at time 0. */
  constructor(
    private readonly element: HTMLVideoElement,
    private readonly video: VideoInfo,
    /** The frame that is wanted next. */
    private readonly playhead: () => number,
    private readonly onFault: (fault: FeedFault) => void,
    /** No frame from here on will be shown. */
    private readonly stopFrame = video.frameCount,
  ) {
    void this.load();
  }

  /** A camera's keyframes are far apart, and a browser decodes from the last one at every seek. */
  get seeksSlowly(): boolean {
    return this.kind === "original";
  }

  /** Whether a seek is waiting for the server to make its piece. */
  get isWaiting(): boolean {
    return this.awaited !== null;
  }

  /** Seeks once the frame is there. Asked sooner, Firefox would settle for a frame nearby. */
  seek(frame: number): void {
    this.awaited = this.holdsFrame(frame) ? null : frame;
    if (this.awaited === null) this.element.currentTime = seekTime(frame, this.video.playbackRate);
    else this.element.dispatchEvent(new Event(FRAME_AWAITED));
  }

  /** Give up a camera's own file for a copy, since this browser cannot show its frames. */
  distrustOriginal(): void {
    if (this.kind !== "original") return;
    this.originalHasFailed = true;
    void this.load();
  }

  /** Gives the decoder and the connection back. */
  close(): void {
    this.stop();
    this.element.removeAttribute("src");
    this.element.load();
  }

  private stop(): void {
    this.attempt.abort();
    this.awaited = null;
    this.holdsFrame = () => true;
    clearTimeout(this.timer);
  }

  private fail(fault: FeedFault): void {
    this.stop();
    if (fault === "unavailable") this.timer = window.setTimeout(() => this.load(true), RETRY_MS);
    this.onFault(fault);
  }

  private onError(): void {
    const isNetwork = this.element.error?.code === MediaError.MEDIA_ERR_NETWORK;
    if (this.kind === "original" && !isNetwork) this.distrustOriginal();
    else this.fail("unavailable");
  }

  private async load(askServer = !this.video.copyIsStored): Promise<void> {
    this.stop();
    this.attempt = new AbortController();
    const { signal } = this.attempt;
    try {
      const plan: Plan | null = askServer ? await (await this.get("plan/", signal)).json() : null;
      const Source = mediaSourceClass();
      this.kind = plan?.kind ?? "copy";
      if (this.kind === "original" && this.originalHasFailed) this.kind = "pieces";
      this.element.addEventListener("error", () => this.onError(), { signal });
      if (plan && this.kind === "pieces" && Source) await this.feed(new Source(), plan.piece_frames, signal);
      else this.element.src = this.address("");
    } catch (error) {
      if (signal.aborted) return;
      const status = error instanceof Refusal ? error.status : 0;
      if (status === SUPERSEDED) void this.load(true);
      else this.fail(status === OUTDATED ? "outdated" : "unavailable");
    }
  }

  private address(part: string): string {
    return `${this.video.playbackUrl}${part}?frames=${this.video.frameCount}`;
  }

  private async get(part: string, signal: AbortSignal): Promise<Response> {
    const reply = await fetch(this.address(part), { signal });
    if (!reply.ok && reply.status !== BUSY) throw new Refusal(reply.status);
    return reply;
  }

  /** Keeps the pieces around the playhead in the element, until the signal aborts. */
  private async feed(source: MediaSource, pieceFrames: number, signal: AbortSignal): Promise<void> {
    const { element } = this;
    const { frameCount, playbackRate } = this.video;
    const count = Math.ceil(frameCount / pieceFrames);
    const useful = Math.min(count, Math.ceil(this.stopFrame / pieceFrames) + 1);
    const seconds = pieceFrames / playbackRate;

    const address = URL.createObjectURL(source);
    Object.assign(element, { disableRemotePlayback: true, src: address });
    await nextEvent(source, ["sourceopen"], signal);
    URL.revokeObjectURL(address);
    signal.throwIfAborted();
    source.duration = frameCount / playbackRate;
    const buffer = source.addSourceBuffer(PIECE_TYPE);
    const updated = async () => {
      await nextEvent(buffer, ["updateend"], signal);
      signal.throwIfAborted();
    };
    // The browser drops what it likes, and its own account papers over small gaps.
    const appended = new Set<number>();
    const holds = (piece: number) => {
      const first = (piece * pieceFrames + 0.5) / playbackRate;
      const last = (Math.min((piece + 1) * pieceFrames, frameCount) - 0.5) / playbackRate;
      return appended.has(piece) && covers(buffer.buffered, first, last);
    };
    this.holdsFrame = (frame) => holds(Math.floor(frame / pieceFrames));

    while (!signal.aborted) {
      const here = Math.floor((this.awaited ?? this.playhead()) / pieceFrames);
      const ahead = element.paused ? 0 : Math.ceil((SECONDS_AHEAD * element.playbackRate) / seconds);
      const piece = wantedPieces(here, PIECES_AHEAD + ahead, useful).find((each) => !holds(each));
      // Until it is told that nothing follows, the decoder keeps the last frames to itself.
      if (source.readyState === "open" && holds(count - 1)) source.endOfStream();
      if (piece === undefined) {
        await nextEvent(
          element,
          [FRAME_AWAITED, "seeking", "timeupdate", "play", "waiting", "loadedmetadata"],
          signal,
        );
        continue;
      }
      const reply = await this.get(`pieces/${piece}/`, signal);
      if (reply.status === BUSY) {
        await wait(BUSY_WAIT_MS);
        continue;
      }
      const bytes = await reply.arrayBuffer();
      for (const far of appended) {
        if (appended.size <= 2 * PIECES_KEPT || Math.abs(far - here) <= PIECES_KEPT) continue;
        appended.delete(far);
        buffer.remove(
          Math.max(0, far * seconds - 0.5 / playbackRate),
          (far + 1) * seconds - 0.5 / playbackRate,
        );
        await updated();
      }
      buffer.appendBuffer(bytes);
      await updated();
      appended.add(piece);
      if (this.awaited !== null) this.seek(this.awaited);
    }
  }
}

function covers(ranges: TimeRanges, first: number, last: number): boolean {
  const indexes = Array.from({ length: ranges.length }, (_, index) => index);
  return indexes.some((index) => ranges.start(index) <= first && last <= ranges.end(index));
}
