/** MaxN: the most fish of a species on any one frame, by the rules of annotator/core/survey/maxn.py. */
import type { Range } from "./coverage";
import type { Track } from "./track";

export interface Peak {
  taxon: number | null;
  maxn: number;
  /** The earliest that has so many. */
  frame: number;
  /** The earliest that has any. */
  first: number;
}

/** Each species' peak within a range of frames, the highest first. It costs keyframes, not frames. */
export function findPeaks(tracks: readonly Track[], [start, stop]: Range): Peak[] {
  const changes = new Map<number | null, Map<number, number>>();
  for (const { taxon, keyframes } of tracks) {
    const own = changes.get(taxon) ?? new Map<number, number>();
    changes.set(taxon, own);
    keyframes.forEach(({ frame, outside, count }, i) => {
      const from = Math.max(frame, start);
      const to = Math.min(keyframes[i + 1]?.frame ?? frame + 1, stop);
      if (outside || from >= to) return;
      addChange(own, from, count);
      addChange(own, to, -count);
    });
  }
  const found: Peak[] = [];
  for (const [taxon, own] of changes) {
    const frames = Uint32Array.from(own.keys()).sort();
    const peak = { taxon, maxn: 0, frame: 0, first: frames[0] ?? 0 };
    let inView = 0;
    for (const frame of frames) {
      inView += own.get(frame) ?? 0;
      if (inView > peak.maxn) Object.assign(peak, { maxn: inView, frame });
    }
    if (peak.maxn) found.push(peak);
  }
  return found.sort((a, b) => b.maxn - a.maxn);
}

/** Changes that cancel are dropped, so a track with a keyframe on every frame leaves only its ends. */
function addChange(changes: Map<number, number>, frame: number, fish: number): void {
  const sum = (changes.get(frame) ?? 0) + fish;
  if (sum) changes.set(frame, sum);
  else changes.delete(frame);
}
