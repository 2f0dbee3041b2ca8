/** How the crowd's clicks and fish show on the picture and on the timeline. */
import { colourAt, INK, MUTED, TEXT } from "../../canvas/colours";
import type { Painter } from "../../canvas/painter";
import { imagePoint } from "../../geometry";
import type { Lane } from "../../player";
import type { Crowd, FoundFish, HeatmapProps } from "./crowd";

const SPREAD = 1.6; // cells
const RADIUS = Math.ceil(3 * SPREAD);
/** From cool to hot. Brightness rises with heat, so that it reads without colour. */
const RAMP = [
  [120, 28, 140],
  [225, 60, 70],
  [252, 165, 10],
  [255, 255, 190],
];

export type HeatSource = readonly [column: number, row: number, weight: number];

/** A small picture of the sources' density, to be stretched over the video. `least` keeps one stray click cool. */
export function heatPicture(sources: readonly HeatSource[], columns: number, rows: number, least: number) {
  const density = new Float32Array(columns * rows);
  for (const [x, y, weight] of sources) {
    for (let row = Math.max(0, Math.floor(y - RADIUS)); row < Math.min(rows, y + RADIUS); row++) {
      for (
        let column = Math.max(0, Math.floor(x - RADIUS));
        column < Math.min(columns, x + RADIUS);
        column++
      ) {
        const away = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2;
        const cell = row * columns + column;
        density[cell] = (density[cell] ?? 0) + weight * Math.exp(-away / (2 * SPREAD ** 2));
      }
    }
  }
  const most = density.reduce((a, b) => Math.max(a, b), least);
  const pixels = new ImageData(columns, rows);
  density.forEach((value, cell) => {
    const heat = Math.sqrt(value / most);
    const at = heat * (RAMP.length - 1);
    const [from = [], to = []] = [RAMP[Math.floor(at)], RAMP[Math.ceil(at)]];
    const colour = from.map((part, i) => part + ((to[i] ?? part) - part) * (at % 1));
    pixels.data.set([...colour, 165 * Math.min(1, 1.8 * heat)], 4 * cell);
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  return canvas;
}

const CLUSTER = "#4de3ff";
const FEW_CLICKS = 4;

export const fishColour = (number: number): string => colourAt(Math.max(0, number - 1));

export function describeStrength(crowd: Crowd, { certainty }: FoundFish): string {
  if (certainty == null) return "";
  return crowd.method === "paper" ? `r_c ${certainty.toFixed(2)}` : `${Math.round(100 * certainty)}%`;
}

/** Draws a frame's overlay. The whole clip's heat is painted only once. */
export function overlayOf(crowd: Crowd): (painter: Painter, frame: number) => void {
  const { heat, video } = crowd.props;
  const [columns, rows] = [heat[0]?.length ?? 1, heat.length];
  const cells = heat.flatMap((line, row) =>
    line.map((count, column): HeatSource => [column + 0.5, row + 0.5, count]),
  );
  const whole = heatPicture(cells, columns, rows, FEW_CLICKS);

  function heatAround(frame: number): HTMLCanvasElement {
    const taps = crowd.clicks(frame, crowd.reach).filter(({ trail }) => !trail);
    const sources = taps.map(
      (click): HeatSource => [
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
      painter.label(cluster, describeStrength(crowd, cluster), CLUSTER, "below");
    }
  };
}

type Column = readonly [start: number, stop: number, count: number];

function countLane(label: string, columns: readonly Column[], colour: string): Lane {
  const most = columns.reduce((top, [, , count]) => Math.max(top, count), 0);
  return {
    id: label,
    label: `${label} (max ${most})`,
    draw(painter) {
      for (const [start, stop, count] of columns) {
        if (count) painter.bar(start, stop, colour, Math.max(1, ((painter.height - 2) * count) / most));
      }
    },
  };
}

export function countLanes({ clicks, watchers, video }: HeatmapProps): Lane[] {
  const taps = clicks.map(([frame, count]): Column => [frame, frame + 1, count]);
  const eyes = watchers.map(
    ([from, count], i): Column => [from, watchers[i + 1]?.[0] ?? video.frameCount, count],
  );
  return [countLane("Clicks", taps, "#fca50a"), countLane("Players", eyes, MUTED)];
}

/** The fish in as few rows as hold them. */
export function fishLanes({ fish }: HeatmapProps): Lane[] {
  const rows: Column[][] = [];
  fish.forEach(([, first, last], index) => {
    const bar: Column = [first, last + 1, index + 1];
    const free = rows.find((row) => row.slice(-1).every(([, stop]) => stop < first));
    if (free) free.push(bar);
    else rows.push([bar]);
  });
  return rows.map((row, index) => ({
    id: `fish-${index}`,
    label: index ? "" : "Fish",
    draw(painter) {
      for (const [start, stop, number] of row) painter.bar(start, stop, fishColour(number));
    },
  }));
}
