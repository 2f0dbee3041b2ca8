/** Random edits in two tabs on a bad network, after which all agree and nothing is lost or doubled. */
import { expect, test, vi } from "vitest";
import * as model from "../../model";
import type { Session } from "../session";
import { EDITS, FRAMES, HAPPENINGS } from "./actions";
import { marksIn, repeatsIn, sightingsOf } from "./ledger";
import { type Dice, quiet, type Setting, type Tab, World } from "./world";

const ROUNDS = 3;
const STEPS = 36;

const setting = JSON.parse(process.env.SHOALMARK_SIMULATION as string) as Setting;

function choose<T>(dice: Dice, table: Record<string, [number, T]>): [string, T] {
  const lots = Object.entries(table).flatMap(([name, [weight, act]]) => Array(weight).fill([name, act]));
  return dice.pick(lots);
}

/** Returns what was done, for the report of a failure. */
async function takeTurn(world: World): Promise<string> {
  const { dice, ledger, tabs } = world;
  const tab = dice.pick(tabs) as Tab;
  const store = tab.session?.store;
  if (!store || dice.below(2)) {
    const [name, happen] = choose(dice, HAPPENINGS);
    await happen(tab);
    return `${tabs.indexOf(tab)} ${name}`;
  }
  const [name, edit] = choose(dice, EDITS);
  // Mostly the same few fish, so that the tabs get in each other's way.
  const key = dice.pick(dice.below(4) ? store.tracks().slice(0, 3) : store.tracks())?.key ?? "";
  try {
    await edit({ dice, ledger, setting, tab, store, key, frame: dice.below(FRAMES) });
  } catch (error) {
    if (!(error instanceof model.EditError)) throw error;
    return "";
  }
  return `${tabs.indexOf(tab)} ${name} ${store.numberOf(key)}`;
}

function contentsOf({ store, status }: Session) {
  const tracks = store.tracks().map((track) => ({ ...track, number: store.numberOf(track.key) }));
  const events = Object.fromEntries(
    store.events.map((each) => [each.key, { ...each, conflictOf: each.conflictOf ?? "" }]),
  );
  return { status, tracks, events, rejected: store.rejected, coverage: store.coverage };
}

/** Returns the ground truth that the server and every tab have. */
async function expectAgreement(world: World, story: string): Promise<model.Store> {
  const sessions = await world.settle();
  const afresh = await world.openAfresh();
  expect(world.ledger.refusals, story).toEqual([]);
  for (const session of sessions) expect(contentsOf(session), story).toEqual(contentsOf(afresh));
  const { store } = afresh;
  expect(repeatsIn(store.tracks().map(({ key }) => `${store.numberOf(key)}`)), story).toEqual([]);
  return store;
}

/** Keep one version of each, and whatever was edited in one tab and deleted in another. */
function settleConflicts(store: model.Store, dice: Dice): void {
  const side = ({ first, second }: model.Conflict<unknown>) =>
    first.length && second.length ? (dice.below(2) ? "first" : "second") : "both";
  for (let [next] = model.fishConflicts(store); next; [next] = model.fishConflicts(store))
    model.settleFishConflict(store, next, side(next));
  for (let [next] = model.eventConflicts(store); next; [next] = model.eventConflicts(store))
    model.settleEventConflict(store, next, side(next));
}

async function playRound(world: World, agreed: model.Store): Promise<model.Store> {
  const { ledger, dice } = world;
  ledger.restart(agreed);
  const turns = [];
  for (let step = 0; step < STEPS; step++) {
    turns.push(await takeTurn(world));
    await quiet();
  }
  const story = `after ${turns.filter(Boolean).join(", ")}`;

  const saved = await expectAgreement(world, story);
  const { wanted } = ledger;
  const lostFrom = (store: model.Store) => wanted.filter((mark) => !marksIn(store).includes(mark));
  expect(lostFrom(saved), `lost ${story}`).toEqual([]);
  const disputed = model.fishConflicts(saved).flatMap(({ first, second }) => [...first, ...second]);
  const undisputed = saved.tracks().filter((track) => !disputed.includes(track));
  const revived = undisputed.flatMap(sightingsOf).filter((mark) => ledger.isUnwanted(mark));
  expect(revived, `brought back ${story}`).toEqual([]);

  const arbitrated = new Set(ledger.arbitrated);
  settleConflicts(world.tabs[0]?.session?.store as model.Store, dice);
  const settled = await expectAgreement(world, `settling ${story}`);
  const doubled = repeatsIn(settled.tracks().flatMap(sightingsOf)).filter((mark) => !arbitrated.has(mark));
  expect(doubled, `doubled ${story}`).toEqual([]);
  // What both tabs had at the start, and neither took away, is in whichever version is kept.
  const old = agreed.tracks().flatMap(sightingsOf);
  const dropped = lostFrom(settled).filter((mark) => old.includes(mark) && !arbitrated.has(mark));
  expect(dropped, `lost by settling ${story}`).toEqual([]);
  return settled;
}

test.each(Object.keys(setting.groundTruths).map(Number))("seed %i", async (seed) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  const world = new World(setting, seed);
  const { dice, ledger, tabs } = world;
  // Keys too, so that a seed always plays out alike.
  vi.spyOn(crypto, "getRandomValues").mockImplementation((bytes) =>
    (bytes as Uint8Array).map(() => dice.below(256)),
  );
  const [first] = (await world.settle()) as [Session];
  for (const frame of [0, 20, FRAMES - 1])
    EDITS.draw?.[1]({ dice, ledger, setting, tab: tabs[0] as Tab, store: first.store, key: "", frame });
  let agreed = await expectAgreement(world, "at the start");
  for (let round = 0; round < ROUNDS; round++) agreed = await playRound(world, agreed);
  vi.clearAllTimers();
});
