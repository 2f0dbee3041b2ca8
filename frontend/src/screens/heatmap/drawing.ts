import { colourAt, INK, TEXT } from "../../canvas/colours";
import type { Painter } from "../../canvas/painter";
import { imagePoint } from "../../geometry";
import type { Crowd, Found } from "./crowd";
import { heatPicture, type Source } from "./heat";

const CLUSTER = "#4de3ff";
const FEW_CLICKS = 4;

export const fishColour = (number: number): string => colourAt(Math.max(0, number - 1));

export function strength(crowd: Crowd, { certainty }: Found): string {
  if (certainty == null) return "";
  return crowd.method === "paper" ? `r_c ${certainty.toFixed(2)}` : `${Math.round(100 * certainty)}%`;
}

/** Draws a frame's overlay. The whole clip's heat is painted only once. */
export function overlayOf(crowd: Crowd): (painter: Painter, frame: number) => void {
  const { heat, video } = crowd.props;
  const [columns, rows] = [heat[0]?.length ?? 1, heat.length];
  const cells = heat.flatMap((line, row) =>
    line.map((count, column): Source => [column + 0.5, row + 0.5, count]),
  );
  const whole = heatPicture(cells, columns, rows, FEW_CLICKS);

  function heatAround(frame: number): HTMLCanvasElement {
    const taps = crowd.clicks(frame, crowd.reach).filter(({ trail }) => !trail);
    const sources = taps.map(
      (click): Source => [
        (click.x * columns) / video.width,
        (click.y * rows) / video.height,
        1 - Math.abs(click.frame - frame) / (crowd.reach + 1),
      ],
    );
    return heatPicture(sources, columns, rows, FEW_CLICKS);
  }

  return (painter, frame) => {
    const { layers } = crowd;
    if (layers.has("heat") || layers.has("whole")) {
      const from = painter.projection.toScreen(imagePoint(0, 0));
      const to = painter.projection.toScreen(imagePoint(video.width, video.height));
      painter.context.fillStyle = `${INK}70`; // or heat is lost on bright coral
      painter.context.fillRect(from.x, from.y, to.x - from.x, to.y - from.y);
      painter.context.imageSmoothingQuality = "high";
      const picture = layers.has("whole") ? whole : heatAround(frame);
      painter.context.drawImage(picture, from.x, from.y, to.x - from.x, to.y - from.y);
    }
    for (const fish of layers.has("tracks") ? crowd.found("fish", frame) : []) {
      const number = crowd.numberOf(fish.track);
      const colour = fishColour(number);
      painter.shape({ box: fish.box, contour: null }, { colour, width: 1, dash: [4, 4] });
      painter.shape(fish, { colour, width: 2 });
      if (number) painter.label(fish, `Fish ${number}`, colour);
    }
    for (const click of layers.has("clicks") ? crowd.clicks(frame, crowd.near) : []) {
      const stroke = { colour: TEXT, width: 0.5, opacity: click.frame === frame ? 1 : 0.6 };
      if (click.trail) painter.square(imagePoint(click.x, click.y), stroke, 2);
      else painter.dot(imagePoint(click.x, click.y), stroke, 2.5);
    }
    for (const cluster of layers.has("clusters") ? crowd.found("cluster", frame) : []) {
      painter.dot(imagePoint(cluster.box.x, cluster.box.y), { colour: CLUSTER, width: 2, fill: 0 }, 7);
      painter.label(cluster, strength(crowd, cluster), CLUSTER, "below");
    }
  };
}
