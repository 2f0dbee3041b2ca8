import { frameAt, type VideoInfo } from "./video";

/**
 * The frame on show, held in a canvas. A <video> changes its picture when it pleases, so overlays on it
 * slip by a frame; a canvas changes only in the task that also redraws them.
 *
 * The canvas has as many pixels as its picture, and is always laid out at the video's size.
 */
export class FramePicture {
  readonly canvas = document.createElement("canvas");
  /**
   * Whether this browser's snapshots have been seen to carry their picture's own time. Firefox's do not, and
   * there a frame is known for certain only after a seek.
   */
  hasTrueStamps = false;
  private readonly context: CanvasRenderingContext2D | null;

  constructor(private readonly video: VideoInfo) {
    Object.assign(this.canvas.style, { width: `${video.width}px`, height: `${video.height}px` });
    this.context = this.canvas.getContext("2d", { alpha: false });
    this.resize(1);
  }

  /** The picture's pixels to each of the video's: under 1 while it comes from a smaller copy. */
  get detail(): number {
    return this.canvas.height / this.video.height;
  }

  /** Copy the element's picture if its frame is `wanted`, and return that frame. */
  take(element: HTMLVideoElement, mediaTime: number, wanted: (frame: number) => boolean): number | null {
    // The element may have moved on since it reported mediaTime. A VideoFrame carries its own time.
    const held = snapshot(element);
    try {
      const { width, height, playbackRate, frameCount } = this.video;
      const stamp = held ? held.timestamp / 1e6 : null;
      this.hasTrueStamps ||= stamp !== null && isTrueStamp(stamp, mediaTime, playbackRate);
      const stamped = this.hasTrueStamps && stamp !== null;
      // In play, Firefox reports a frame just before it shows it.
      const reached = element.paused ? frameCount : Math.floor(element.currentTime * playbackRate);
      const found = stamped
        ? frameAt(stamp, playbackRate)
        : Math.min(frameAt(mediaTime, playbackRate), reached);
      const frame = Math.min(found, frameCount - 1);
      if ((!stamped && element.seeking) || !wanted(frame)) return null;
      // Pixels that are not square lengthen one side of the element.
      const detail = Math.min(1, element.videoWidth / width, element.videoHeight / height) || 1;
      this.resize(detail);
      // A copy of full size is padded to an even one; the padding falls off the canvas.
      const [right, bottom] = detail === 1 ? [width % 2, height % 2] : [0, 0];
      this.context?.drawImage(held ?? element, 0, 0, this.canvas.width + right, this.canvas.height + bottom);
      return frame;
    } finally {
      held?.close();
    }
  }

  /** Replace the picture with the same frame at full size. */
  sharpen(still: ImageBitmap): void {
    this.resize(1);
    this.context?.drawImage(still, 0, 0);
  }

  private resize(detail: number): void {
    const [width, height] = [Math.round(this.video.width * detail), Math.round(this.video.height * detail)];
    if (this.canvas.width !== width || this.canvas.height !== height)
      Object.assign(this.canvas, { width, height });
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
