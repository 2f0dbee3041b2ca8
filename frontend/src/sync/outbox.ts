import { createStore, delMany, promisifyRequest, set, type UseStore } from "idb-keyval";
import { ApiError } from "../api/client";
import { randomKey } from "../model";
import type { GroundTruthServer } from "./server";
import { type Edit, type EditBody, type EditResult, REQUEST_CHARACTERS } from "./wire";

/** An edit that the server has not acknowledged. Any tab may send it: the server applies it once. */
export interface Unsent {
  client: string;
  edit: Edit;
}

/** Where one ground truth's unsent edits outlive the page. */
export interface Shelf {
  /** Each client's edits together, in sequence. */
  list(): Promise<Unsent[]>;
  put(unsent: Unsent): Promise<void>;
  remove(sent: Unsent[]): Promise<void>;
}

export function browserShelf(name: string): Shelf {
  let opened: UseStore | undefined;
  const database = () => (opened ??= createStore("shoalmark", "unsent-edits"));
  const key = ({ client, edit }: Unsent) => [name, client, edit.sequence];
  return {
    list: async () =>
      database()("readonly", (store) =>
        promisifyRequest(store.getAll(IDBKeyRange.bound([name], [name, []]))),
      ),
    put: async (unsent) => set(key(unsent), unsent, database()),
    remove: async (sent) => delMany(sent.map(key), database()),
  };
}

const BATCH_EDITS = 100;

export type Outcome =
  ({ kind: "saved"; client: string; edits: number } & EditResult) | { kind: "refused"; message: string };

/** Edits in the order they were made, each held here and on the shelf until the server has it. */
export class Outbox {
  /** New for every page load, so that no two tabs ever share a sequence. */
  readonly client = randomKey();
  /** How many edits this page has made. */
  sequence = 0;
  /** False while some edit exists only in this page's memory. */
  durable = true;

  private queue: Unsent[] = [];
  private singly = false;

  constructor(
    private readonly server: GroundTruthServer,
    private readonly shelf: Shelf,
  ) {}

  get size(): number {
    return this.queue.length;
  }

  add(body: EditBody, baseRevision: number): void {
    const unsent = {
      client: this.client,
      edit: { ...body, sequence: ++this.sequence, base_revision: baseRevision },
    };
    this.queue.push(unsent);
    // After a failed write, later edits stay off the shelf too: another tab would send them out of turn.
    if (this.durable)
      this.shelf.put(unsent).catch(() => {
        this.durable = !this.queue.includes(unsent) && this.durable;
      });
  }

  /** Take on what other pages have left unsent, since they may be closed before they can send it. */
  async adopt(): Promise<void> {
    const shelved = await this.shelf.list().catch(() => []);
    const lastHeld = new Map(this.queue.map(({ client, edit }) => [client, edit.sequence]));
    lastHeld.set(this.client, Infinity);
    this.queue.push(...shelved.filter(({ client, edit }) => edit.sequence > (lastHeld.get(client) ?? 0)));
  }

  /** Send the oldest edits. Throws, and keeps them, unless the server takes them or finds one invalid. */
  async sendNext(): Promise<Outcome> {
    const batch = this.nextBatch();
    const { client } = batch[0] as Unsent;
    let outcome: Outcome;
    try {
      const result = await this.server.send(
        client,
        batch.map(({ edit }) => edit),
      );
      outcome = { kind: "saved", client, edits: batch.length, ...result };
    } catch (error) {
      if (!(error instanceof ApiError && [400, 413].includes(error.status))) throw error;
      if (batch.length > 1) {
        this.singly = true; // to find the one at fault and save the others
        return this.sendNext();
      }
      outcome = { kind: "refused", message: error.message };
    }
    this.queue.splice(0, batch.length);
    if (!this.queue.length) [this.durable, this.singly] = [true, false];
    this.shelf.remove(batch).catch(() => {}); // what stays on the shelf is sent again, harmlessly
    return outcome;
  }

  private nextBatch(): Unsent[] {
    const batch: Unsent[] = [];
    let size = 0;
    for (const unsent of this.queue.slice(0, this.singly ? 1 : BATCH_EDITS)) {
      size += JSON.stringify(unsent).length;
      if (batch[0] && (unsent.client !== batch[0].client || size > REQUEST_CHARACTERS)) break;
      batch.push(unsent);
    }
    return batch;
  }
}
