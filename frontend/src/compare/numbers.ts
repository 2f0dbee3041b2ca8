/** One person's track of a best fish, with the number that it has in their editor. */
interface NumberedSource {
  ground_truth: number;
  number: number | null;
}

/**
 * A different number for each best fish, given each one's sources. A fish keeps an author's own number where no other
 * has it, and the earliest ground truth chooses first, so that later work renumbers none of its fish.
 */
export function numberFish(fish: readonly (readonly NumberedSource[])[]): number[] {
  const wishes = fish
    .flatMap((sources, index) => sources.map(({ ground_truth, number }) => ({ ground_truth, number, index })))
    .sort((a, b) => a.ground_truth - b.ground_truth);
  const [numbers, taken] = [new Map<number, number>(), new Set<number>()];
  let highest = 0;
  for (const { index, number } of wishes) {
    if (!number || numbers.has(index) || taken.has(number)) continue;
    numbers.set(index, number);
    taken.add(number);
    highest = Math.max(highest, number);
  }
  return fish.map((_, index) => numbers.get(index) ?? ++highest);
}
