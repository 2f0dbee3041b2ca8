/** Behaviours marked by hand. Their fish are found by the rule of annotator/core/same_fish.py. */

import { type Box, iou } from "../geometry";
import { type Anchor, EditError, type MarkedEvent } from "./changes";
import type { Store } from "./store";
import { presence, stateAt, type Track } from "./track";

export const MAX_LABEL = 100;
const MAX_FISH = 200;
const SIGHTINGS = 30;
/** Two marks are on one fish, however loosely they were drawn. */
export const SAME_FISH_OVERLAP = 0.3;
/** A machine's result repeats a mark. */
export const SAME_PLACE_OVERLAP = 0.5;
/** The pixels that a click spans when there is no box to lend it a size. */
const CLICK_SIZE = 16;

export const appearsIn = (track: Track, start: number, stop: number): boolean =>
  presence(track).some(([from, to]) => from < stop && to > start);

/** Sightings spread evenly over the frames from `start` to `stop` on which the fish is in view. */
export function anchorOf(track: Track, start: number, stop: number): Anchor {
  const frames = presence(track).flatMap(([from, to]) => {
    const first = Math.max(from, start);
    return Array.from({ length: Math.min(to, stop) - first }, (_, i) => first + i);
  });
  const count = Math.min(frames.length, SIGHTINGS);
  return Array.from({ length: count }, (_, i) => {
    const frame = frames[Math.round((i * (frames.length - 1)) / Math.max(1, count - 1))] as number;
    return { frame, box: stateAt(track, frame)?.box as Box };
  });
}

/** The IoU of two boxes. A click takes the size of the box that it is compared with. */
export function boxOverlap(a: Box, b: Box): number {
  const sized = (box: Box): Box => {
    const w = box.w || Math.max(a.w, b.w) || CLICK_SIZE;
    const h = box.h || Math.max(a.h, b.h) || CLICK_SIZE;
    return { x: box.x + (box.w - w) / 2, y: box.y + (box.h - h) / 2, w, h };
  };
  return iou(sized(a), sized(b));
}

/** Which tracks are this fish: the one that overlaps it most, then the same where that one is absent. */
export function findFish(store: Store, anchor: Anchor): Track[] {
  const frames = anchor.map(({ frame }) => frame);
  const candidates = store.tracksWithin(Math.min(...frames), Math.max(...frames) + 1);
  const found: Track[] = [];
  let unclaimed = anchor;
  const total = (track: Track) =>
    unclaimed.reduce((sum, { frame, box }) => {
      const state = stateAt(track, frame);
      const overlap = state ? boxOverlap(state.box, box) : 0;
      return overlap >= SAME_FISH_OVERLAP ? sum + overlap : sum;
    }, 0);
  while (unclaimed.length) {
    const totals = candidates.map(total);
    const most = Math.max(0, ...totals);
    const best = most > 0 && candidates[totals.indexOf(most)];
    if (!best) break;
    found.push(best);
    unclaimed = unclaimed.filter(({ frame }) => !stateAt(best, frame));
  }
  return found;
}

/** Add an event, or replace the one with its key. */
export function putEvent(store: Store, event: MarkedEvent): void {
  const { key, start, stop, fish } = event;
  const label = event.label.trim().replace(/\s+/g, " ");
  if (!label || label.length > MAX_LABEL)
    throw new EditError(`Give the event a label of up to ${MAX_LABEL} characters.`);
  if (start < 0 || stop <= start || stop > store.frameCount)
    throw new EditError(
      `An event lies within frames 0 to ${store.frameCount - 1}, and ends after it starts.`,
    );
  if (fish.length > MAX_FISH) throw new EditError(`An event may have up to ${MAX_FISH} fish.`);
  const before = store.events.find((each) => each.key === key) ?? null;
  store.commit(before ? "Change event" : "Mark event", {
    events: [{ key, before, after: { ...event, label } }],
  });
}

export function deleteEvent(store: Store, event: MarkedEvent): void {
  store.commit("Delete event", { events: [{ key: event.key, before: event, after: null }] });
}
