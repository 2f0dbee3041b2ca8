const SPREAD = 1.6; // cells
const RADIUS = Math.ceil(3 * SPREAD);
/** From cool to hot. Brightness rises with heat, so that it reads without colour. */
const RAMP = [
  [120, 28, 140],
  [225, 60, 70],
  [252, 165, 10],
  [255, 255, 190],
];

export type Source = readonly [column: number, row: number, weight: number];

/** A small picture of the sources' density, to be stretched over the video. `least` keeps one stray click cool. */
export function heatPicture(sources: readonly Source[], columns: number, rows: number, least: number) {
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
