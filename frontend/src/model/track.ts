/** A track is sorted keyframes, interpolated on reading, by the rules of annotator/core/keyframes.py. */
import { lerp, type Shape, tween } from "../geometry";

export const Origin = { drawn: 0, interpolated: 1, machine: 2, accepted: 3 } as const;
export type Origin = (typeof Origin)[keyof typeof Origin];
export type Attributes = Readonly<Record<string, unknown>>;

export interface Keyframe extends Shape {
  readonly frame: number;
  /** Absent from here until the next visible keyframe. The coordinates are not a sighting. */
  readonly outside: boolean;
  readonly occluded: boolean;
  readonly origin: Origin;
  readonly certainty: number | null;
  /** How many fish the object stands for. */
  readonly count: number;
  readonly attributes: Attributes | null;
}

/** In a conflict, the keys of the tracks of the version that reached the server first, and of the second. */
export type Sides = readonly [first: readonly string[], second: readonly string[]];

/** Never changed in place: an edit makes a new one that shares the keyframes it left alone. */
export interface Track {
  readonly key: string;
  /** The id of its species, or null while unnamed. */
  readonly taxon: number | null;
  readonly attributes: Attributes;
  /** Names the track that this one is a copy of; empty for original work. */
  readonly lineage: string;
  /** The key of the track that this one is a rival version of, until someone chooses; otherwise empty. */
  readonly conflictOf: string;
  readonly sides?: Sides;
  /** In order of frame, and never empty. */
  readonly keyframes: readonly Keyframe[];
}

/** One fish on one frame. */
export interface FrameObject extends Keyframe {
  readonly track: Track;
  readonly isKeyframe: boolean;
}

/** The index of the last keyframe on or before `frame`, or -1. */
export function indexAt({ keyframes }: Track, frame: number): number {
  let [low, high] = [-1, keyframes.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((keyframes[middle] as Keyframe).frame <= frame) low = middle;
    else high = middle;
  }
  return low;
}

export const firstFrame = (track: Track): number => track.keyframes[0]?.frame ?? 0;
export const lastFrame = (track: Track): number => track.keyframes.at(-1)?.frame ?? 0;

export function keyframeAt(track: Track, frame: number): Keyframe | null {
  const keyframe = track.keyframes[indexAt(track, frame)];
  return keyframe?.frame === frame ? keyframe : null;
}

export function previousKeyframe(track: Track, frame: number): Keyframe | null {
  return track.keyframes[indexAt(track, frame - 1)] ?? null;
}

export function nextKeyframe(track: Track, frame: number): Keyframe | null {
  return track.keyframes[indexAt(track, frame) + 1] ?? null;
}

/** A sighting that the machine placed, and so may place again. Where a fish leaves is never its to move. */
export const byMachine = ({ origin, outside }: Keyframe): boolean =>
  !outside && (origin === Origin.machine || origin === Origin.accepted);

export type Direction = 1 | -1;

/** The machine's keyframes beyond `frame`, nearest first, and the first other keyframe, which ends them. */
export function machineRun(
  track: Track,
  frame: number,
  direction: Direction,
): { run: Keyframe[]; end: Keyframe | null } {
  const run: Keyframe[] = [];
  for (let i = direction > 0 ? indexAt(track, frame) + 1 : indexAt(track, frame - 1); ; i += direction) {
    const keyframe = track.keyframes[i];
    if (!keyframe || !byMachine(keyframe)) return { run, end: keyframe ?? null };
    run.push(keyframe);
  }
}

/** The nearest keyframe beyond `frame` that is not the machine's, else the last of those that are. */
export function nearestOwnKeyframe(track: Track, frame: number, direction: Direction): Keyframe | null {
  const { run, end } = machineRun(track, frame, direction);
  return end ?? run.at(-1) ?? null;
}

// Aligning two contours costs far more than blending them, and playback asks for one pair many times.
const tweens = new WeakMap<Keyframe, { to: Keyframe; at: (fraction: number) => Shape }>();

/** The fish on `frame`, or null where it is absent. */
export function stateAt(track: Track, frame: number): Keyframe | null {
  const index = indexAt(track, frame);
  const [from, to] = [track.keyframes[index], track.keyframes[index + 1]];
  if (!from || from.outside) return null;
  if (from.frame === frame) return from;
  if (!to) return null;
  const held = { ...from, frame, origin: Origin.interpolated };
  if (to.outside) return held;
  let known = tweens.get(from);
  if (known?.to !== to) {
    known = { to, at: tween(from, to) };
    tweens.set(from, known);
  }
  const fraction = (frame - from.frame) / (to.frame - from.frame);
  const certainty =
    from.certainty === null || to.certainty === null ? null : lerp(from.certainty, to.certainty, fraction);
  return { ...held, ...known.at(fraction), certainty };
}

export function objectAt(track: Track, frame: number): FrameObject | null {
  const state = stateAt(track, frame);
  return state && { ...state, track, isKeyframe: keyframeAt(track, frame) !== null };
}

/** Where the fish was last seen up to `frame`, else where it is first seen: a start for continuing it. */
export function nearestSighting(track: Track, frame: number): Keyframe | null {
  const visible = (keyframe: Keyframe) => !keyframe.outside;
  const earlier = track.keyframes.slice(0, indexAt(track, frame) + 1);
  return stateAt(track, frame) ?? earlier.findLast(visible) ?? track.keyframes.find(visible) ?? null;
}

const presences = new WeakMap<Track["keyframes"], [number, number][]>();

/** The half-open ranges of frames on which the fish is present. */
export function presence({ keyframes }: Track): readonly (readonly [start: number, stop: number])[] {
  const known = presences.get(keyframes);
  if (known) return known;
  const ranges: [number, number][] = [];
  keyframes.forEach(({ frame, outside }, i) => {
    if (outside) return;
    const [open, stop] = [ranges.at(-1), keyframes[i + 1]?.frame ?? frame + 1];
    if (open?.[1] === frame) open[1] = stop;
    else ranges.push([frame, stop]);
  });
  presences.set(keyframes, ranges);
  return ranges;
}

/** The track with this keyframe added, or put in place of the one on its frame. */
export function withKeyframe(track: Track, keyframe: Keyframe): Track {
  const replaced = keyframeAt(track, keyframe.frame) ? 1 : 0;
  const at = indexAt(track, keyframe.frame) + 1 - replaced;
  return { ...track, keyframes: track.keyframes.toSpliced(at, replaced, keyframe) };
}

/** The track with a keyframe on `frame` if the fish is there, so that edits beyond it move nothing before it. */
export function withPinnedFrame(track: Track, frame: number): Track {
  const state = stateAt(track, frame);
  return state && !keyframeAt(track, frame) ? withKeyframe(track, state) : track;
}

/** 128 random bits. `crypto.randomUUID` is missing on plain-HTTP networks. */
export function randomKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
