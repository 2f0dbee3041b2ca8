/** Sending one file in pieces. The server's count of bytes received is the only state that matters. */
import type { Sendable } from "../../ui/sendable";

export interface Receipt {
  id: number;
  received: number;
  chunk_size: number;
}

/** Every call is harmless to repeat. */
export interface UploadServer<Result> {
  /** Start an upload, or find the unfinished one of this same file. */
  begin(file: Sendable): Promise<Receipt>;
  /** A piece at any offset but the expected one is ignored; the receipt says where to go on from. */
  send(id: number, offset: number, piece: ArrayBuffer): Promise<Receipt>;
  finish(id: number): Promise<Result>;
  /** Whether a failure may pass by itself, as a lost network does. */
  passing(error: unknown): boolean;
}

export interface Watcher {
  signal: AbortSignal;
  progress(receipt: Receipt): void;
  /** Resolves when it is time for another try. */
  wait(attempt: number): Promise<void>;
}

export async function transfer<Result>(
  file: Sendable,
  server: UploadServer<Result>,
  watcher: Watcher,
): Promise<Result> {
  async function persist<T>(call: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      watcher.signal.throwIfAborted();
      try {
        return await call();
      } catch (error) {
        if (!server.passing(error)) throw error;
        await watcher.wait(attempt);
      }
    }
  }

  let receipt = await persist(() => server.begin(file));
  watcher.progress(receipt);
  // Read here rather than by fetch, which reports an unplugged memory card as a network fault.
  const read = (offset: number) => ({ offset, bytes: file.read(offset, receipt.chunk_size) });
  let next: ReturnType<typeof read> | undefined;
  while (receipt.received < file.size) {
    const { id, received, chunk_size } = receipt;
    const piece = await (next?.offset === received ? next : read(received)).bytes;
    // The next piece is read while this one is on its way. A fault in it counts only if it is wanted.
    next = received + chunk_size < file.size ? read(received + chunk_size) : undefined;
    next?.bytes.catch(() => {});
    receipt = await persist(() => server.send(id, received, piece));
    watcher.progress(receipt);
  }
  return persist(() => server.finish(receipt.id));
}
