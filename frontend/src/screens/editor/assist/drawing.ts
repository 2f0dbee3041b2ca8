/** How assistance shows on the picture and on the timeline. */
import { INK } from "../../../canvas/colours";
import { centre, imagePoint } from "../../../geometry";
import { firstFrame, lastFrame, type Proposal } from "../../../model";
import type { Lane } from "../../../player";
import type { Editor } from "../editor";
import type { Layer } from "../layers";
import { percent } from "../words";

/** No fish has this colour, and nothing else is drawn with corner brackets. */
const PROPOSED = "#ffffff";
const BRACKET_MARGIN_PIXELS = 5;
const MOST_LABELS = 15;

export const proposals: Layer = (painter, { review, frame, viewport }) => {
  const [shown, current] = [review.shownAt(frame), review.current];
  const margin = BRACKET_MARGIN_PIXELS / viewport.scaleY;
  if (current) {
    const path = current.track.keyframes.filter(({ outside }) => !outside).map(({ box }) => centre(box));
    painter.path(path, { colour: PROPOSED, dash: [2, 4], width: 1.25, opacity: 0.8 });
  }
  for (const object of shown) {
    const picked = object.proposal === current;
    const opacity = picked || !current ? 1 : 0.55;
    const { x, y, w, h } = object.box;
    const arm = Math.min(w, h) / 4 + margin;
    painter.shape(object, { colour: PROPOSED, dash: [2, 3], width: 1, fill: picked ? 0.1 : 0, opacity });
    for (const [cx, dx] of [
      [x - margin, arm],
      [x + w + margin, -arm],
    ] as const)
      for (const [cy, dy] of [
        [y - margin, arm],
        [y + h + margin, -arm],
      ] as const) {
        const bracket = [imagePoint(cx + dx, cy), imagePoint(cx, cy), imagePoint(cx, cy + dy)];
        painter.path(bracket, { colour: PROPOSED, width: picked ? 3 : 1.25, opacity });
      }
    const certainty = percent(object.proposal.certainty);
    if (picked) painter.label(object, `Proposal · ${certainty}`, PROPOSED);
    else if (shown.length <= MOST_LABELS) painter.label(object, `? ${certainty}`, PROPOSED);
  }
};

/** The outline tool's clicks: a plus on a part to add, a minus on a part to remove. */
export const prompt: Layer = (painter, { outlining, viewport }) => {
  const { include, exclude } = outlining.tool.prompt;
  const [across, down] = [3 / viewport.scaleX, 3 / viewport.scaleY];
  const sign = { colour: "#ffffff", width: 1.5 };
  for (const at of [...include, ...exclude]) {
    const { x, y } = at;
    const adds = include.includes(at);
    painter.dot(at, { colour: adds ? "#1f9d63" : "#d43d3d" }, 5);
    painter.path([imagePoint(x - across, y), imagePoint(x + across, y)], sign);
    if (adds) painter.path([imagePoint(x, y - down), imagePoint(x, y + down)], sign);
  }
};

export function proposalLane(editor: Editor, analysed: readonly number[][]): Lane {
  const { open, current } = editor.review;
  const span = ({ track }: Proposal) => [firstFrame(track), lastFrame(track) + 1] as const;
  return {
    id: "proposals",
    label: "Proposals",
    draw(painter) {
      for (const [start = 0, stop = 0] of analysed) painter.bar(start, stop, "#ffffff30", 1);
      for (const proposal of open) painter.bar(...span(proposal), "#ffffff50", 7);
      if (!current) return;
      painter.bar(...span(current), PROPOSED, 13);
      painter.bar(...span(current), INK, 5);
    },
    press(frame, near) {
      const length = (proposal: Proposal) => span(proposal)[1] - span(proposal)[0];
      const [hit] = open
        .filter((proposal) => span(proposal)[0] - near <= frame && frame < span(proposal)[1] + near)
        .sort((a, b) => length(a) - length(b));
      if (!hit) return;
      editor.review.pick(hit);
      return Math.max(firstFrame(hit.track), Math.min(frame, lastFrame(hit.track)));
    },
  };
}
