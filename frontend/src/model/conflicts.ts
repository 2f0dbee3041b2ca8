/** When two tabs edit one track, the server keeps both versions and marks the later. A person then chooses. */
import { replaceTracks } from "./operations";
import type { Store } from "./store";
import { firstFrame, type Track } from "./track";

export interface Conflict {
  /** The key of the marked track. */
  readonly key: string;
  /** The version that reached the server second, or null if that edit deleted the fish. */
  readonly mine: Track | null;
  /** The version that reached it first, or null likewise. */
  readonly theirs: Track | null;
  readonly frame: number;
  readonly message: string;
}

export function conflictsOf(store: Store): Conflict[] {
  return store
    .tracks()
    .filter(({ conflictOf }) => conflictOf)
    .map((track) => {
      const [mine, theirs] = [track.conflictOf === track.key ? null : track, store.track(track.conflictOf)];
      const name = `Fish ${store.numberOf((theirs ?? track).key)}`;
      const message =
        mine && theirs
          ? `${name} was also edited in another tab. Your version is kept as fish ${store.numberOf(track.key)}.`
          : `${name} was edited in one tab and deleted in another. The edited fish is kept.`;
      return { key: track.key, mine, theirs, frame: firstFrame(track), message };
    });
}

export function resolveConflict(store: Store, key: string, keep: "mine" | "theirs" | "both"): void {
  const conflict = conflictsOf(store).find((candidate) => candidate.key === key);
  if (!conflict) return;
  const { mine, theirs } = conflict;
  const versions: Record<string, Track | null> = {
    [key]: { ...((mine ?? theirs) as Track), conflictOf: "" },
  };
  const dropped = { mine: theirs, theirs: mine, both: null }[keep];
  if (dropped) versions[dropped.key] = null;
  replaceTracks(store, "Settle conflict", versions);
}
