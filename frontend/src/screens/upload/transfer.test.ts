import fc from "fast-check";
import { expect, test } from "vitest";
import { sendableFile } from "../../ui/sendable";
import { transfer, type UploadServer, type Watcher } from "./transfer";

type Fault = "none" | "request lost" | "reply lost";
class Lost extends Error {}

function fakeServer(faults: Fault[], held: number[] = []): UploadServer<number[]> & { sent: number } {
  function call<T>(work: () => T): Promise<T> {
    const fault = faults.shift() ?? "none";
    if (fault === "request lost") return Promise.reject(new Lost());
    const reply = work();
    return fault === "reply lost" ? Promise.reject(new Lost()) : Promise.resolve(reply);
  }
  const receipt = () => ({ id: 1, received: held.length, chunk_size: 4 });
  return {
    sent: 0,
    begin: () => call(receipt),
    send(_id, offset, piece) {
      this.sent += piece.byteLength;
      return call(() => {
        if (offset === held.length) held.push(...new Uint8Array(piece));
        return receipt();
      });
    },
    finish: () => call(() => held),
    passing: (error) => error instanceof Lost,
  };
}

const watcher = (signal = new AbortController().signal): Watcher => ({
  signal,
  progress() {},
  wait: async () => {},
});
const fileOf = (bytes: ArrayLike<number>) => sendableFile(new File([Uint8Array.from(bytes)], "dive.mp4"));

test("every byte arrives once, whatever is lost on the way", async () => {
  const faults = fc.array(fc.constantFrom<Fault>("none", "request lost", "reply lost"), { maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 40 }), faults, async (bytes, plan) => {
      expect(await transfer(fileOf(bytes), fakeServer([...plan]), watcher())).toEqual([...bytes]);
    }),
    { seed: 1 },
  );
});

test("only what the server lacks is sent", async () => {
  const server = fakeServer([], [1, 2, 3, 4, 5]);
  expect(await transfer(fileOf([1, 2, 3, 4, 5, 6, 7]), server, watcher())).toEqual([1, 2, 3, 4, 5, 6, 7]);
  expect(server.sent).toBe(2);
});

test("a refusal is not tried again", async () => {
  const server = { ...fakeServer([]), begin: () => Promise.reject(new Error("too large")) };
  await expect(transfer(fileOf([1]), server, watcher())).rejects.toThrow("too large");
});

test("cancelling stops before the next piece", async () => {
  const [server, stop] = [fakeServer([]), new AbortController()];
  const watching = { ...watcher(stop.signal), progress: () => server.sent && stop.abort() };
  await expect(transfer(fileOf(new Array(20).fill(0)), server, watching)).rejects.toThrow();
  expect(server.sent).toBe(4);
});

test("files of one size have different fingerprints", async () => {
  const [one, other] = [new Uint8Array(100_000), new Uint8Array(100_000).fill(1, 99_999)];
  expect(await fileOf(one).fingerprint()).toBe(await fileOf(one).fingerprint());
  expect(await fileOf(one).fingerprint()).not.toBe(await fileOf(other).fingerprint());
});
