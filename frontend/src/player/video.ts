/** What a page tells the player about a video. */
export interface VideoInfo {
  id: number;
  name: string;
  playbackUrl: string;
  /** Whether `playbackUrl` is a finished copy, so that the server need not be asked what to play. */
  copyIsStored: boolean;
  /** With a frame's number and a slash after it, that frame at full size. */
  framesUrl: string;
  timesUrl: string;
  /** Of the upright decoded frame, in which all coordinates live. */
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
