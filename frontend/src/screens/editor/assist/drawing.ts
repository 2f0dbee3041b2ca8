/** How assistance shows on the picture and on the timeline. */
import { INK } from "../../../canvas/colours";
import type { Painter, Stroke } from "../../../canvas/painter";
import { type Box, boxShape, centre, imagePoint } from "../../../geometry";
import { firstFrame, lastFrame, type Proposal } from "../../../model";
import type { Lane } from "../../../player";
import { percent } from "../../../ui/words";
import type { Editor } from "../editor";
import { frameSpan } from "../words";

/** No fish has this colour, and nothing else is drawn with corner brackets. */
const PROPOSED = "#ffffff";
const BRACKET_MARGIN_PIXELS = 5;
const MOST_LABELS = 15;

const grown = ({ x, y, w, h }: Box, by: number): Box => ({
  x: x - by,
  y: y - by,
  w: w + 2 * by,
  h: h + 2 * by,
});

function drawBrackets(painter: Painter, { x, y, w, h }: Box, stroke: Stroke): void {
  const arm = Math.min(w, h) / 4;
  for (const right of [0, 1])
    for (const bottom of [0, 1]) {
      const corner = imagePoint(x + right * w, y + bottom * h);
      const across = imagePoint(corner.x + (right ? -arm : arm), corner.y);
      painter.path([across, corner, imagePoint(corner.x, corner.y + (bottom ? -arm : arm))], stroke);
    }
}

export function drawProposals(painter: Painter, { review, frame, viewport, species, player }: Editor): void {
  const shown = review.shownAt(frame);
  const picked = shown.find(({ proposal }) => proposal === review.current);
  const margin = BRACKET_MARGIN_PIXELS / viewport.scaleY;
  const dotted = { colour: PROPOSED, dash: [2, 4], width: 1 };
  const unnamed = review.detector.offer?.names_species ? "Unknown species" : null;
  const nameOf = ({ track }: Proposal) =>
    track.taxon === null ? unnamed : `${species.nameOf(track.taxon)}?`;
  for (const object of shown) {
    if (object === picked) continue;
    const opacity = picked ? 0.6 : 1;
    painter.shape(object, { ...dotted, opacity });
    drawBrackets(painter, grown(object.box, margin), { colour: PROPOSED, width: 1.25, opacity });
    if (!picked && shown.length <= MOST_LABELS)
      painter.label(
        object,
        `${nameOf(object.proposal) ?? "?"} ${percent(object.proposal.certainty)}`,
        PROPOSED,
      );
  }
  if (!picked) return;
  // The fish is what is being judged, so as little as possible is drawn over it.
  const { track, certainty } = picked.proposal;
  const lit = grown(picked.box, 2 * margin);
  const path = track.keyframes.filter(({ outside }) => !outside).map(({ box }) => centre(box));
  painter.spotlight(lit);
  painter.path(path, { ...dotted, opacity: 0.35 });
  painter.shape(picked, { ...dotted, opacity: 0.7 });
  drawBrackets(painter, lit, { colour: PROPOSED, width: 3 });
  const name = nameOf(picked.proposal) ?? "Proposal";
  const span = player.linked ? ` · frames ${frameSpan(firstFrame(track), lastFrame(track))}` : "";
  painter.label(boxShape(lit), `${name} · ${percent(certainty)}${span}`, PROPOSED);
}

/** The outline tool's clicks: a plus on a part to add, a minus on a part to remove. */
export function drawPrompt(painter: Painter, { outlining, tools, viewport }: Editor): void {
  const prompt = tools.name === "outline" && outlining.inHand?.prompt;
  if (!prompt) return;
  const { include, exclude } = prompt;
  const [across, down] = [3 / viewport.scaleX, 3 / viewport.scaleY];
  const sign = { colour: "#ffffff", width: 1.5 };
  for (const at of [...include, ...exclude]) {
    const { x, y } = at;
    const adds = include.includes(at);
    painter.dot(at, { colour: adds ? "#1f9d63" : "#d43d3d" }, 5);
    painter.path([imagePoint(x - across, y), imagePoint(x + across, y)], sign);
    if (adds) painter.path([imagePoint(x, y - down), imagePoint(x, y + down)], sign);
  }
}

export function proposalLane(editor: Editor, analysed: readonly number[][]): Lane {
  const { open, current } = editor.review;
  const span = ({ track }: Proposal) => [firstFrame(track), lastFrame(track) + 1] as const;
  return {
    id: "proposals",
    label: "Proposals",
    draw(painter) {
      for (const [start = 0, stop = 0] of analysed) painter.bar(start, stop, "#ffffff20", 1);
      for (const proposal of open) painter.bar(...span(proposal), "#ffffff30", 7);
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
