import { ApiError } from "../api/client";
import { randomKey } from "../model";
import { Emitter } from "../ui/emitter";
import type { CommentServer, Remark } from "./server";

export interface UnsentRemark {
  /** Its name in the browser's storage. These sort in the order in which the remarks were made. */
  id: string;
  remark: Remark;
  /** Why the server will not take it. It is kept until dismissed, so that its words are not lost. */
  refusal?: string;
}

type Shelf = Pick<Storage, "length" | "key" | "getItem" | "setItem" | "removeItem">;

const RETRY_MS = 3000;
const REFUSALS = [400, 403, 404, 413];

/**
 * One person's remarks, each kept in the browser until the server has it. Each has an entry of its own, so
 * two tabs never overwrite each other's, and whichever is open sends those of a closed one.
 */
export class CommentOutbox {
  readonly changed = new Emitter();
  readonly delivered = new Emitter<[Remark]>();
  /** Why the waiting remarks are not getting through. */
  trouble: "offline" | "signed-out" | null = null;
  /** False while some remark exists only in this page's memory. */
  durable = true;
  private entries: UnsentRemark[] = [];
  private readonly prefix: string;
  private lastTime = 0;
  private isSending = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly server: CommentServer,
    private readonly shelf: () => Shelf,
    user: number,
  ) {
    this.prefix = `unsent comment ${user} `;
  }

  get waiting(): UnsentRemark[] {
    return this.entries.filter(({ refusal }) => !refusal);
  }

  get refused(): UnsentRemark[] {
    return this.entries.filter(({ refusal }) => refusal);
  }

  add(remark: Remark): void {
    this.lastTime = Math.max(Date.now(), this.lastTime + 1);
    const entry = { id: `${this.prefix}${this.lastTime} ${randomKey()}`, remark };
    this.entries.push(entry);
    this.keep(entry);
    void this.flush();
  }

  drop({ id }: UnsentRemark): void {
    this.entries = this.entries.filter((entry) => entry.id !== id);
    this.withShelf((shelf) => shelf.removeItem(id));
    this.changed.emit();
  }

  /** Send what waits, oldest first, with what other pages left. It tries again by itself. */
  async flush(): Promise<void> {
    this.adopt();
    this.changed.emit();
    if (this.isSending) return;
    this.isSending = true;
    clearTimeout(this.timer);
    try {
      for (let next = this.waiting[0]; next; next = this.waiting[0]) await this.send(next);
      Object.assign(this, { trouble: null, durable: true });
    } catch (error) {
      this.trouble = error instanceof ApiError && error.status === 401 ? "signed-out" : "offline";
      this.timer = setTimeout(() => this.flush(), RETRY_MS);
    }
    this.isSending = false;
    this.changed.emit();
  }

  private async send(entry: UnsentRemark): Promise<void> {
    try {
      await this.server.send(entry.remark);
    } catch (error) {
      if (!(error instanceof ApiError && REFUSALS.includes(error.status))) throw error;
      const wasDeleted = entry.remark.kind === "delete" && error.status === 404;
      if (!wasDeleted) return this.keep(Object.assign(entry, { refusal: error.message }));
    }
    this.delivered.emit(entry.remark);
    this.drop(entry);
  }

  private keep(entry: UnsentRemark): void {
    if (!this.withShelf((shelf) => shelf.setItem(entry.id, JSON.stringify(entry)))) this.durable = false;
  }

  private adopt(): void {
    const known = new Set(this.entries.map(({ id }) => id));
    this.withShelf((shelf) => {
      for (const id of Array.from({ length: shelf.length }, (_, index) => shelf.key(index) ?? "")) {
        const text = id.startsWith(this.prefix) && !known.has(id) && shelf.getItem(id);
        if (text) this.entries.push(JSON.parse(text));
      }
    });
    this.entries.sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  /** False if the browser's storage is full or forbidden. */
  private withShelf(use: (shelf: Shelf) => void): boolean {
    try {
      use(this.shelf());
      return true;
    } catch {
      return false;
    }
  }
}
