import { type ChangeSet, invert } from "./changes";
import type { Track } from "./track";

const MAX_STEPS = 300;

/** What one gesture did, in order. */
export interface Step {
  readonly label: string;
  changes: readonly ChangeSet[];
}

export const reverse = ({ label, changes }: Step): Step => ({
  label,
  changes: changes.map(invert).reverse(),
});

export class History {
  done: Step[] = [];
  undone: Step[] = [];

  record(step: Step): void {
    this.done = [...this.done.slice(1 - MAX_STEPS), step];
    this.undone = [];
  }

  /** Rewrite history as if `step` had also done `edit` to a track, so that later steps undo without losing it. */
  amend(step: Step, key: string, edit: (track: Track) => Track): void {
    const edited = (track: Track | null) => track && edit(track);
    for (const later of [...this.done.slice(this.done.indexOf(step)), ...this.undone])
      later.changes = later.changes.map((change) => ({
        ...change,
        tracks: change.tracks?.map((one) =>
          one.key === key
            ? { key, before: later === step ? one.before : edited(one.before), after: edited(one.after) }
            : one,
        ),
      }));
  }

  /** Drop the steps that would overwrite what another tab did to these tracks and events. */
  forget(keys: readonly string[]): void {
    this.done = without(this.done, keys);
    this.undone = without(this.undone, keys);
  }
}

function without(steps: Step[], keys: readonly string[]): Step[] {
  const stale = new Set(keys);
  const kept = steps.toReversed().filter(({ changes }) => {
    const touched = changes.flatMap(({ tracks = [], events = [] }) =>
      [...tracks, ...events].map(({ key }) => key),
    );
    if (!touched.some((key) => stale.has(key))) return true;
    // The steps beneath a dropped one no longer start from what is there.
    for (const key of touched) stale.add(key);
    return false;
  });
  return kept.reverse();
}
