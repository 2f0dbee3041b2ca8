import { useMemo } from "preact/hooks";
import { INK, MUTED } from "../../canvas/colours";
import {
  byMachine,
  type Coverage,
  firstFrame,
  indexAt,
  isDoubtful,
  type Keyframe,
  lastFrame,
  nearestOwnKeyframe,
  presence,
  type Track,
  union,
} from "../../model";
import type { Lane, LanePainter } from "../../player";
import { proposalLane } from "./assist/drawing";
import { isCounted } from "./counting";
import type { Editor } from "./editor";
import { eventLanes } from "./events/drawing";

/** Tracks in as few rows as hold them with no two overlapping. Each row is in order of time. */
export function packRows(tracks: readonly Track[]): Track[][] {
  const rows: Track[][] = [];
  const ends: number[] = [];
  for (const track of tracks.toSorted((a, b) => firstFrame(a) - firstFrame(b))) {
    const free = ends.findIndex((end) => end < firstFrame(track));
    const index = free < 0 ? rows.push([]) - 1 : free;
    rows[index]?.push(track);
    ends[index] = lastFrame(track);
  }
  return rows;
}

/** Up to this many fish get a named lane each. More share lanes, and the selected one is pinned above them. */
const MOST_NAMED_LANES = 5;
/** A fish on one picture has nothing to show on a timeline. */
const NO_TRACKS: readonly Track[] = [];
const PEAK = "#ffd23f";
const DOUBT = "#ff5c5c";
/** Keyframes closer than this many pixels are not told apart. */
const DIAMOND_ROOM = 6;

const machineStretches = (keyframes: readonly Keyframe[]): Coverage =>
  union(
    keyframes.filter(byMachine).map(({ frame }) => [frame, frame + 1]),
    [],
  );

function drawTrack(painter: LanePainter, track: Track, colour: string, selected: boolean): void {
  const [first, last] = [firstFrame(track), lastFrame(track)];
  if (!painter.shows(first, last + 1)) return;
  const thickness = selected ? 12 : 6;
  const pixels = (last + 1 - first) * painter.frameWidth;
  if (pixels < DIAMOND_ROOM && !selected) {
    painter.bar(first, last + 1, colour, thickness);
    return;
  }
  painter.bar(first, last + 1, MUTED, 1); // what stays uncovered of this line is where the fish is outside
  for (const [start, stop] of presence(track)) painter.bar(start, stop, colour, thickness);
  const { start, stop } = painter.shown;
  const keyframes = track.keyframes.slice(Math.max(0, indexAt(track, start)), indexAt(track, stop) + 2);
  let hiddenFrom: number | null = null;
  for (const [i, { frame, occluded, outside }] of keyframes.entries()) {
    if (occluded && !outside) hiddenFrom ??= frame;
    const next = keyframes[i + 1];
    if (hiddenFrom === null || (next?.occluded && !next.outside)) continue;
    painter.hatch(hiddenFrom, next?.frame ?? frame + 1, thickness);
    hiddenFrom = null;
  }
  // The machine's frames are a hollow bar, with no diamonds.
  for (const [start, stop] of machineStretches(keyframes)) painter.bar(start, stop, INK, thickness / 2 - 1);
  for (const keyframe of keyframes) if (isDoubtful(keyframe)) painter.wedge(keyframe.frame, DOUBT);
  const own = keyframes.filter((keyframe) => !byMachine(keyframe));
  const room = (Math.min(last + 1, stop) - Math.max(first, start)) * painter.frameWidth;
  if (own.length > Math.max(1, (selected ? 2 : 0) + room / DIAMOND_ROOM)) return;
  for (const { frame, outside } of own) {
    const fill = selected ? "#ffffff" : colour;
    painter.diamond(frame, outside ? INK : fill, outside ? fill : INK, selected ? 6 : 5);
  }
}

function trackLane(editor: Editor, id: string, label: string, tracks: readonly Track[]): Lane {
  return {
    id,
    label,
    draw(painter) {
      for (const track of tracks)
        drawTrack(painter, track, editor.colourOf(track.key), track.key === editor.selected);
    },
    press(frame, near) {
      const away = (track: Track) => Math.max(0, firstFrame(track) - frame, frame - lastFrame(track));
      const [track] = tracks.filter((candidate) => away(candidate) <= near).sort((a, b) => away(a) - away(b));
      if (!track) return;
      editor.select(track.key);
      return [nearestOwnKeyframe(track, frame + 1, -1)?.frame, nearestOwnKeyframe(track, frame, 1)?.frame]
        .filter((key): key is number => key !== undefined && Math.abs(key - frame) <= near)
        .sort((a, b) => Math.abs(a - frame) - Math.abs(b - frame))[0];
    },
  };
}

export function rangeLane(id: string, label: string, ranges: Coverage, colour: string): Lane {
  return {
    id,
    label,
    draw(painter) {
      for (const [start, stop] of ranges) painter.bar(start, stop, colour, 5);
    },
  };
}

/** One lane a species, with a column on each frame that has its dots. The tallest are its peak. */
function dotLanes(editor: Editor, dots: readonly Track[]): Lane[] {
  const bySpecies = new Map<number | null, Map<number, number>>();
  for (const { taxon, keyframes } of dots) {
    const counts = bySpecies.get(taxon) ?? new Map<number, number>();
    bySpecies.set(taxon, counts);
    for (const { frame, count } of keyframes) counts.set(frame, (counts.get(frame) ?? 0) + count);
  }
  return [...bySpecies].map(([taxon, counts]) => ({
    id: `dots ${taxon}`,
    label: withShortGenus(editor.species.nameOf(taxon)),
    draw(painter) {
      const rising = [...counts].sort((a, b) => a[1] - b[1]);
      const peak = rising.at(-1)?.[1] ?? 1;
      for (const [frame, count] of rising)
        painter.bar(frame, frame + 1, count === peak ? PEAK : MUTED, 3 + (12 * count) / peak);
    },
    press: (pressed, near) =>
      [...counts.keys()]
        .filter((frame) => Math.abs(frame - pressed) <= near)
        .sort((a, b) => Math.abs(a - pressed) - Math.abs(b - pressed))[0],
  }));
}

/** "C. auricularis", but "Caesioperca sp1", where the genus is all that is known. */
const withShortGenus = (name: string): string => name.replace(/^([A-Z])[a-z]+ (?=[a-z]{4,}$)/, "$1. ");

/** The lanes of one chapter. Each list is rebuilt only when what it shows has changed. */
export function useLanes(editor: Editor): { pinned: Lane[]; lanes: Lane[] } {
  const { store, track } = editor;
  const all = editor.player.linked ? editor.describing.tracks : NO_TRACKS;
  const tracks = useMemo(() => all.filter((one) => !isCounted(one)), [all]);
  const dots = useMemo(() => dotLanes(editor, all.filter(isCounted)), [editor, all]);
  const named = tracks.length <= MOST_NAMED_LANES;
  const rows = useMemo(() => (named ? tracks.map((one) => [one]) : packRows(tracks)), [tracks, named]);
  const events = useMemo(() => eventLanes(editor), [editor, store.events, editor.session.confirmed]);
  const lanes = useMemo(
    () => [
      ...events,
      ...dots,
      ...rows.map((row, i) => {
        const label = named && row[0] ? editor.nameOf(row[0].key) : i ? "" : "All fish";
        return trackLane(editor, `row ${i}`, label, row);
      }),
    ],
    [editor, events, dots, rows, named, editor.selected],
  );

  const overlays = editor.overlays.shown;
  const overlaid = useMemo(
    () =>
      overlays.map(({ id, label, store }) =>
        rangeLane(`other ${id}`, label, union(store.tracks().flatMap(presence), []), "#ffffff"),
      ),
    [editor, overlays.map(({ id, store }) => `${id} ${store.version}`).join()],
  );
  const { open, current, detector } = editor.review;
  const analysed = detector.offer?.coverage;
  const pinned = useMemo(() => {
    const selected = trackLane(
      editor,
      "selected",
      track ? editor.nameOf(track.key) : "Selected",
      track ? [track] : [],
    );
    return [
      ...(analysed?.length ? [proposalLane(editor, analysed)] : []),
      ...overlaid,
      ...(named ? [] : [selected]),
    ];
  }, [editor, overlaid, named, track, open, current, analysed]);
  return { pinned, lanes };
}
