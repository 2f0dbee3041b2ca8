import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError } from "../api/client";
import { CommentOutbox } from "./outbox";
import type { Comment, CommentListing, CommentServer, Remark } from "./server";
import { WorkComments } from "./work-comments";

const PLACE = { frame: 3, box: [1, 2, 0, 0], track: "" };
const NONE: CommentListing = { comments: [], sent_back: false, may_send_back: false, unreachable: "" };

class FakeServer implements CommentServer {
  received: Remark[] = [];
  error: Error | null = null;
  /** Readings are answered by the test. */
  readers: ((listing: CommentListing) => void)[] = [];

  list = () => new Promise<CommentListing>((resolve) => this.readers.push(resolve));

  async send(remark: Remark) {
    if (this.error) throw this.error;
    this.received.push(remark);
  }

  get texts() {
    return this.received.map((remark) => "text" in remark && remark.text);
  }
}

let server: FakeServer;
let stored: Map<string, string>;

const shelf = () => ({
  length: stored.size,
  key: (index: number) => [...stored.keys()][index] ?? null,
  getItem: (key: string) => stored.get(key) ?? null,
  setItem: (key: string, value: string) => void stored.set(key, value),
  removeItem: (key: string) => void stored.delete(key),
});

const openTab = (user = 1, storage = shelf) =>
  new WorkComments({ video: 1, work: 1, user }, server, new CommentOutbox(server, storage, user));
const settle = () => vi.advanceTimersByTimeAsync(10);

beforeEach(() => {
  vi.useFakeTimers();
  [server, stored] = [new FakeServer(), new Map()];
});
afterEach(() => void vi.useRealTimers());

test("what two tabs wrote with the network cut is sent, in order, by the author's next page", async () => {
  server.error = new TypeError("Failed to fetch");
  const [first, second] = [openTab(), openTab()];
  first.pin(PLACE, "one");
  first.reply(first.all[0] as Comment, "two", "resolve");
  await settle();
  second.pin(PLACE, "three");
  await settle();
  expect([first.outbox.trouble, first.all.length, first.open.length]).toEqual(["offline", 1, 0]);
  vi.clearAllTimers(); // both are closed
  server.error = null;
  await openTab(2).outbox.flush();
  expect(server.texts).toEqual([]);
  await openTab().outbox.flush();
  expect([server.texts, stored.size]).toEqual([["one", "two", "three"], 0]);
});

test("with no storage, a comment waits in the page and is tried again", async () => {
  server.error = new ApiError("Sign in.", 401);
  const tab = openTab(1, () => {
    throw new Error("Forbidden");
  });
  tab.pin(PLACE, "one");
  await settle();
  expect([tab.outbox.trouble, tab.outbox.durable]).toEqual(["signed-out", false]);
  server.error = null;
  await vi.runAllTimersAsync();
  expect([server.texts, tab.outbox.trouble, tab.all.length]).toEqual([["one"], null, 1]);
});

test("a refused comment keeps its words over a reload, and holds up no other", async () => {
  server.error = new ApiError("No such work.", 404);
  openTab().pin(PLACE, "one");
  await settle();
  server.error = null;
  const tab = openTab();
  tab.pin(PLACE, "two");
  await settle();
  expect(server.texts).toEqual(["two"]);
  expect(tab.outbox.refused).toMatchObject([{ refusal: "No such work.", remark: { text: "one" } }]);
});

test("a reading from before a comment was sent does not take it off the screen", async () => {
  const tab = openTab();
  void tab.refresh();
  tab.pin(PLACE, "one");
  await settle();
  server.readers[0]?.(NONE);
  await settle();
  expect(tab.all.map(({ text }) => text)).toEqual(["one"]);
});
