import { Emitter } from "../../ui/emitter";
import { Reel } from "./reel";
import type { Deal, Server } from "./server";

const total = (numbers: readonly number[]) => numbers.reduce((sum, each) => sum + each, 0);

/** A level on its way to this browser. */
export class Loading extends Emitter {
  deal: Deal | null = null;
  progress = 0;
  readonly dealt: Promise<Deal>;
  readonly ready: Promise<{ deal: Deal; reel: Reel }>;

  /** A deal ends the one before it, so it must wait for that: `after`. */
  constructor(
    readonly level: number,
    private readonly server: Server,
    after?: Loading | null,
  ) {
    super();
    this.dealt = Promise.allSettled([after?.dealt]).then(() => server.deal(level));
    this.ready = this.dealt.then((deal) => this.download(deal));
    this.ready.catch(() => {}); // it is told to the player only if they ask for this level
  }

  discard(): void {
    this.ready.then(
      ({ reel }) => reel.close(),
      () => {},
    );
  }

  private async download(deal: Deal) {
    this.deal = deal;
    this.emit();
    const whole = total(deal.segments.flatMap(({ sizes }) => sizes));
    const arrived = deal.segments.map(() => 0);
    const packs = deal.segments.map((segment, order) =>
      this.server.pack(segment, (bytes) => {
        arrived[order] = bytes;
        this.progress = total(arrived) / whole;
        this.emit();
      }),
    );
    const reel = new Reel((await Promise.all(packs)).flat(), deal.rate);
    return { deal, reel: await reel.cue(Math.min(deal.shown, reel.length - 1)) };
  }
}
