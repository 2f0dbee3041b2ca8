/** What the simulated person and their network may do next. An edit that throws an EditError is skipped. */
import { expect, vi } from "vitest";
import { boxShape } from "../../geometry";
import * as model from "../../model";
import { readTrack } from "../wire";
import { assistsOf } from "./assists";
import type { Tab, World } from "./world";

export const FRAMES = 60;

export interface Turn extends Pick<World, "dice" | "ledger" | "setting"> {
  tab: Tab;
  store: model.Store;
  frame: number;
  /** One of the tab's fish, or "" if it has none. */
  key: string;
}

/** How often it is chosen, and what it does. */
type Action<T> = [weight: number, act: (turn: T) => unknown];

/** Far apart, so that no two are ever taken for one fish. */
const newShape = ({ ledger }: Turn) => boxShape({ x: ledger.unique() * 100, y: 0, w: 10, h: 10 });

const PROPOSALS = new model.ProposalSet(
  [0, 1, 2, 3, 4, 5].map((i) => {
    const keyframes = [0, 1].map((j) => ({ frame: 10 * i + 3 * j, box: [-100 * i - j - 50, 0, 10, 10] }));
    const fields = { key: `${i}`, lineage: `detector:${i}`, taxon: null, attributes: {}, conflict_of: "" };
    return model.proposalOf(readTrack({ ...fields, keyframes }));
  }),
);

/** The first on offer, so that two tabs often decide on the same one. */
const onProposal = (act: (turn: Turn, proposal: model.Proposal) => unknown) => (turn: Turn) => {
  const [proposal] = turn.tab.session?.loading ? [] : PROPOSALS.undecided(turn.store);
  return proposal && act(turn, proposal);
};

function draw(turn: Turn): void {
  const { store, dice, frame, setting } = turn;
  const key = model.newTrack(store, frame, newShape(turn), dice.pick(setting.taxa));
  model.setKeyframe(store, key, dice.below(FRAMES), newShape(turn));
}

/** Draw the fish that a proposal is of, and then accept the proposal. */
function acceptOnDrawn({ store, ledger }: Turn, proposal: model.Proposal): void {
  const { frame, box } = proposal.samples[0] as model.Keyframe;
  const key = model.newTrack(store, frame + 1, boxShape({ ...box, x: box.x + ledger.unique() / 256 }));
  const drawn = PROPOSALS.fishUnder(store, proposal);
  expect(drawn.length).toBe(1);
  model.joinProposal(store, proposal, drawn[0]?.key ?? key, drawn);
}

/** Now and then the machine finds nothing. */
const answers = (turn: Turn) => () => (turn.dice.below(8) ? newShape(turn) : null);

function note({ store, key, ledger }: Turn): void {
  const track = model.requireTrack(store, key);
  model.replaceTracks(store, "Note", { [key]: { ...track, attributes: { note: ledger.unique() } } });
}

function markEvent({ store, dice, ledger, frame }: Turn): void {
  const [event] = store.events;
  const [label, stretch] = [`${ledger.unique()}`, { start: frame, stop: frame + 1 }];
  if (!event) model.putEvent(store, { key: `event ${label}`, label, ...stretch, fish: [] });
  else if (dice.below(4)) model.putEvent(store, { ...event, ...(dice.below(3) ? { label } : stretch) });
  else model.deleteEvent(store, event);
}

function settleConflict({ store, dice }: Turn): void {
  const conflict = dice.pick(model.fishConflicts(store));
  if (conflict) model.settleFishConflict(store, conflict, dice.below(2) ? "first" : "second");
}

export const EDITS: Record<string, Action<Turn>> = {
  draw: [2, draw],
  move: [5, (turn) => model.setKeyframe(turn.store, turn.key, turn.frame, newShape(turn))],
  removeKeyframe: [
    1,
    ({ store, key, dice }) =>
      model.removeKeyframe(store, key, dice.pick(store.track(key)?.keyframes ?? [])?.frame ?? 0),
  ],
  rename: [
    2,
    ({ store, key, dice, setting }) => model.setSpecies(store, key, dice.pick(setting.taxa) ?? null),
  ],
  note: [2, note],
  delete: [1, ({ store, key }) => model.deleteTrack(store, key)],
  split: [5, ({ store, key, frame }) => model.splitTrack(store, key, frame)],
  merge: [
    2,
    ({ store, key, dice }) =>
      model.mergeTracks(store, key, dice.pick(store.tracks())?.key ?? "", { taxon: null, prefer: key }),
  ],
  accept: [2, onProposal(({ store }, proposal) => model.acceptProposal(store, proposal, null))],
  reject: [1, onProposal(({ store }, proposal) => model.rejectProposal(store, proposal))],
  join: [1, onProposal(({ store, key }, proposal) => model.joinProposal(store, proposal, key))],
  acceptOnDrawn: [1, onProposal(acceptOnDrawn)],
  outline: [2, (turn) => assistsOf(turn.store).click(turn.frame, newShape(turn))],
  outlineAgain: [2, (turn) => assistsOf(turn.store).click(turn.frame, newShape(turn), turn.key)],
  outlineArrives: [4, (turn) => assistsOf(turn.store).answerOutline(answers(turn))],
  propagate: [2, ({ store, key }) => assistsOf(store).propagate(key, FRAMES)],
  correct: [2, (turn) => assistsOf(turn.store).correct(turn.key, newShape(turn))],
  trackerAnswers: [4, (turn) => assistsOf(turn.store).answerTracker(answers(turn))],
  event: [3, markEvent],
  watch: [1, ({ store, frame }) => model.markWatched(store, frame, frame + 1)],
  cover: [1, ({ store, frame, dice }) => model.setCovered(store, frame, frame + 5, dice.below(3) > 0)],
  undo: [3, ({ store }) => store.undo()],
  redo: [1, ({ store }) => store.redo()],
  settleConflict: [1, settleConflict],
};

export const HAPPENINGS: Record<string, Action<Tab>> = {
  moveMessage: [8, (tab) => tab.moveMessage()],
  drain: [3, (tab) => tab.drain()],
  wait: [4, () => vi.advanceTimersByTime(2000)],
  focus: [2, (tab) => void tab.session?.sync()],
  cutOrMend: [2, (tab) => Object.assign(tab, { isOffline: !tab.isOffline })],
  reload: [1, (tab) => tab.reload()],
};
