/** Frames from `start` up to, but not including, `stop`. */
export type Range = readonly [start: number, stop: number];
/** A set of frames as sorted ranges that do not touch. */
export type Coverage = readonly Range[];

export function union(a: Coverage, b: Coverage): Coverage {
  const merged: [number, number][] = [];
  for (const [start, stop] of [...a, ...b].sort((p, q) => p[0] - q[0])) {
    if (stop <= start) continue;
    const open = merged.at(-1);
    if (open && start <= open[1]) open[1] = Math.max(open[1], stop);
    else merged.push([start, stop]);
  }
  return merged;
}

export function subtract(a: Coverage, b: Coverage): Coverage {
  const left: Range[] = [];
  let next = 0;
  for (let [start, stop] of a) {
    for (let cut = b[next]; cut && cut[0] < stop; cut = b[++next]) {
      if (cut[0] > start) left.push([start, cut[0]]);
      start = Math.max(start, cut[1]);
      if (cut[1] > stop) break;
    }
    if (start < stop) left.push([start, stop]);
  }
  return left;
}

export const intersect = (a: Coverage, b: Coverage): Coverage => subtract(a, subtract(a, b));

export const covers = (coverage: Coverage, frame: number): boolean =>
  coverage.some(([start, stop]) => start <= frame && frame < stop);

export const frameTotal = (coverage: Coverage): number =>
  coverage.reduce((sum, [start, stop]) => sum + stop - start, 0);

/** The first frame of `within` beyond `from` that is not covered, going round the end. Null if there is none. */
export function nextUncovered(
  coverage: Coverage,
  within: Range,
  from: number,
  direction: 1 | -1,
): number | null {
  const gaps = subtract([within], coverage);
  if (direction > 0) {
    const gap = gaps.find(([, stop]) => stop > from + 1);
    return gap ? Math.max(gap[0], from + 1) : (gaps[0]?.[0] ?? null);
  }
  const gap = gaps.findLast(([start]) => start < from);
  const stop = gap ? Math.min(gap[1], from) : gaps.at(-1)?.[1];
  return stop === undefined ? null : stop - 1;
}
