import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError } from "../api/client";
import { Rulings } from "./rulings";
import type { NewRuling, Ruling, RulingServer } from "./server";

const PLACE = { frame: 3, box: [0, 0, 5, 5], start: 0, stop: 9, taxon: null };

class FakeServer implements RulingServer {
  standing: Ruling[] = [];
  failure: Error | null = null;
  private count = 0;

  list = async () => this.standing;
  finished = async () => {};

  async rule({ verdict, dispute = "" }: NewRuling) {
    if (this.failure) throw this.failure;
    const fixed = { video: 1, expert: "eve", summary: "", created_at: "" };
    const ruling = { ...PLACE, ...fixed, id: ++this.count, verdict, dispute };
    this.standing = [ruling, ...this.standing];
    return { ruling, job: 1 };
  }

  async takeBack(id: number) {
    const ruling = this.standing.find((each) => each.id === id) as Ruling;
    this.standing = this.standing.filter((each) => each !== ruling);
    return { ruling, job: 1 };
  }
}

let server: FakeServer;
let rulings: Rulings;
const accept = (dispute: string) => rulings.rule({ verdict: "accept", dispute }, PLACE);
const disputes = (list: readonly { dispute: string }[]) => list.map(({ dispute }) => dispute);
const settle = () => vi.advanceTimersByTimeAsync(10_000);

beforeEach(() => {
  vi.useFakeTimers();
  const kept = new Map<string, string>();
  vi.stubGlobal("localStorage", { getItem: kept.get.bind(kept), setItem: kept.set.bind(kept) });
  server = new FakeServer();
  rulings = new Rulings(server, "shelf");
});
afterEach(() => void vi.useRealTimers());

test("rulings and undos made offline show at once, and arrive in order", async () => {
  server.failure = new TypeError("offline");
  accept("a");
  rulings.takeBack(accept("b"));
  accept("c");
  await settle();
  expect([disputes(rulings.all), rulings.problem]).toEqual([["c", "a"], "The server cannot be reached."]);
  server.failure = null;
  await settle();
  expect([disputes(server.standing), rulings.waiting, rulings.problem]).toEqual([["c", "a"], [], null]);
  expect(rulings.last?.id).toBe(server.standing[0]?.id);
});

test("a refused ruling is kept with its reason, and holds up no other", async () => {
  server.failure = new ApiError("That dispute has gone.", 404);
  accept("a");
  await settle();
  server.failure = null;
  accept("b");
  await settle();
  expect([disputes(rulings.all), rulings.refused[0]?.refusal]).toEqual([["b"], "That dispute has gone."]);
  rulings.retry();
  await settle();
  expect(disputes(server.standing)).toEqual(["a", "b"]);
});

test("what a closed page left unsent is offered, and sent only when asked", async () => {
  server.failure = new ApiError("Sign in.", 403);
  accept("a");
  const later = new FakeServer();
  const reopened = new Rulings(later, "shelf");
  await settle();
  expect([reopened.refused.length, later.standing]).toEqual([1, []]);
  reopened.retry();
  await settle();
  expect([disputes(later.standing), new Rulings(later, "shelf").refused]).toEqual([["a"], []]);
});
