/** Bright against blue-green water, and far apart from their neighbours in the list. */
const PALETTE = [
  "#ffd23f",
  "#ff7eb6",
  "#4de3ff",
  "#ff9447",
  "#b6f547",
  "#c79bff",
  "#ff6b6b",
  "#5cf2c0",
  "#8fb4ff",
  "#f5deb3",
];

export const INK = "#06141c";
export const TEXT = "#dbe9ef";
export const MUTED = "#8aa4b1";

export const colourAt = (index: number): string => PALETTE[index % PALETTE.length] ?? TEXT;
