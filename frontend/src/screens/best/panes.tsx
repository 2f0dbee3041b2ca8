/** The picture: everybody's work laid over one another, or side by side. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { blankSurface, Painter } from "../../canvas/painter";
import type { Mark } from "../../compare/data";
import { withAttributes, withCount } from "../../compare/details";
import { BEST_COLOUR, UNNAMED } from "../../compare/people";
import { type ImagePoint, imagePoint, screenPoint } from "../../geometry";
import { covers } from "../../model";
import { type Player, Stage } from "../../player";
import { lightingFilter } from "../../player/stage";
import { SaveNotices } from "../../rulings/parts";
import { useSize, useUpdates } from "../../ui/hooks";
import { type Comparison, isSource, type PersonLayer } from "./comparison";
import { whyNoVote } from "./words";

/** Past these, labels would hide the fish. */
const MOST_NAMES = 6;
const NARROW_PIXELS = 600;

function marksOf({ selectedMark, player }: Comparison, layer: PersonLayer, chosen: boolean): Mark[] {
  const marks = layer.marks.at(player.frame) ?? [];
  return marks.filter((mark) => chosen === (!!selectedMark && isSource(selectedMark, layer, mark)));
}

/** The best objects over people's work, except on the selected fish, where everybody's mark must show. */
export function drawOverlaid(painter: Painter, comparison: Comparison, layers: readonly PersonLayer[]): void {
  const { selected, bestShown } = comparison;
  const best = (bestShown && comparison.here) || [];
  const drawPeople = (chosen: boolean) => {
    for (const layer of layers) {
      const stroke = { colour: layer.colour, dash: layer.dash, opacity: chosen || !bestShown ? 1 : 0.75 };
      for (const mark of marksOf(comparison, layer, chosen)) painter.shape(mark, stroke);
    }
  };
  drawPeople(false);
  for (const mark of best) {
    const chosen = mark.track === selected;
    painter.shape(mark, { colour: BEST_COLOUR, width: chosen ? 3 : 2, fill: chosen ? 0.15 : 0 });
  }
  drawPeople(true);

  const wide = painter.projection.width > NARROW_PIXELS;
  for (const mark of best.toSorted((a, b) => Number(a.track === selected) - Number(b.track === selected))) {
    const votes = mark.ruled ? "✓ Ruled" : `${mark.support}/${mark.looked}`;
    if (mark.track === selected || (wide && best.length <= MOST_NAMES)) {
      const name = withCount(`${votes} ${mark.taxon ?? UNNAMED}`, mark);
      painter.label(mark, withAttributes(name, mark, comparison.props.attributes), BEST_COLOUR);
    } else if (wide && (mark.ruled || mark.support < mark.looked || (mark.count ?? 1) > 1)) {
      painter.label(mark, withCount(votes, mark), BEST_COLOUR);
    }
  }
}

/** One person's work in a pane of its own, with what they called the selected fish. */
export function drawAlone(painter: Painter, comparison: Comparison, layer: PersonLayer): void {
  const { colour } = layer;
  for (const mark of marksOf(comparison, layer, false)) painter.shape(mark, { colour });
  for (const mark of marksOf(comparison, layer, true)) {
    painter.shape(mark, { colour, width: 2.5, fill: 0.15 });
    const name = withCount(mark.taxon ?? UNNAMED, mark);
    painter.label(mark, withAttributes(name, mark, comparison.props.attributes), colour);
  }
}

interface Props {
  player: Player;
  label: string;
  draw: (painter: Painter) => void;
  onPick: (at: ImagePoint) => void;
  children?: ComponentChildren;
}

/** A copy of the stage's picture and view, in a pane of the same size, so that it cannot be a frame off. */
export function Mirror({ player, label, draw, onPick, children }: Props) {
  const { picture, viewport } = player;
  useUpdates(player.changed, viewport.changed);
  const copy = useRef<HTMLCanvasElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const [under, over] = [copy, canvas].map(({ current }) =>
      blankSurface(current, viewport.width, viewport.height),
    );
    if (!under || !over || !player.ready) return;
    const { x, y } = viewport.toScreen(imagePoint(0, 0));
    under.drawImage(picture.canvas, x, y, picture.width * viewport.scaleX, picture.height * viewport.scaleY);
    under.canvas.style.filter = lightingFilter(viewport);
    draw(new Painter(over, viewport));
  });
  return (
    <div class="stage">
      <canvas class="best-mirror" ref={copy} />
      <canvas
        class="stage-overlay"
        ref={canvas}
        role="img"
        aria-label={`${label}, frame ${player.frame}`}
        onPointerDown={({ offsetX, offsetY }) => onPick(viewport.toImage(screenPoint(offsetX, offsetY)))}
        onWheel={(event) => {
          event.preventDefault();
          viewport.zoomBy(Math.exp(-event.deltaY / 500), screenPoint(event.offsetX, event.offsetY));
        }}
      />
      {children}
    </div>
  );
}

/** The number of columns at which `count` pictures of this aspect come out largest. */
function columnsFor(count: number, width: number, height: number, aspect: number): number {
  const size = (columns: number) => Math.min(width / columns, (aspect * height) / Math.ceil(count / columns));
  return Array.from({ length: count }, (_, i) => i + 1).reduce((a, b) => (size(b) > size(a) ? b : a));
}

/** The best ground truth, with each person's work either under it or in a pane of its own. */
export function Panes({ comparison }: { comparison: Comparison }) {
  const { player, props, shownLayers, correction } = comparison;
  const root = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(root);
  const [overlaid, apart] = comparison.sideBySide.value ? [[], shownLayers] : [shownLayers, []];
  const aspect = (player.picture.width * props.video.pixelAspect) / player.picture.height;
  const columns = columnsFor(1 + apart.length, width, height, aspect);
  const surveyed = covers(props.coverage, player.frame);
  const caveat = covers(props.watched, player.frame)
    ? ": watched, but not marked in full here"
    : ": not surveyed here";
  return (
    <div class="best-panes" ref={root} style={{ gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))` }}>
      <Stage
        player={player}
        draw={(painter) => {
          if (!correction || comparison.addition) drawOverlaid(painter, comparison, overlaid);
          correction?.draw(painter);
        }}
        cursor={correction?.cursor}
        pointer={
          correction ?? {
            down(at) {
              comparison.pick(at);
              return false;
            },
          }
        }
      >
        <SaveNotices bench={comparison} />
        {(apart.length > 0 || !surveyed) && (
          <span class="best-caption">Best ground truth{!surveyed && caveat}</span>
        )}
      </Stage>
      {apart.map((layer) => (
        <Mirror
          key={layer.id}
          player={player}
          label={layer.label}
          draw={(painter) => drawAlone(painter, comparison, layer)}
          onPick={(at) => comparison.pick(at, layer)}
        >
          <span class="best-caption" style={{ color: layer.colour }}>
            {[layer.label, whyNoVote(layer, player.frame)?.toLowerCase()].filter(Boolean).join(": ")}
          </span>
        </Mirror>
      ))}
    </div>
  );
}
