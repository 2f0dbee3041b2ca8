import { INK } from "../../../canvas/colours";
import type { Painter } from "../../../canvas/painter";
import type { Comment } from "../../../comments/server";
import { imagePoint } from "../../../geometry";
import type { Lane } from "../../../player";
import type { Editor } from "../editor";
import { PIN } from "./commenting";

const AMBER = "#ffb454";
const WHITE = "#ffffff";

/** A speech bubble for each comment. The one in hand is white. */
export function drawCommentPins(painter: Painter, { commenting, viewport, store }: Editor): void {
  const { context } = painter;
  const { shown } = commenting;
  for (const { anchor, box, comment } of commenting.pins) {
    const colour = !comment || comment === shown ? WHITE : AMBER;
    const { tip, head } = commenting.pinOf(box);
    if (!store.track(anchor.track) && box.w + box.h > 0) painter.shape({ box }, { colour, dash: [2, 4] });
    painter.path([viewport.toImage(tip), viewport.toImage(head)], { colour, width: 2 });
    painter.dot(viewport.toImage(head), { colour }, PIN.radius);
    if (!anchor.track) painter.dot(imagePoint(box.x + box.w, box.y), { colour, width: 0.5 }, 2);
    context.fillStyle = INK;
    for (const step of [-4, 0, 4]) context.fillRect(head.x + step - 1, head.y - 1, 2, 2);
  }
}

export function commentLane({ commenting }: Editor, open: readonly Comment[]): Lane {
  return {
    id: "comments",
    label: "Comments",
    draw(painter) {
      for (const { frame } of open) painter.diamond(frame, AMBER);
    },
    press(frame, near) {
      const away = (comment: Comment) => Math.abs(comment.frame - frame);
      const [nearest] = open.filter((comment) => away(comment) <= near).sort((a, b) => away(a) - away(b));
      if (nearest) commenting.show(nearest);
      return nearest?.frame;
    },
  };
}
