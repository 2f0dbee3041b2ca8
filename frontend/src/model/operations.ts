/** The edits a person can make. Each is one step to undo, and throws an EditError if it cannot be made. */
import { MAX_VERTICES, type Shape } from "../geometry";
import { EditError, type Scope, type TrackChange } from "./changes";
import { type Coverage, intersect, subtract, union } from "./coverage";
import type { Store } from "./store";
import {
  type Keyframe,
  keyframeAt,
  machineRun,
  nearestSighting,
  Origin,
  randomKey,
  stateAt,
  type Track,
  withKeyframe,
  withPinnedFrame,
} from "./track";

// The server's limits, checked here too so that an edit is refused when it is made and not when it is saved.
export const MAX_COUNT = 1_000_000;
const MAX_COORDINATE = 1_000_000;

const PLAIN = { outside: false, occluded: false, count: 1, attributes: null };

export function requireTrack(store: Store, key: string): Track {
  const track = store.track(key);
  if (!track) throw new EditError("That fish has been deleted.");
  return track;
}

/** Put new versions of tracks in place. One with no sighting left is deleted. */
export function replaceTracks(store: Store, label: string, versions: Record<string, Track | null>): void {
  const tracks = Object.entries(versions)
    .map(([key, track]) => ({
      key,
      before: store.track(key),
      after: track?.keyframes.some(({ outside }) => !outside) ? track : null,
    }))
    .filter(({ before, after }) => before !== after);
  if (!tracks.length) return;
  if (store.framesAreLinked) store.commit(label, { tracks });
  else store.commit(label, { tracks, coverage: { add: newlyLabelled(store, tracks), remove: [] } });
}

/** The pictures of a set that are edited for the first time. That is part of the edit, so undo unlabels them. */
function newlyLabelled(store: Store, changes: readonly TrackChange[]): Coverage {
  const marks = changes.map(({ before, after }) => (after ?? before)?.keyframes ?? []);
  if (marks.some((keyframes) => keyframes.length > 1))
    throw new EditError("In an image set, a fish is on one picture only.");
  const pictures = union(
    marks.flat().map(({ frame }) => [frame, frame + 1]),
    [],
  );
  return subtract(pictures, store.coverage);
}

function checkFrame(store: Store, frame: number): void {
  if (!Number.isInteger(frame) || frame < 0 || frame >= store.frameCount)
    throw new EditError(`This video has no frame ${frame}.`);
}

export function drawnKeyframe(
  store: Store,
  frame: number,
  { box, contour }: Shape,
  like: Keyframe | null,
): Keyframe {
  checkFrame(store, frame);
  if (contour && (contour.length < 3 || contour.length > MAX_VERTICES))
    throw new EditError(`A contour needs from 3 to ${MAX_VERTICES} vertices.`);
  const numbers = [box.w, box.h, ...[box, ...(contour ?? [])].flatMap(({ x, y }) => [x, y])];
  if (!numbers.every((number) => Math.abs(number) <= MAX_COORDINATE) || box.w < 0 || box.h < 0)
    throw new EditError("That shape is not on the picture.");
  return { ...PLAIN, ...like, frame, box, contour, origin: Origin.drawn, certainty: null };
}

function putKeyframe(store: Store, label: string, track: Track, keyframe: Keyframe): void {
  replaceTracks(store, label, { [track.key]: withKeyframe(track, keyframe) });
}

/** Start a fish, and return its key. */
export function newTrack(store: Store, frame: number, shape: Shape, taxon: number | null = null): string {
  const key = randomKey();
  const keyframes = [drawnKeyframe(store, frame, shape, null)];
  replaceTracks(store, "New fish", {
    [key]: { key, taxon, attributes: {}, lineage: "", conflictOf: "", keyframes },
  });
  return key;
}

/** Put the fish at `shape` on this frame. With no shape, it is kept where it is or was last seen. */
export function setKeyframe(store: Store, key: string, frame: number, shape?: Shape): void {
  const track = requireTrack(store, key);
  const like = nearestSighting(track, frame);
  putKeyframe(
    store,
    "Set keyframe",
    track,
    drawnKeyframe(store, frame, shape ?? like ?? (track.keyframes[0] as Keyframe), like),
  );
}

/** Removing a fish's only sighting deletes the fish. */
export function removeKeyframe(store: Store, key: string, frame: number): void {
  const track = requireTrack(store, key);
  if (!keyframeAt(track, frame)) return;
  const keyframes = track.keyframes.filter((keyframe) => keyframe.frame !== frame);
  replaceTracks(store, "Remove keyframe", { [key]: { ...track, keyframes } });
}

/** The fish is out of view from this frame until its next keyframe, or is back in view. */
export function setOutside(store: Store, key: string, frame: number, outside: boolean): void {
  checkFrame(store, frame);
  const track = requireTrack(store, key);
  const [marker, like] = [keyframeAt(track, frame), nearestSighting(track, frame)];
  if (!outside) {
    const back = marker
      ? { ...marker, outside }
      : drawnKeyframe(store, frame, like ?? (track.keyframes[0] as Keyframe), like);
    if (!stateAt(track, frame)) putKeyframe(store, "Back in view", track, back);
    return;
  }
  if (marker?.outside || !like) return;
  // What the machine saw after the fish had left was something else.
  const strays = new Set(machineRun(track, frame, 1).run);
  const marked = withKeyframe(withPinnedFrame(track, frame - 1), { ...like, frame, outside });
  const edited = { ...marked, keyframes: marked.keyframes.filter((keyframe) => !strays.has(keyframe)) };
  if (edited.keyframes.every((keyframe) => keyframe.outside))
    throw new EditError("This is the fish's only sighting. Mark it outside on a later frame, or delete it.");
  replaceTracks(store, "Outside", { [key]: edited });
}

export function setState(
  store: Store,
  label: string,
  key: string,
  frame: number,
  change: (keyframe: Keyframe) => Keyframe,
): void {
  const track = requireTrack(store, key);
  const state = stateAt(track, frame);
  if (!state) throw new EditError("The fish is not in view on this frame.");
  const following = new Set(machineRun(track, frame, 1).run);
  const keyframes = track.keyframes.map((old) => (following.has(old) ? change(old) : old));
  putKeyframe(store, label, { ...track, keyframes }, change(state));
}

/** Like count and attributes, this holds from `frame` until the next keyframe that a person made. */
export function setOccluded(store: Store, key: string, frame: number, occluded: boolean): void {
  setState(store, occluded ? "Occluded" : "Not occluded", key, frame, (keyframe) => ({
    ...keyframe,
    occluded,
  }));
}

export function setCount(store: Store, key: string, frame: number, count: number): void {
  if (!Number.isInteger(count) || count < 1 || count > MAX_COUNT)
    throw new EditError(`A count is a whole number from 1 to ${MAX_COUNT}.`);
  setState(store, "Set count", key, frame, (keyframe) => ({ ...keyframe, count }));
}

export function setSpecies(store: Store, key: string, taxon: number | null): void {
  const track = requireTrack(store, key);
  if (track.taxon !== taxon) replaceTracks(store, "Set species", { [key]: { ...track, taxon } });
}

export function deleteTrack(store: Store, key: string): void {
  replaceTracks(store, "Delete fish", { [key]: null });
}

function unseen(store: Store, start: number, stop: number): Coverage {
  return subtract(intersect([[start, stop]], [[0, store.frameCount]]), store.coverage);
}

/** Mark frames from `start` up to `stop` as looked at, or not. */
export function setCovered(store: Store, start: number, stop: number, covered: boolean): void {
  const add = covered ? unseen(store, start, stop) : [];
  const remove = covered ? [] : intersect([[start, stop]], store.coverage);
  if (add.length || remove.length)
    store.commit(covered ? "Mark as looked at" : "Mark as not looked at", { coverage: { add, remove } });
}

/** Label a picture as having no fish. */
export function markNoFish(store: Store, frame: number): void {
  if (store.objectsAt(frame).length)
    throw new EditError("Fish are marked on this picture. Delete them first if there are none.");
  const add = unseen(store, frame, frame + 1);
  if (add.length) store.commit("No fish here", { coverage: { add, remove: [] } });
}

/** Mark frames as looked at because they were shown. Saved, but no step to undo. */
export function markWatched(store: Store, start: number, stop: number): void {
  const watched = unseen(store, start, stop);
  if (watched.length) store.commit(null, { watched });
}

export function setScope(store: Store, scope: Scope): void {
  store.commit("Set scope", { scope: { before: store.scope, after: scope } });
}
