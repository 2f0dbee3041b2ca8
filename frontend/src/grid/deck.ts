import { Emitter } from "../ui/emitter";
import { PATIENCE_MS, type Save, SaveQueue } from "./saves";

const MOST_SKIPPED = 100;

/** Where screens come from and where their answers go. A turn is a screen with the work done on it. */
export interface Dealer<Turn, Answer> {
  /** Names the unsent answers in this browser. */
  name: string;
  /** A screen that is none of those held, or null. */
  next(holding: number[], signal: AbortSignal): Promise<Turn | null>;
  /** Brings a screen up to date just before it shows, once earlier answers are saved. Null drops it. */
  prepare?(turn: Turn, signal: AbortSignal): Promise<Turn | null>;
  save(save: Save<Answer>, signal: AbortSignal): Promise<void>;
}

/** One screen after another. The next is fetched ahead, and answers are saved behind. */
export class Deck<Turn extends { id: number }, Answer> extends Emitter {
  readonly saves: SaveQueue<Answer>;
  current: Turn | null = null;
  loading = true;
  /** Why no screen could be fetched. */
  error = "";
  /** Why an answer was not saved. */
  refusal = "";
  skipped: number[] = [];
  private readonly past: Turn[] = [];
  private readonly ahead: Turn[] = [];
  private fetching: Promise<void> | null = null;
  private shownAt = 0;

  constructor(private readonly dealer: Dealer<Turn, Answer>) {
    super();
    this.saves = new SaveQueue(
      dealer.name,
      (save, signal) => dealer.save(save, signal),
      (save, reason) => this.refused(save, reason),
    );
    this.saves.subscribe(() => this.emit());
  }

  get canGoBack(): boolean {
    return this.past.length > 0 && !this.loading;
  }

  /** Time on the current screen. */
  get seconds(): number {
    return Math.min(3600, (performance.now() - this.shownAt) / 1000);
  }

  /** Sends what an earlier page left unsent, and shows the first screen. */
  async start(): Promise<void> {
    await this.saves.flush();
    this.skipped = [];
    await this.advance();
  }

  /** Asks whether a screen has come since there was none. Nothing changes on the page unless one has. */
  async poll(): Promise<void> {
    const isIdle = () => !this.current && !this.loading;
    if (isIdle()) await this.fetch();
    if (isIdle() && this.ahead.length) await this.advance();
  }

  async submit(answer: Answer): Promise<void> {
    if (!this.current) return;
    this.past.push(this.current);
    this.saves.add({ screen: this.current.id, answer });
    await this.advance();
  }

  async skip(): Promise<void> {
    if (!this.current) return;
    this.skipped = [...this.skipped, this.current.id].slice(-MOST_SKIPPED);
    await this.advance();
  }

  /** Takes the last answer back, and shows its screen as it was left. */
  back(): void {
    const turn = this.canGoBack && this.past.pop();
    if (!turn) return;
    this.saves.add({ screen: turn.id, answer: null });
    if (this.current) this.ahead.unshift(this.current);
    this.show(turn);
  }

  /** Shows another screen first. This one follows it, as it was left. */
  async detour(next: (signal: AbortSignal) => Promise<Turn | null>): Promise<void> {
    if (this.current) this.ahead.unshift(this.current);
    this.wait();
    await this.saves.flush();
    const turn = await this.ask(next);
    this.show(turn ?? this.ahead.shift() ?? null);
  }

  private wait(): void {
    this.current = null;
    this.loading = true;
    this.emit();
  }

  private async ask(next: (signal: AbortSignal) => Promise<Turn | null>): Promise<Turn | null> {
    try {
      return await this.saves.persist(next, PATIENCE_MS);
    } catch (error) {
      this.error = (error as Error).message;
      return null;
    }
  }

  private show(turn: Turn | null): void {
    this.current = turn;
    this.loading = false;
    this.shownAt = performance.now();
    this.emit();
  }

  private async advance(): Promise<void> {
    this.error = "";
    if (!this.ahead.length) {
      this.wait();
      await this.fetching;
    }
    // The crops that the last answer removed may be all that is left.
    if (!this.ahead.length) await this.fetch();
    const { prepare } = this.dealer;
    if (prepare && this.ahead.length) {
      this.wait();
      await this.saves.flush();
      const dealt = this.ahead.shift() as Turn;
      const turn = await this.ask((signal) => prepare(dealt, signal));
      if (!turn && !this.error) return this.advance();
      this.show(turn);
    } else this.show(this.ahead.shift() ?? null);
    if (this.current && !this.ahead.length) void this.fetch();
  }

  private fetch(): Promise<void> {
    const fill = async () => {
      // The next screen learns from the last answer.
      await this.saves.flush();
      const open = [this.current ?? [], ...this.ahead].flat().map(({ id }) => id);
      const holding = [...open, ...this.saves.screens, ...this.skipped];
      const turn = await this.ask((signal) => this.dealer.next(holding, signal));
      if (turn) this.ahead.push(turn);
    };
    this.fetching ??= fill().finally(() => {
      this.fetching = null;
      this.emit();
    });
    return this.fetching;
  }

  private refused({ screen, answer }: Save<Answer>, reason: string): void {
    const place = answer ? this.past.findLastIndex(({ id }) => id === screen) : -1;
    if (place >= 0) this.ahead.unshift(...this.past.splice(place, 1));
    this.refusal = `An answer was not saved: ${reason}${place >= 0 ? " Its screen comes again, with your marks." : ""}`;
  }
}
