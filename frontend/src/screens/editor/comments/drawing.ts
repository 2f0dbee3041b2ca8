import { INK } from "../../../canvas/colours";
import type { Painter } from "../../../canvas/painter";
import type { Lane } from "../../../player";
import type { Recording } from "../recording/recording";
import type { Commenting, ListedComment } from "./commenting";
import { PIN } from "./pin";

const AMBER = "#ffb454";
const WHITE = "#ffffff";

/** A speech bubble for each comment. The one in hand is white. */
export function drawCommentPins(painter: Painter, { commenting, editor }: Recording): void {
  const { viewport, store } = editor;
  const { context } = painter;
  const { shown } = commenting;
  for (const { anchor, box, comment } of commenting.pins) {
    const colour = !comment || comment === shown ? WHITE : AMBER;
    const { tip, head } = commenting.pinOf(box);
    if (!store.track(anchor.track) && box.w + box.h > 0)
      painter.shape({ box, contour: null }, { colour, dash: [2, 4] });
    painter.path([viewport.toImage(tip), viewport.toImage(head)], { colour, width: 2 });
    painter.dot(viewport.toImage(head), { colour }, PIN.radius);
    if (!anchor.track) painter.dot(viewport.toImage(tip), { colour, width: 0.5 }, 2);
    context.fillStyle = INK;
    for (const step of [-4, 0, 4]) context.fillRect(head.x + step - 1, head.y - 1, 2, 2);
  }
}

export function commentLane(commenting: Commenting): Lane {
  const { open } = commenting;
  return {
    id: "comments",
    label: "Comments",
    draw(painter) {
      for (const { position } of open) painter.diamond(position, AMBER);
    },
    press(pressed, near) {
      const away = ({ position }: ListedComment) => Math.abs(position - pressed);
      const [nearest] = open.filter((comment) => away(comment) <= near).sort((a, b) => away(a) - away(b));
      if (nearest) commenting.show(nearest);
      return nearest?.position;
    },
  };
}
