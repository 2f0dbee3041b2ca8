import { Emitter } from "../ui/emitter";
import { Preference } from "../ui/preference";
import { ApiError, reasonOf } from "./client";

const RETRY_MS = 3000;
/** Sending the same again cannot help. Being signed out is not among them: signing in does help. */
const REFUSED = [400, 404, 413];

/** One person's requests, in order, each kept in this browser until the server has it. Any tab may send one. */
export class RequestOutbox<Item extends { refusal?: string }> {
  readonly changed = new Emitter();
  /** The server has taken an item, or refused it. */
  readonly answered = new Emitter<[item: Item, taken: boolean]>();
  /** Why sending fails, while it is tried again. */
  problem: string | null = null;
  private items: Item[];
  private sending = false;

  constructor(
    private readonly shelf: string,
    private readonly request: (item: Item) => Promise<unknown>,
    private readonly isSame: (a: Item, b: Item) => boolean,
  ) {
    this.items = new Preference<Item[]>(shelf, []).value;
    void this.send();
  }

  get waiting(): Item[] {
    return this.items.filter(({ refusal }) => !refusal);
  }

  get refused(): Item[] {
    return this.items.filter(({ refusal }) => refusal);
  }

  add(item: Item): void {
    this.edit((items) => [...items, item]);
    void this.send();
  }

  discard(item: Item): void {
    this.edit((items) => items.filter((each) => !this.isSame(each, item)));
  }

  private edit(change: (items: Item[]) => Item[]): void {
    this.items = change(this.items);
    const kept = new Preference<Item[]>(this.shelf, []); // read afresh: another tab may have added its own
    kept.value = change(kept.value);
    this.changed.emit();
  }

  private async send(): Promise<void> {
    if (this.sending) return;
    this.sending = true;
    for (let next = this.waiting[0]; next; next = this.waiting[0]) await this.deliver(next);
    this.sending = false;
  }

  private async deliver(item: Item): Promise<void> {
    try {
      await this.request(item);
      this.problem = null;
      this.discard(item);
      this.answered.emit(item, true);
    } catch (error) {
      if (error instanceof ApiError && REFUSED.includes(error.status)) {
        const refusal = reasonOf(error);
        this.problem = null;
        this.edit((items) => items.map((each) => (this.isSame(each, item) ? { ...each, refusal } : each)));
        this.answered.emit(item, false);
        return;
      }
      this.problem = reasonOf(error);
      this.changed.emit();
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
    }
  }
}
