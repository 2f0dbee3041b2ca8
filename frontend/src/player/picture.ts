import { frameAt, type VideoInfo } from "./video";

/**
 * The frame on show, held in a canvas. A <video> changes its picture when it pleases, so overlays on it
 * slip by a frame; a canvas changes only in the task that also redraws them.
 */
export class Picture {
  readonly canvas = document.createElement("canvas");
  private readonly context: CanvasRenderingContext2D | null;

  constructor(private readonly video: VideoInfo) {
    this.canvas.width = video.width;
    this.canvas.height = video.height;
    this.context = this.canvas.getContext("2d", { alpha: false });
  }

  /** Copy the element's picture if its frame is `wanted`, and return that frame. */
  take(element: HTMLVideoElement, mediaTime: number, wanted: (frame: number) => boolean): number | null {
    // The element may have moved on since it reported mediaTime. A VideoFrame carries its own time.
    const still = snapshot(element);
    try {
      const { width, height, playbackRate, frameCount } = this.video;
      const frame = Math.min(
        frameAt(still ? still.timestamp / 1e6 : mediaTime, playbackRate),
        frameCount - 1,
      );
      if (!wanted(frame)) return null;
      // The copy is padded to an even size; the padding falls off the canvas.
      this.context?.drawImage(still ?? element, 0, 0, width + (width % 2), height + (height % 2));
      return frame;
    } finally {
      still?.close();
    }
  }
}

function snapshot(element: HTMLVideoElement): VideoFrame | null {
  try {
    return new VideoFrame(element);
  } catch {
    return null; // this browser has no VideoFrame, or gives none until the seek is reported
  }
}
