import { Emitter } from "../../../ui/emitter";
import type { Reel } from "../reel";

/** In pixels of the pictures. */
export type Spot = [x: number, y: number];

/** Records where the finger is halfway through each picture of a reel, or null if it is lifted. */
export class Tracer extends Emitter {
  readonly line: (Spot | null)[] = [];
  spot: Spot | null = null;
  private before: Spot | null = null;

  constructor(private readonly reel: Reel) {
    super();
    reel.subscribe(() => {
      const finished = reel.ended ? reel.length : reel.index;
      if (this.line.length < finished) this.line.push(midway(this.before, this.spot));
      this.before = this.spot;
      this.emit();
    });
  }

  moveTo(spot: Spot | null): void {
    if (this.reel.ended) return;
    this.spot = spot;
    this.emit();
  }
}

function midway(from: Spot | null, to: Spot | null): Spot | null {
  return from && to ? [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2] : to;
}
