import { Emitter } from "../../ui/emitter";
import type { Spot } from "./aim";
import { Album } from "./album";
import type { Reel } from "./reel";
import type { Attempt, Deal, Server, Summary } from "./server";

const COUNTDOWN = 3;
const BEAT_MS = 650;
const MAX_BATCH = 30;
/** How often the server hears how far the level has got, so that a reload carries on from there. */
const REPORT_SECONDS = 3;

export type Cue = "tick" | "go" | "shutter" | "hit" | "miss" | "opened";

/** One try at a level. The picture never waits for the server, which hears of everything in order. */
export class Take extends Emitter {
  readonly album: Album;
  readonly cues = new Emitter<[Cue]>();
  /** Settles when the server has every click and has closed the try. */
  readonly summary: Promise<Summary>;
  phase: "countdown" | "playing" | "paused" | "over" = "paused";
  count = COUNTDOWN;
  private countdowns = 0;
  /** The last picture that the server was told of, by a report or a click. */
  private told: number;
  /** In a crowd the server asks for a gap between requests, and the clicks of a gap travel together. */
  private gapMs = 0;
  private sentAt = -Infinity;
  private gapTimer: ReturnType<typeof setTimeout> | undefined;
  private errands: Promise<unknown> = Promise.resolve();
  private resolve!: (summary: Summary) => void;
  private reject!: (error: unknown) => void;

  constructor(
    readonly deal: Deal,
    readonly reel: Reel,
    private readonly server: Server,
  ) {
    super();
    this.album = new Album(deal.photos);
    this.told = reel.index;
    this.summary = new Promise((resolve, reject) => {
      [this.resolve, this.reject] = [resolve, reject];
    });
    reel.subscribe(() => {
      if (reel.ended) return this.end();
      if (reel.index - this.told >= REPORT_SECONDS * reel.rate && !server.line.down) this.report("tick");
      this.emit();
    });
  }

  get segment() {
    return this.deal.segments.findLast(({ first }) => first <= this.reel.index);
  }

  async resume(): Promise<void> {
    if (this.phase !== "paused") return;
    const countdown = ++this.countdowns;
    const interrupted = () => this.phase !== "countdown" || countdown !== this.countdowns;
    for (let count = COUNTDOWN; count > 0; count--) {
      this.count = count;
      this.enter("countdown");
      this.cues.emit("tick");
      // The server's clock must start first, and the last beat hides the wait for it.
      const started = count === 1 && this.send(() => this.start());
      await Promise.all([started, new Promise((resolve) => setTimeout(resolve, BEAT_MS))]);
      if (interrupted()) return;
    }
    this.reel.play();
    this.enter("playing");
    this.cues.emit("go");
  }

  pause(): void {
    if (this.phase === "paused" || this.phase === "over") return;
    const started = this.phase === "playing" || this.count === 1;
    this.reel.pause();
    this.enter("paused");
    this.sendClicks();
    if (started) this.report("pause");
  }

  shoot({ x, y }: Spot): void {
    if (this.phase !== "playing") return;
    this.album.add({ index: this.reel.index, x, y });
    this.told = this.reel.index;
    this.cues.emit("shutter");
    this.emit();
    const wait = this.sentAt + this.gapMs - performance.now();
    if (wait > 0) this.gapTimer ??= setTimeout(() => this.sendClicks(), wait);
    else this.sendClicks();
  }

  end(): void {
    if (this.phase === "over") return;
    const shown = this.reel.index + 1;
    this.reel.pause();
    this.enter("over");
    this.sendClicks();
    void this.send(async () => this.resolve(await this.server.end(this.deal.id, shown)));
  }

  private async start(): Promise<void> {
    const started = await this.server.start(this.deal.id);
    this.gapMs = 1000 * started.click_gap;
    this.heed(started);
  }

  private sendClicks(): void {
    clearTimeout(this.gapTimer);
    [this.gapTimer, this.sentAt] = [undefined, performance.now()];
    void this.send(() => this.deliver());
  }

  private report(what: "tick" | "pause"): void {
    this.told = this.reel.index;
    const shown = this.reel.index + 1;
    void this.send(async () => this.heed(await this.server.report(what, this.deal.id, shown)));
  }

  /** The server ends a try that was paused too often or too long, or whose video has been closed. */
  private heed({ state }: Attempt): void {
    if (state === "abandoned" || state === "finished") this.end();
  }

  /** Clicks made while a request was out travel together in the next. */
  private async deliver(): Promise<void> {
    const clicks = this.album.waiting.slice(0, MAX_BATCH);
    if (clicks.length === 0) return;
    const before = this.album.score;
    const scored = await this.server.shoot(this.deal.id, clicks);
    this.gapMs = 1000 * scored.click_gap;
    this.album.settle(scored.photos);
    const { score } = this.album;
    this.cues.emit(
      score === before ? "miss" : before < this.deal.target && score >= this.deal.target ? "opened" : "hit",
    );
    this.emit();
  }

  private send(errand: () => Promise<unknown>): Promise<unknown> {
    this.errands = this.errands.then(errand).catch((error) => {
      this.reel.pause();
      this.enter("over");
      this.reject(error);
    });
    return this.errands;
  }

  private enter(phase: Take["phase"]): void {
    this.phase = phase;
    this.emit();
  }
}
