/** What the tracker is asked, and how its answers join a track without harming a person's work. */
import type { Shape } from "../geometry";
import { isDot } from "../geometry";
import { EditError, type UndoStep } from "./changes";
import { boxOverlap, SAME_PLACE_OVERLAP } from "./events";
import { replaceTracks } from "./operations";
import type { Store } from "./store";
import {
  type Direction,
  type FrameObject,
  type Keyframe,
  keyframeAt,
  machineRun,
  Origin,
  stateAt,
  type Track,
  withKeyframe,
} from "./track";

/** Where the tracker found the fish on one frame. */
export interface TrackerSighting extends Shape {
  readonly frame: number;
  readonly certainty: number;
  readonly doubtful: boolean;
}

/** One request to the tracker. */
export interface TrackerLeg {
  /** The track as it was when the tracker was asked. */
  readonly track: Track;
  readonly from: Keyframe;
  /** The last frame to fill. */
  readonly until: number;
  /** For a refit, the keyframe just after `until`, at which it must arrive. */
  readonly to: Keyframe | null;
  /** Whether it may add frames, or only place the machine's again. */
  readonly adds: boolean;
}

/** Doubt is kept as a low certainty, so that it is saved with the frame and adds nothing to exports. */
const DOUBTFUL_BELOW = 0.5;

export const isDoubtful = ({ origin, outside, certainty }: Keyframe): boolean =>
  origin === Origin.machine && !outside && certainty !== null && certainty < DOUBTFUL_BELOW;

/** The first frame of each unbroken stretch of doubtful ones. */
export function doubtfulStarts({ keyframes }: Track): number[] {
  return keyframes
    .filter((keyframe, i) => isDoubtful(keyframe) && !(i && isDoubtful(keyframes[i - 1] as Keyframe)))
    .map(({ frame }) => frame);
}

/** Follow a fish from `frame` up to the next keyframe that a person made, or to the end of the video. */
export function planPropagation(
  track: Track,
  frame: number,
  direction: Direction,
  stop: number,
  start = 0,
): TrackerLeg {
  const from = stateAt(track, frame);
  if (!from)
    throw new EditError("The fish is not marked on this frame. Mark it, or go to a frame where it is.");
  if (isDot(from)) throw new EditError("A dot has no shape to follow. Outline its fish first, with Shift+S.");
  const { end } = machineRun(track, frame, direction);
  const until = Math.min(Math.max(end ? end.frame - direction : direction * Infinity, start), stop - 1);
  if (until === frame)
    throw new EditError(
      end ? `Frame ${end.frame} already has your keyframe.` : "There are no more frames this way.",
    );
  return { track, from, until, to: null, adds: true };
}

/** What to work out again now that a person has placed the fish on `frame`. */
export function planRefits(track: Track, frame: number): TrackerLeg[] {
  const here = keyframeAt(track, frame);
  if (!here) return [];
  const between = (from: Keyframe, to: Keyframe) => ({ track, from, until: to.frame - 1, to, adds: false });
  const [earlier, later] = [machineRun(track, frame, -1), machineRun(track, frame, 1)];
  const last = later.run.at(-1);
  const legs: TrackerLeg[] = [];
  if (earlier.run.length && earlier.end && !earlier.end.outside) legs.push(between(earlier.end, here));
  if (last && later.end && !later.end.outside) legs.push(between(here, later.end));
  else if (last) legs.push({ track, from: here, until: last.frame, to: null, adds: false });
  return legs;
}

/** The fish and frame that a step moved or reshaped by hand, if that is what it did. */
export function correctionIn({ changes }: UndoStep): { key: string; frame: number } | null {
  const [change, ...others] = changes.flatMap(({ tracks = [] }) => tracks);
  if (!change?.before || !change.after || others.length) return null;
  const old = new Set(change.before.keyframes);
  const [made, ...more] = change.after.keyframes.filter((keyframe) => !old.has(keyframe));
  if (!made || more.length || made.outside || made.origin !== Origin.drawn) return null;
  return keyframeAt(change.before, made.frame)?.box === made.box
    ? null
    : { key: change.key, frame: made.frame };
}

const directionOf = ({ from, until }: TrackerLeg): Direction => (until > from.frame ? 1 : -1);

/** Whether the leg still speaks for `frame`: its ends are where they were, and nobody has stepped in between. */
function legReaches(leg: TrackerLeg, track: Track, frame: number): boolean {
  const { from, to } = leg;
  const start = keyframeAt(track, from.frame);
  if (start ? start.box !== from.box || start.outside : keyframeAt(leg.track, from.frame)) return false;
  const { end } = machineRun(track, from.frame, directionOf(leg));
  if (to) return end?.box === to.box && !end.outside;
  return !end || (end.frame - frame) * directionOf(leg) > 0;
}

/**
 * Another fish whose marks begin just where the tracker has got to. It is probably the same fish, and going on would
 * double it. One that was in view a frame earlier is only being crossed. On its first frame a leg passes anything.
 */
export function fishMet(store: Store, leg: TrackerLeg, { frame, box }: TrackerSighting): Track | null {
  const previous = frame - directionOf(leg);
  if (previous === leg.from.frame) return null;
  const isMet = ({ track, box: theirs }: FrameObject) =>
    track.key !== leg.track.key && !stateAt(track, previous) && boxOverlap(theirs, box) >= SAME_PLACE_OVERLAP;
  return store.objectsAt(frame).find(isMet)?.track ?? null;
}

/** The track with the tracker's answer in it; the same track if that frame is not the leg's to change. */
export function withSighting(leg: TrackerLeg, track: Track, sighting: TrackerSighting): Track {
  const { frame, box, contour, doubtful } = sighting;
  const within =
    (frame - leg.from.frame) * directionOf(leg) > 0 && (leg.until - frame) * directionOf(leg) >= 0;
  const old = keyframeAt(track, frame);
  const untouched = old?.box === keyframeAt(leg.track, frame)?.box;
  if (!within || !untouched || !(old || leg.adds) || !legReaches(leg, track, frame)) return track;
  const certainty = doubtful
    ? Math.min(sighting.certainty, DOUBTFUL_BELOW - 0.01)
    : Math.max(sighting.certainty, DOUBTFUL_BELOW);
  const keyframe = { ...(old ?? leg.from), frame, box, contour, origin: Origin.machine, certainty };
  const anchored = keyframeAt(track, leg.from.frame) ? track : withKeyframe(track, leg.from);
  return withKeyframe(anchored, keyframe);
}

/** A leg that is under way. */
export interface TrackerRun {
  readonly leg: TrackerLeg;
  /** The step that its frames belong to. A propagation has none until its first frame comes. */
  step: UndoStep | null;
}

/** Take in some of the tracker's answers. Returns false, and changes nothing, if the run has been overtaken. */
export function takeSightings(store: Store, run: TrackerRun, sightings: readonly TrackerSighting[]): boolean {
  const { leg, step } = run;
  const { key } = leg.track;
  const [track, first] = [store.track(key), sightings[0]];
  if (!track || !first || (step && !store.stands(step)) || !legReaches(leg, track, first.frame)) return false;
  const edit = (old: Track) => sightings.reduce((so, sighting) => withSighting(leg, so, sighting), old);
  if (step) store.amend(step, key, edit);
  else {
    replaceTracks(store, "Propagate", { [key]: edit(track) });
    if (store.track(key) !== track) run.step = store.lastStep;
  }
  return true;
}
