/** The marks of a ruler in minutes. */

const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

/** The shortest round number of seconds that is at least `least`. */
export const roundStep = (least: number): number =>
  STEPS.find((step) => step >= least) ?? 3600 * Math.ceil(least / 3600);

/** The multiples of `step` from `start` up to, but not including, `stop`, each with its label. */
export function timeMarks(start: number, stop: number, step: number): [seconds: number, label: string][] {
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.max(0, Math.ceil(stop / step) - first) }, (_, i) => {
    const tenths = Math.round(10 * step * (first + i));
    const [minutes, seconds] = [Math.floor(tenths / 600), (tenths % 600) / 10];
    const decimals = step < 1 ? 1 : 0;
    const label = `${minutes}:${seconds < 10 ? "0" : ""}${seconds.toFixed(decimals)}`;
    return [tenths / 10, step < 60 ? label : `${minutes} min`];
  });
}
