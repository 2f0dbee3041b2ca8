/** Splitting and merging tracks. Neither moves a fish on any frame that it keeps. */
import { EditError } from "./changes";
import { type Coverage, intersect, subtract } from "./coverage";
import { replaceTracks, requireTrack } from "./operations";
import type { Store } from "./store";
import { indexAt, type Keyframe, presence, randomKey, stateAt, type Track } from "./track";

/** Keyframes that show the track from `start` to `stop` - 1, on all of which it must be present. */
function stretch(track: Track, start: number, stop: number): Keyframe[] {
  const first = stateAt(track, start) as Keyframe;
  if (stop - start === 1) return [first];
  const inner = track.keyframes.slice(indexAt(track, start) + 1, indexAt(track, stop - 2) + 1);
  return [first, ...inner, stateAt(track, stop - 1) as Keyframe];
}

function stretches(track: Track, ranges: Coverage): Keyframe[][] {
  return ranges.map(([start, stop]) => stretch(track, start, stop));
}

/** Stretches put in order, with the fish outside in the gaps between them. */
function stitch(parts: Keyframe[][]): Keyframe[] {
  const sorted = parts.toSorted((a, b) => (a[0] as Keyframe).frame - (b[0] as Keyframe).frame);
  return sorted.flatMap((part, i) => {
    const [last, next] = [part.at(-1) as Keyframe, sorted[i + 1]?.[0]];
    return next && next.frame > last.frame + 1
      ? [...part, { ...last, frame: last.frame + 1, outside: true }]
      : part;
  });
}

/** The track without these frames, or null if it has no others. */
export function withoutFrames(track: Track, frames: Coverage): Track | null {
  if (!frames.length) return track;
  const kept = subtract(presence(track), frames);
  return kept.length ? { ...track, keyframes: stitch(stretches(track, kept)) } : null;
}

/** The winner's shapes, and the loser's on the frames where the winner is absent. */
export function joinKeyframes(winner: Track, loser: Track): Keyframe[] {
  const own = presence(winner);
  return stitch([...stretches(winner, own), ...stretches(loser, subtract(presence(loser), own))]);
}

/** From `frame` on it is another fish. Returns that one's key. */
export function splitTrack(store: Store, key: string, frame: number): string {
  const track = requireTrack(store, key);
  const earlier = intersect(presence(track), [[0, frame]]);
  const later = subtract(presence(track), earlier);
  if (!earlier.length || !later.length)
    throw new EditError("To split a fish, go to a frame after its first and no later than its last.");
  const newKey = randomKey();
  replaceTracks(store, "Split", {
    [newKey]: { ...track, key: newKey, conflictOf: "", keyframes: stitch(stretches(track, later)) },
    [key]: { ...track, keyframes: stitch(stretches(track, earlier)) },
  });
  return newKey;
}

/** What must be asked before two tracks can be merged. */
export interface MergeQuestions {
  /** The two species, if both are named and differ. */
  species: readonly [number, number] | null;
  /** The frames on which both are present, if any. */
  overlap: Coverage | null;
}

export interface MergeAnswers {
  taxon?: number | null;
  /** The key of the track whose shapes are kept where both are present. */
  prefer?: string;
}

/**
 * Make `otherKey` part of `key`; the fish is outside in any gap between them.
 * Returns null when done. Otherwise nothing has changed, and it returns the questions still to answer.
 */
export function mergeTracks(
  store: Store,
  key: string,
  otherKey: string,
  answers: MergeAnswers = {},
): MergeQuestions | null {
  if (key === otherKey) throw new EditError("Choose a different fish to merge with.");
  const [track, other] = [requireTrack(store, key), requireTrack(store, otherKey)];
  const shared = intersect(presence(track), presence(other));
  const [a, b] = [track.taxon, other.taxon];
  const questions: MergeQuestions = {
    species: answers.taxon === undefined && a !== null && b !== null && a !== b ? [a, b] : null,
    overlap: answers.prefer === undefined && shared.length ? shared : null,
  };
  if (questions.species || questions.overlap) return questions;

  const [winner, loser] = answers.prefer === otherKey ? [other, track] : [track, other];
  const merged: Track = {
    ...track,
    taxon: answers.taxon === undefined ? (a ?? b) : answers.taxon,
    attributes: { ...other.attributes, ...track.attributes },
    lineage: track.lineage || other.lineage,
    keyframes: joinKeyframes(winner, loser),
  };
  replaceTracks(store, "Merge", { [key]: merged, [otherKey]: null });
  return null;
}
