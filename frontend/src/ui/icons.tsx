/** Strokes on a 24-unit grid. */
const PATHS = {
  play: "M7 4.5v15l12-7.5z",
  pause: "M8 5v14M16 5v14",
  previous: "M15 6l-6 6 6 6",
  next: "M9 6l6 6-6 6",
  rewind: "M12 6l-6 6 6 6M19 6l-6 6 6 6",
  forward: "M12 6l6 6-6 6M5 6l6 6-6 6",
  back: "M20 12H5M11 5l-7 7 7 7",
  select: "M6 3.5v15l4.2-3.8 2.6 6 2.6-1.2-2.6-5.8H18.5z",
  dot: "M12 5a7 7 0 100 14 7 7 0 000-14zM12 11a1 1 0 100 2 1 1 0 000-2z",
  box: "M4 6h16v12H4z",
  polygon: "M4 10l7-6 9 4-2 11-10 1z",
  freehand: "M4 13c0-5 5-9 9-8s1 4 4 5 4 4 2 7-6 0-9 2-6-2-6-6z",
  redraw: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  outline: "M4 20L14 10M16 3v3M16 12v2M21 8h-2.5M11 8H9.5M19.5 4.5L18 6M19.5 11.5L18 10M12.5 4.5L14 6",
  outlineAgain: "M3 21l9-9M9 8a6 6 0 116 7M9 3.5V8h4.5",
  onward: "M2 8h8v8H2zM13 12h9M18 8l4 4-4 4",
  backward: "M22 8h-8v8h8zM11 12H2M6 8l-4 4 4 4",
  undo: "M8 5L4 9l4 4M4 9h10a5.5 5.5 0 010 11h-4",
  redo: "M16 5l4 4-4 4M20 9H10a5.5 5.5 0 000 11h4",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  sun: "M12 8a4 4 0 100 8 4 4 0 000-8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5",
  keyframe: "M12 4l8 8-8 8-8-8z",
  previousKey: "M15.5 6.5L21 12l-5.5 5.5L10 12zM6.5 8L3 12l3.5 4",
  nextKey: "M8.5 6.5L14 12l-5.5 5.5L3 12zM17.5 8l3.5 4-3.5 4",
  outside: "M13 4H4v16h9M10 12h11M17 8l4 4-4 4",
  occluded: "M10 10h10v10H10zM4 7V4h3M11 4h3v2.5M4 11v3h2.5",
  split: "M3 12h6l6-6h6M9 12l6 6h6",
  merge: "M21 12h-6L9 6H3M15 12l-6 6H3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  trail: "M3 18c6 1 5-8 9-8s3 4 6-2M19 4a2 2 0 100 4 2 2 0 000-4z",
  tag: "M4 4h8l8 8-8 8-8-8zM8.5 8.5h.01",
  eye: "M2 12c5-9 15-9 20 0-5 9-15 9-20 0zM12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5z",
  help: "M12 3a9 9 0 100 18 9 9 0 000-18zM9.5 9.5a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2M12 16.8h.01",
  check: "M5 12.5l4.5 4.5L19 7.5",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
  clock: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3 2",
  close: "M6 6l12 12M18 6L6 18",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="glyph" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
