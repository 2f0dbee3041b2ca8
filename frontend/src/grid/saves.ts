import { ApiError } from "../api/client";
import { RetryingConnection } from "../games/connection";
import { Preference } from "../ui/preference";

/** The answer to one screen. Null takes it back. */
export interface Save<Answer> {
  screen: number;
  answer: Answer | null;
}

const SIGNED_OUT = [401, 403];
/** A save writes many votes, and the server may be busy. */
export const PATIENCE_MS = 30_000;

/** Answers on their way to the server, in order. They outlive the page, and each is harmless to repeat. */
export class SaveQueue<Answer> extends RetryingConnection {
  /** Why sending has stopped until `flush` is called again. */
  stalled = "";
  private readonly waiting: Save<Answer>[];
  private sending: Promise<void> | null = null;

  constructor(
    private readonly name: string,
    private readonly send: (save: Save<Answer>, signal: AbortSignal) => Promise<void>,
    private readonly onRefused: (save: Save<Answer>, reason: string) => void,
  ) {
    super();
    this.waiting = this.shelf.value;
  }

  get screens(): number[] {
    return this.waiting.map(({ screen }) => screen);
  }

  get answers(): Answer[] {
    return this.waiting.flatMap(({ answer }) => (answer === null ? [] : [answer]));
  }

  add(save: Save<Answer>): void {
    this.waiting.push(save);
    this.shelve(save.screen);
    void this.flush();
  }

  /** Resolves when nothing waits, or when sending stalls. */
  flush(): Promise<void> {
    this.stalled = "";
    this.sending ??= this.drain().finally(() => {
      this.sending = null;
      this.emit();
    });
    this.emit();
    return this.sending;
  }

  private async drain(): Promise<void> {
    for (let save = this.waiting[0]; save; save = this.waiting[0]) {
      const sent = save;
      try {
        await this.persist((signal) => this.send(sent, signal), PATIENCE_MS);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (SIGNED_OUT.includes(error.status)) {
          this.stalled = error.message;
          return;
        }
        this.onRefused(sent, error.message);
      }
      this.waiting.shift();
      this.shelve(sent.screen);
      this.emit();
    }
  }

  /** Read afresh each time, because another tab may have answers there too. */
  private get shelf(): Preference<Save<Answer>[]> {
    return new Preference(this.name, []);
  }

  private shelve(screen: number): void {
    const { shelf } = this;
    shelf.value = [
      ...shelf.value.filter((save) => save.screen !== screen),
      ...this.waiting.filter((save) => save.screen === screen),
    ];
  }
}
