/** How a dispute shows on the picture and on the timeline. */
import { MUTED, TEXT } from "../../canvas/colours";
import type { Painter } from "../../canvas/painter";
import { withCount } from "../../compare/details";
import { BEST_COLOUR, lineOf, UNNAMED } from "../../compare/people";
import { iou } from "../../geometry";
import { covers, union } from "../../model";
import type { Lane } from "../../player";
import { rulingsLane } from "../../rulings/lane";
import { readRanges } from "../../sync/wire";
import type { DisputeReview } from "./review";
import type { Version } from "./server";

/** Past this overlap, a best object is the fish in hand and not a neighbour. */
const SAME_FISH = 0.5;
/** More labels than this would lie on one another. */
const SIDES = ["above", "below"] as const;

/** The same line as on the screen that plays the best ground truth. */
export function strokeOf({ props }: DisputeReview, { ground_truth }: Version) {
  const index = props.inputs.findIndex(({ id }) => id === ground_truth);
  return lineOf(index < 0 ? props.inputs.length : index); // they submitted after the page opened
}

export function drawDispute(painter: Painter, review: DisputeReview): void {
  if (!review.hidden) drawMarks(painter, review);
  review.correction?.draw(painter);
}

function drawMarks(painter: Painter, review: DisputeReview): void {
  const { current, evidence, alone, correction, player } = review;
  const best = review.best?.at(player.frame) ?? [];
  if (!current || review.addition) {
    for (const mark of best) painter.shape(mark, { colour: BEST_COLOUR, width: 2 });
    for (const mark of best) painter.label(mark, withCount(mark.taxon ?? UNNAMED, mark), BEST_COLOUR);
    return;
  }
  const fused = evidence?.fused.get(player.frame)?.[0];
  if (alone === null) {
    for (const mark of best.filter(({ box }) => !fused || iou(box, fused.box) < SAME_FISH))
      painter.shape(mark, { colour: MUTED, width: 1, opacity: 0.7 });
    const disputed = covers(readRanges(current.spans), player.frame);
    if (fused && !correction) painter.shape(fused, { colour: BEST_COLOUR, width: disputed ? 2 : 1 });
  }
  const here = review.versions.filter(
    ({ ground_truth, marks }) => marks.has(player.frame) && (alone ?? ground_truth) === ground_truth,
  );
  here.forEach((version, index) => {
    const stroke = { ...strokeOf(review, version), width: correction ? 1 : 2.5 };
    for (const mark of version.marks.get(player.frame) ?? []) {
      painter.shape(mark, stroke);
      const text =
        current.kind === "species"
          ? `${version.author}: ${mark.taxon ?? UNNAMED}`
          : withCount(version.author, mark);
      if (here.length <= SIDES.length && !correction) painter.label(mark, text, stroke.colour, SIDES[index]);
    }
  });
}

const OPEN = "#ffb454";
const GOLD = "#ffd23f";

/** The open disputes, the rulings, the gold, and where each person has the fish in hand. */
export function reviewLanes(review: DisputeReview): Lane[] {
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
