import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { ApiError } from "../api/client";
import { Deck } from "./deck";

/** A server of screens 1 to 3, whose saves fail with `failure` while it is set. */
function server() {
  const state = { answers: new Map<number, string>(), failure: null as Error | null };
  const open = async () => {
    const deck = new Deck<{ id: number }, string>({
      name: "unsent",
      next: async (holding) => {
        const id = [1, 2, 3].find((each) => !holding.includes(each) && !state.answers.has(each));
        return id ? { id } : null;
      },
      save: async ({ screen, answer }) => {
        if (state.failure) throw state.failure;
        if (answer) state.answers.set(screen, answer);
        else state.answers.delete(screen);
      },
    });
    void deck.start();
    await settle();
    return deck;
  };
  return { state, open };
}

const settle = () => vi.advanceTimersByTimeAsync(5000);

beforeEach(() => {
  const stored = new Map<string, string>();
  vi.stubGlobal("localStorage", { getItem: stored.get.bind(stored), setItem: stored.set.bind(stored) });
  vi.useFakeTimers();
});
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

it("shows the next screen before the save is answered, and retries the save", async () => {
  const { state, open } = server();
  const deck = await open();
  state.failure = new TypeError("offline");
  void deck.submit("a");
  expect(deck.current?.id).toBe(2);
  await settle();
  expect(deck.saves.down).toBe(true);
  state.failure = null;
  await settle();
  expect([...state.answers]).toEqual([[1, "a"]]);
  expect(deck.saves.screens).toEqual([]);
});

it("keeps an answer through a sign-out and a reload", async () => {
  const { state, open } = server();
  const deck = await open();
  state.failure = new ApiError("Signed out.", 403);
  void deck.submit("a");
  await settle();
  expect(deck.saves.stalled).toBe("Signed out.");
  state.failure = null;
  expect((await open()).current?.id).toBe(2);
  expect([...state.answers]).toEqual([[1, "a"]]);
});

it("takes a screen back, and then goes on where it was", async () => {
  const { state, open } = server();
  const deck = await open();
  const first = deck.current;
  void deck.submit("a");
  deck.back();
  await settle();
  expect(deck.current).toBe(first);
  expect(state.answers.size).toBe(0);
  const order = [];
  for (const answer of "bcd") {
    order.push(deck.current?.id);
    void deck.submit(answer);
    await settle();
  }
  expect(order).toEqual([1, 2, 3]);
  expect(deck.current).toBeNull();
});

it("shows a refused screen again", async () => {
  const { state, open } = server();
  const deck = await open();
  const first = deck.current;
  state.failure = new ApiError("That label is gone.", 400);
  void deck.submit("a");
  await settle();
  expect(deck.refusal).toContain("That label is gone.");
  state.failure = null;
  void deck.submit("b");
  expect(deck.current).toBe(first);
});
