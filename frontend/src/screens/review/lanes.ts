import { MUTED, TEXT } from "../../canvas/colours";
import { union } from "../../model";
import type { Lane } from "../../player";
import { rulingsLane } from "../../rulings/lane";
import { readRanges } from "../../sync/wire";
import { strokeOf } from "./drawing";
import type { Review } from "./review";

const OPEN = "#ffb454";
const GOLD = "#ffd23f";

/** The open disputes, the rulings, the gold, and where each person has the fish in hand. */
export function lanesOf(review: Review): Lane[] {
  const { open, current, gold, versions } = review;
  const disputes: Lane = {
    id: "disputes",
    label: "Open disputes",
    draw(painter) {
      for (const { start, stop } of open) painter.bar(start, stop, MUTED, 2);
      for (const { frame } of open) painter.wedge(frame, OPEN);
      for (const [start, stop] of readRanges(current?.spans ?? [])) painter.bar(start, stop, TEXT, 6);
      if (current) painter.diamond(current.frame, TEXT);
    },
    press(frame, near) {
      const pressed = open.find((each) => Math.abs(each.frame - frame) <= near);
      if (!pressed || review.correction) return undefined;
      review.visit(pressed);
      return pressed.frame;
    },
  };
  const golden: Lane = {
    id: "gold",
    label: "Gold",
    draw(painter) {
      for (const { start, stop } of gold) painter.bar(start, stop, GOLD, 8);
    },
  };
  const people = versions.map((version): Lane => {
    const present = union(
      [],
      [...version.marks.keys()].map((frame) => [frame, frame + 1]),
    );
    return {
      id: `person-${version.ground_truth}`,
      label: version.author,
      draw(painter) {
        for (const [start, stop] of present) painter.bar(start, stop, strokeOf(review, version).colour, 6);
      },
    };
  });
  return [disputes, ...people, rulingsLane(review), ...(gold.length ? [golden] : [])];
}
