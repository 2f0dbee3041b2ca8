/** What stands between the player and the frames of one kind of footage. */
import type { FramePicture } from "./picture";
import type { VideoInfo } from "./video";

/** Puts frames in the player's picture. The player changes its own state first, and then calls these. */
export interface FrameSource {
  /** An element that works only while it is on the page. */
  readonly element?: HTMLElement;
  /** Whether a frame has been asked for and has not come. */
  readonly isSeeking: boolean;
  /** Make for the target. Requests made during a seek replace one another. */
  goToTarget(): void;
  /** Go on from the target. */
  play(): void;
  pause(): void;
  changeSpeed(): void;
  /** Give back decoders, memory and connections. */
  close(): void;
}

/** The player, as its source sees it. */
export interface Playhead {
  readonly video: VideoInfo;
  readonly picture: FramePicture;
  readonly frame: number;
  readonly target: number;
  readonly last: number;
  readonly ready: boolean;
  readonly playing: boolean;
  readonly speed: number;
  goTo(frame: number): void;
  pause(): void;
  /** The picture now holds this frame. */
  arrive(frame: number, how: "sought" | "played"): void;
  /** Play has run past the last frame. */
  finish(): void;
  /** Frames have stopped coming, for a reason that is fit to show. */
  fail(reason: string): void;
}
