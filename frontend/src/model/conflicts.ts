/** When two tabs edit one fish or one event, the server keeps both versions. A person then chooses. */
import type { MarkedEvent } from "./changes";
import { replaceTracks } from "./operations";
import type { Store } from "./store";
import type { Sides, Track } from "./track";

/** In the order that they reached the server. */
export type Side = "first" | "second";

/** A version is empty if its tab deleted the thing. That of a fish has several tracks after a split. */
export interface Conflict<T> extends Readonly<Record<Side, readonly T[]>> {
  /** The key of a track or an event that is marked as being in it. */
  readonly key: string;
}

const sidesOf = ({
  key,
  conflictOf = "",
  sides,
}: Pick<Track, "key" | "sides"> & { conflictOf?: string }): Sides =>
  sides ?? [[conflictOf], conflictOf === key ? [] : [key]];

export function fishConflicts(store: Store): Conflict<Track>[] {
  const marked = store.tracks().filter(({ conflictOf }) => conflictOf);
  const standing = (keys: readonly string[]) => keys.flatMap((key) => store.track(key) ?? []);
  return [...new Map(marked.map((track) => [JSON.stringify(sidesOf(track)), track])).values()].map(
    (track) => {
      const [first, second] = sidesOf(track);
      return { key: track.key, first: standing(first), second: standing(second) };
    },
  );
}

export function eventConflicts({ events }: Store): Conflict<MarkedEvent>[] {
  const standing = (keys: readonly string[]) => events.filter(({ key }) => keys.includes(key));
  return events
    .filter(({ conflictOf }) => conflictOf)
    .map((event) => {
      const [first, second] = sidesOf(event);
      return { key: event.key, first: standing(first), second: standing(second) };
    });
}

/** The version of a fish that was made in this tab, if just one was. */
export function sideMadeHere(store: Store, conflict: Conflict<Track>): Side | null {
  const isOurs = (side: Side) => conflict[side].some(({ key }) => store.wasEditedHere(key));
  if (isOurs("first") === isOurs("second")) return null;
  return isOurs("first") ? "first" : "second";
}

function chosen<T>({ first, second }: Conflict<T>, keep: Side | "both") {
  const kept = { first, second, both: [...first, ...second] }[keep];
  return { kept, dropped: [...first, ...second].filter((each) => !kept.includes(each)) };
}

export function settleFishConflict(store: Store, conflict: Conflict<Track>, keep: Side | "both"): void {
  const marker = store.track(conflict.key);
  if (!marker) return;
  const { kept, dropped } = chosen(conflict, keep);
  const [keptKeys, droppedKeys] = [kept.map(({ key }) => key), dropped.map(({ key }) => key)];
  const versions: Record<string, Track | null> = {};
  for (const track of store.tracks().filter(({ conflictOf }) => conflictOf)) {
    const sides = sidesOf(track);
    if (JSON.stringify(sides) === JSON.stringify(sidesOf(marker)))
      versions[track.key] = { ...track, conflictOf: "", sides: undefined };
    // A third tab's version was a rival of what is dropped, and so is now a rival of what is kept.
    else if (dropped.length && sides[1].length && droppedKeys.every((key) => sides[0].includes(key)))
      versions[track.key] = { ...track, sides: [[...new Set([...sides[0], ...keptKeys])], sides[1]] };
  }
  for (const key of droppedKeys) versions[key] = null;
  replaceTracks(store, "Settle conflict", versions);
}

export function settleEventConflict(
  store: Store,
  conflict: Conflict<MarkedEvent>,
  keep: Side | "both",
): void {
  const { kept, dropped } = chosen(conflict, keep);
  const unmarked = kept.filter(({ key }) => key === conflict.key);
  const events = [
    ...dropped.map((before) => ({ key: before.key, before, after: null })),
    ...unmarked.map((before) => ({ key: before.key, before, after: { ...before, conflictOf: "" } })),
  ];
  store.commit("Settle conflict", { events });
}
