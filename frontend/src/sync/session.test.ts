import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError } from "../api/client";
import { boxShape, contourShape, imagePoint } from "../geometry";
import * as model from "../model";
import { FakeServer, FakeShelf, UNKNOWN_TAXON } from "./fakes";
import { Session } from "./session";
import { REQUEST_CHARACTERS } from "./wire";

let server: FakeServer;
let shelf: FakeShelf;

beforeEach(() => {
  vi.useFakeTimers();
  [server, shelf] = [new FakeServer(), new FakeShelf()];
});
afterEach(() => void vi.clearAllTimers());

const at = (x: number) => boxShape({ x, y: 0, w: 10, h: 10 });
const xs = ({ store }: Session, frame = 0) =>
  store
    .objectsAt(frame)
    .map(({ box }) => box.x)
    .sort();
const settle = () => vi.advanceTimersByTimeAsync(6000);
const fail = (error: Error) => () => Promise.reject(error);
const offline = fail(new TypeError("Failed to fetch"));
const working = () => {};

async function open(): Promise<Session> {
  const session = await Session.open(server, () => shelf);
  await vi.advanceTimersByTimeAsync(0);
  return session;
}

/** Two tabs that both show one saved fish. */
async function twoTabs(): Promise<[Session, Session, string]> {
  const first = await open();
  const key = model.newTrack(first.store, 0, at(1));
  await settle();
  return [first, await open(), key];
}

test("an edit saves by itself, and so does its undo", async () => {
  const session = await open();
  model.newTrack(session.store, 0, at(1));
  expect(session.status).toBe("saving");
  await settle();
  expect([session.status, xs(await open()), shelf.items]).toEqual(["saved", [1], []]);
  session.store.undo();
  await settle();
  expect(xs(await open())).toEqual([]);
});

const faults = [
  ["the network drops", { before: offline }, "offline"],
  ["a reply is lost", { after: offline }, "offline"],
  ["the sign-in expires", { before: fail(new ApiError("Sign in.", 403)) }, "signed-out"],
  ["the server fails", { before: fail(new ApiError("Broken.", 500)) }, "failed"],
] as const;

for (const reload of [false, true])
  test.each(faults)(
    `when %s, every edit is there once${reload ? " after a reload" : ""}`,
    async (_, fault, status) => {
      const session = await open();
      Object.assign(server, fault);
      const key = model.newTrack(session.store, 0, at(1));
      await settle();
      model.setKeyframe(session.store, key, 2, at(5));
      await settle();
      expect([session.status, session.unsaved]).toEqual([status, 2]);
      if (reload) session.close();
      Object.assign(server, { before: working, after: working });
      await settle();
      const shown = reload ? await open() : session;
      expect([xs(shown, 1), shown.status, shown.problem]).toEqual([[3], "saved", null]);
      expect([server.revision, shelf.items]).toEqual([2, []]);
    },
  );

test("edits that still cannot be sent at a reload appear once they can", async () => {
  const session = await open();
  server.before = (request) => request === "send" && offline();
  model.newTrack(session.store, 0, at(1));
  session.close();
  const reloaded = await open();
  expect(reloaded.status).toBe("offline");
  server.before = working;
  await settle();
  expect(xs(reloaded)).toEqual([1]);
});

test("an edit made while a save is in flight is saved too", async () => {
  const session = await open();
  const key = model.newTrack(session.store, 0, at(1));
  server.after = () => {
    server.after = working;
    model.setKeyframe(session.store, key, 0, at(2));
  };
  await settle();
  expect([session.status, xs(await open())]).toEqual(["saved", [2]]);
});

test("two tabs that edit different fish both end with both", async () => {
  const [first, second, key] = await twoTabs();
  model.setKeyframe(first.store, key, 0, at(2));
  model.newTrack(second.store, 0, at(7));
  await settle();
  await first.sync();
  expect([xs(first), xs(second), model.fishConflicts(second.store)]).toEqual([[2, 7], [2, 7], []]);
});

test.each([
  ["second", [3]],
  ["first", [2]],
  ["both", [2, 3]],
] as const)(
  "two tabs edit one fish: the conflict is named, and settled by keeping %s",
  async (keep, left) => {
    const [first, second, key] = await twoTabs();
    model.setKeyframe(first.store, key, 0, at(2));
    model.setKeyframe(second.store, key, 0, at(3));
    await settle();
    expect(xs(second)).toEqual([2, 3]);
    await first.sync();
    const [conflict] = model.fishConflicts(second.store) as [model.Conflict<model.Track>];
    expect([first, second].map(({ store }) => model.sideMadeHere(store, conflict))).toEqual([
      "first",
      "second",
    ]);
    await expect(second.submit()).rejects.toThrow("conflicts");
    model.settleFishConflict(second.store, conflict, keep);
    await settle();
    await first.sync();
    expect([xs(first), model.fishConflicts(first.store)]).toEqual([left, []]);
  },
);

test("news from another tab does not overwrite an edit made while it was on its way", async () => {
  const [first, second, key] = await twoTabs();
  model.setKeyframe(first.store, key, 0, at(2));
  await settle();
  const shown: number[][] = [];
  server.before = (request) => {
    if (request !== "tracks") return;
    server.before = working;
    model.setKeyframe(second.store, key, 0, at(3));
    second.store.subscribe(() => shown.push(xs(second)));
  };
  await second.sync();
  expect(shown).toEqual([[2, 3]]);
});

test("edits made while a long video loads are kept", async () => {
  const first = await open();
  const [key] = [1, 2, 3].map((x) => model.newTrack(first.store, 0, at(x)));
  await settle();
  const session = await Session.open(server, () => shelf);
  expect(session.loading).toBe(true);
  model.setKeyframe(session.store, key ?? "", 0, at(4));
  model.deleteTrack(session.store, model.newTrack(session.store, 0, at(9)));
  await settle();
  expect([session.loading, xs(session), xs(await open())]).toEqual([false, [2, 3, 4], [2, 3, 4]]);
});

test("a refused edit is reported and taken back, and those around it are saved", async () => {
  const session = await open();
  model.setSpecies(session.store, model.newTrack(session.store, 0, at(1)), UNKNOWN_TAXON);
  model.newTrack(session.store, 0, at(2));
  await settle();
  expect(session.problem).toMatch("No such species");
  expect(session.store.tracks()).toMatchObject([{ taxon: null }, { taxon: null }]);
});

test("a change too large for one request is sent in parts", async () => {
  const session = await open();
  const outline = contourShape(Array.from({ length: 3000 }, (_, i) => imagePoint(i / 7, i / 3)));
  const key = model.newTrack(session.store, 0, outline);
  for (let frame = 1; frame < 20; frame++) model.setKeyframe(session.store, key, frame, outline);
  model.deleteTrack(session.store, key);
  await settle();
  const send = vi.spyOn(server, "send");
  session.store.undo();
  await settle();
  expect(Math.max(...send.mock.calls.map((call) => JSON.stringify(call).length))).toBeLessThan(
    2 * REQUEST_CHARACTERS,
  );
  expect((await open()).store.track(key)?.keyframes).toHaveLength(20);
});

test("a browser that will not store edits says so, and still saves them", async () => {
  const session = await open();
  shelf.put = fail(new Error("Quota exceeded"));
  model.newTrack(session.store, 0, at(1));
  await vi.advanceTimersByTimeAsync(0);
  expect(session.durable).toBe(false);
  await settle();
  expect([session.durable, server.revision]).toEqual([true, 1]);
});

test("frames watched one by one are saved as one edit", async () => {
  const session = await open();
  for (let frame = 0; frame < 30; frame++) model.markWatched(session.store, frame, frame + 1);
  await settle();
  expect([server.coverage, server.revision]).toEqual([[[0, 30]], 1]);
});

test("submitting waits for every edit, and editing afterwards is a change to submit", async () => {
  const session = await open();
  model.newTrack(session.store, 0, at(1));
  server.before = offline;
  await expect(session.submit()).rejects.toThrow("not saved");
  server.before = working;
  await session.submit();
  expect([session.state, server.submitted]).toEqual(["submitted", 1]);
  model.newTrack(session.store, 0, at(2));
  expect(session.state).toBe("changed");
});

test("watching on and rejecting a proposal leave submitted work submitted", async () => {
  const session = await open();
  model.newTrack(session.store, 0, at(1));
  await session.submit();
  model.markWatched(session.store, 4, 5);
  session.store.commit("Reject proposal", { verdict: { lineage: "detector:1", rejected: true } });
  await settle();
  expect([session.state, server.coverage]).toEqual(["submitted", [[4, 5]]]);
  model.setCovered(session.store, 8, 9, true);
  expect(session.state).toBe("changed");
});

test("a fish that a closed tab left unsent is shown before anything is submitted", async () => {
  const [first, second] = await twoTabs();
  server.before = offline;
  model.newTrack(first.store, 0, at(2));
  await settle();
  first.close();
  server.before = working;
  await expect(second.submit()).rejects.toThrow("another tab");
  expect([xs(second), server.submitted]).toEqual([[1, 2], null]);
  await second.submit();
  expect(second.state).toBe("submitted");
});

test("two tabs that give out one number end with different ones, and can still undo", async () => {
  const [first, second] = await twoTabs();
  const keys = [first, second].map(({ store }, i) => model.newTrack(store, 0, at(i + 2)));
  await settle();
  await first.sync();
  for (const { store } of [first, second, await open()])
    expect(keys.map((key) => store.numberOf(key))).toEqual([2, 3]);
  second.store.undo();
  expect(xs(second)).toEqual([1, 2]);
});

test("after the frames are renumbered, a page saves in its own numbers and asks to be reloaded", async () => {
  const [first, second, key] = await twoTabs();
  model.setKeyframe(second.store, key, 0, at(7));
  await settle();
  server.frameCount -= 2;
  const send = vi.spyOn(server, "send");
  model.newTrack(first.store, 5, at(3));
  await settle();
  expect(send.mock.lastCall?.[1][0]?.frame_count).toBe(100_000);
  expect([first.status, xs(first)]).toEqual(["saved", [1]]);
  expect(first.problem).toContain("Reload the page");
});

test("after more still pictures are added, a page goes on taking in other tabs' edits", async () => {
  const [first, second, key] = await twoTabs();
  first.framesKeepNumbers = true;
  server.frameCount += 2;
  model.setKeyframe(second.store, key, 0, at(7));
  await settle();
  await first.sync();
  expect([first.problem, xs(first)]).toEqual([null, [7]]);
});

test("an edit made while an earlier one waits has the same base", async () => {
  const session = await open();
  const send = vi.spyOn(server, "send");
  const key = model.newTrack(session.store, 0, at(1));
  let replies = 0;
  server.after = () => replies++ < 2 && model.setKeyframe(session.store, key, replies, at(2));
  await settle();
  expect(send.mock.calls.map(([, [edit]]) => edit?.base_revision)).toEqual([0, 0, 0]);
});
