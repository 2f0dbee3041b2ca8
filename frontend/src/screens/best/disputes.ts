import type { Fish } from "../../compare/data";

export interface Dispute {
  frame: number;
  key: string;
}

/** Where each disagreement begins, in order of time. One about a name begins where the fish does. */
export function disputesOf(fish: readonly Omit<Fish, "number" | "sources">[]): Dispute[] {
  return fish
    .flatMap(({ key, spans, disputed, misnamed, detailsDiffer }) => {
      const starts = [...(misnamed ? spans.slice(0, 1) : []), ...disputed, ...detailsDiffer].map(
        ([start]) => start,
      );
      return [...new Set(starts)].map((frame) => ({ frame, key }));
    })
    .sort((a, b) => a.frame - b.frame);
}

/** The next dispute in a direction. Several on one frame are visited in turn. */
export function disputeFrom(
  disputes: readonly Dispute[],
  frame: number,
  selected: string | null,
  direction: 1 | -1,
): Dispute | undefined {
  const here = disputes.findIndex((each) => each.frame === frame && each.key === selected);
  if (here >= 0) return disputes[here + direction];
  return direction > 0
    ? disputes.find((each) => each.frame >= frame)
    : disputes.findLast((each) => each.frame <= frame);
}
