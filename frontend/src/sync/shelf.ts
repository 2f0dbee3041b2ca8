import { createStore, delMany, promisifyRequest, set, type UseStore } from "idb-keyval";
import type { Edit } from "./wire";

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
