export interface FrameSize {
  width: number;
  height: number;
}

/** What a page tells the player about its footage. */
export interface VideoInfo {
  id: number;
  name: string;
  /** A video file, ordered pictures of one scene, or unrelated pictures. */
  kind: "video" | "sequence" | "set";
  playbackUrl: string;
  /** Whether `playbackUrl` is a finished copy, so that the server need not be asked what to play. */
  copyIsStored: boolean;
  /** With a frame's number and a slash after it, that frame at full size. */
  framesUrl: string;
  timesUrl: string;
  /** Of the upright decoded frame, in which all coordinates live. In a set, only the largest. */
  width: number;
  height: number;
  /** Width of a pixel over its height. It stretches the picture for display only. */
  pixelAspect: number;
  frameCount: number;
  /** Frames a second in the playback copy, which has one frame for each source frame. */
  playbackRate: number;
  /** Frames a second as filmed. */
  frameRate: number;
  generated: boolean;
}

/** Whether a fish on one frame can be on the next, and frames have times. */
export const framesAreLinked = ({ kind }: VideoInfo): boolean => kind !== "set";

/** What people call one frame of this footage. */
export const frameNoun = (video: VideoInfo): string => (framesAreLinked(video) ? "frame" : "picture");

export const frameUrl = ({ framesUrl, frameCount }: VideoInfo, frame: number): string =>
  `${framesUrl}${frame}/?frames=${frameCount}`;

export const thumbnailUrl = ({ framesUrl, frameCount }: VideoInfo, frame: number): string =>
  `${framesUrl}${frame}/thumbnail/?frames=${frameCount}`;

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

/** The middle of a frame, where no rounding can reach a neighbour. */
export const seekTime = (frame: number, rate: number): number => (frame + 0.5) / rate;

/** Accepts the start of a frame, even if rounded down a little, and its middle. */
export const frameAt = (seconds: number, rate: number): number => Math.floor(seconds * rate + 0.25);

/** As m:ss.mmm, with hours in front when there are any. */
export function formatTime(seconds: number): string {
  const text = new Date(Math.round(seconds * 1000)).toISOString().slice(11, 23);
  return text.replace(/^00:0?|^0/, "");
}

/** The frame that `?frame=N` asks for. */
export function frameInAddress(search: string): number {
  return Number.parseInt(new URLSearchParams(search).get("frame") ?? "", 10) || 0;
}
