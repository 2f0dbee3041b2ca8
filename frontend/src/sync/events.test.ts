import { expect, test } from "vitest";
import { anchorOf, deleteEvent, findFish, type MarkedEvent, newTrack, putEvent, type Track } from "../model";
import { FakeServer, FakeShelf } from "./fakes";
import { Session } from "./session";

const open = (server: FakeServer) => Session.open(server, () => new FakeShelf());
const event = (key: string, label: string): MarkedEvent => ({ key, label, start: 0, stop: 9, fish: [] });
const labels = ({ store }: Session) => store.events.map(({ label }) => label).sort();

test("tabs take in each other's events, and undo leaves the other tab's change alone", async () => {
  const server = new FakeServer();
  const [one, two] = [await open(server), await open(server)];
  putEvent(one.store, event("a", "Feeding"));
  putEvent(one.store, event("b", "Chasing"));
  await one.sync();
  await two.sync();
  putEvent(two.store, event("b", "Fleeing"));
  await two.sync();
  await one.sync();
  expect(labels(one)).toEqual(["Feeding", "Fleeing"]);
  one.store.undo();
  expect(labels(one)).toEqual(["Fleeing"]);
  deleteEvent(one.store, event("b", "Fleeing"));
  await one.sync();
  expect(server.marked.size).toBe(0);
});

test("an anchor finds its own fish and not a close neighbour, even if it is a click", async () => {
  const { store } = await open(new FakeServer());
  const at = (x: number, size: number) =>
    store.track(newTrack(store, 3, { box: { x, y: 0, w: size, h: size }, contour: null }, null)) as Track;
  for (const fish of [at(10, 20), at(14, 20), at(90, 0)])
    expect(findFish(store, anchorOf(fish, 0, 9))).toEqual([fish]);
});

test.each([{ label: "  " }, { label: "x".repeat(101) }, { stop: 0 }, { stop: 100_001 }])(
  "a faulty event is refused: %#",
  async (fault) => {
    const { store } = await open(new FakeServer());
    expect(() => putEvent(store, { ...event("a", "Feeding"), ...fault })).toThrow(/event/);
    expect(store.events).toEqual([]);
  },
);
