import type { FrameWindow } from "../../player";
import type { Bench } from "../../rulings/bench";
import type { Place } from "../../rulings/rulings";
import { readBox } from "../../sync/wire";

const LEAD_FRAMES = 5;
/** A long dispute loops only this many frames either side of its telling frame. */
const MOST_FRAMES = 75;
/** Whether something is a fish is judged against its surroundings, so the view is wider than the editor's. */
const MARGIN = 0.35;

/** Keeps the picture on the fish in hand, and loops the frames round it. */
export class Excerpt {
  looping = false;
  private place: Place | null = null;

  constructor(private readonly bench: Bench) {
    const { player, viewport } = bench;
    player.shown.subscribe(() => {
      const shape = bench.subject?.markAt(player.frame);
      if (shape && !bench.addition) viewport.keepInView(shape.box);
      if (this.looping && player.playing && player.frame >= this.frames.stop - 1) this.rewind();
    });
  }

  private get frames(): FrameWindow {
    const { start = 0, stop = 0, frame = 0 } = this.place ?? {};
    return {
      start: Math.max(0, start - LEAD_FRAMES, frame - MOST_FRAMES),
      stop: Math.min(this.bench.player.last, stop + LEAD_FRAMES, frame + MOST_FRAMES),
    };
  }

  /** Stop on the telling frame, zoomed to the fish. With no fish, show the whole picture. */
  focus(place = this.place): void {
    const { player, viewport } = this.bench;
    Object.assign(this, { place, looping: false });
    if (!place) {
      player.pause();
      viewport.fit();
      return;
    }
    const { x, y, w, h } = readBox(place.box);
    const margin = MARGIN * Math.max(w, h);
    player.goTo(place.frame);
    viewport.frame({ x: x - margin, y: y - margin, w: w + 2 * margin, h: h + 2 * margin });
  }

  toggleLoop(): void {
    this.looping = !this.looping;
    if (this.looping) this.rewind();
    else this.focus();
  }

  private rewind(): void {
    this.bench.player.goTo(this.frames.start);
    this.bench.player.play();
  }
}
