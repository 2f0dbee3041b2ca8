/** One timeline for a whole recording. A chapter's own lanes are drawn where the chapter lies. */
import { useMemo } from "preact/hooks";
import { INK, MUTED } from "../../../canvas/colours";
import { type FrameWindow, type Lane, Timeline } from "../../../player";
import { RULER, TICK_ROOM } from "../../../player/lanes";
import { clamp } from "../../../player/video";
import { capitalised } from "../../../ui/words";
import { commentLane } from "../comments/drawing";
import { doneWord } from "../labelling";
import { rangeLane, useLanes } from "../lanes";
import { framesOf } from "../periods";
import type { Chapter } from "./chapter";
import { roundStep, timeMarks } from "./minutes";
import type { Recording } from "./recording";

/** A shorter clip is ruled in frames. */
const LEAST_SECONDS_IN_MINUTES = 120;
const BAND = "#ffffff12";
const CURRENT_BAND = "#ffffff2b";
const MARKS = "#ffd166";
const PERIOD = "#8ab4ff";
const LOOKED_AT = "#3fd6c6";

function minuteRuler(chapters: readonly Chapter[]): Lane {
  const slowest = Math.min(...chapters.map(({ meanRate }) => meanRate));
  return {
    ...RULER,
    draw(whole) {
      const step = roundStep(TICK_ROOM / whole.frameWidth / slowest);
      for (const { first, startTime, meanRate, video } of chapters) {
        const painter = whole.from(first);
        const timeAt = (frame: number) => startTime + clamp(frame, 0, video.frameCount) / meanRate;
        for (const [seconds, label] of timeMarks(
          timeAt(painter.shown.start),
          timeAt(painter.shown.stop),
          step,
        ))
          painter.tick((seconds - startTime) * meanRate, label);
      }
    },
  };
}

/** The files by name, the frames that have fish, and a diamond at each MaxN. */
function chapterLane({ chapters, current }: Recording, peaks: readonly number[]): Lane {
  return {
    id: "chapters",
    label: "Chapters, MaxN",
    draw(whole) {
      const { context, height, width } = whole;
      for (const chapter of chapters) {
        const painter = whole.from(chapter.first);
        const left = Math.max(0, painter.x(0) + 1);
        const room = Math.min(width, painter.x(chapter.video.frameCount) - 1) - left;
        if (room <= 0) continue;
        context.fillStyle = chapter === current ? CURRENT_BAND : BAND;
        context.fillRect(left, 1, room, height - 2);
        context.fillStyle = MUTED;
        const { name } = chapter.video;
        if (room > context.measureText(name).width + 8) context.fillText(name, left + 4, height / 2 - 1);
        context.save();
        context.translate(0, height / 2 - 2);
        for (const [start, stop] of chapter.marked) painter.bar(start, stop, MARKS, 3);
        context.restore();
      }
      for (const position of peaks) whole.diamond(position, MARKS, INK, 5);
    },
    press: (position, near) =>
      peaks
        .filter((peak) => Math.abs(peak - position) <= near)
        .sort((a, b) => Math.abs(a - position) - Math.abs(b - position))[0],
  };
}

/** A diamond marks where each period starts, so that two that touch or overlap are told apart. */
function periodLane(chapters: readonly Chapter[]): Lane {
  const count = Math.max(...chapters.map(({ periods }) => periods.periods.length));
  const partsOf = (index: number) =>
    chapters.flatMap(({ first, periods }) => {
      const period = periods.periods[index];
      const [start, stop] = period ? framesOf(period) : [0, 0];
      return start < stop ? { start: first + start, stop: first + stop } : [];
    });
  const periods = Array.from({ length: count }, (_, index) => partsOf(index));
  return {
    id: "periods",
    label: count > 1 ? "Periods" : "Period",
    draw(painter) {
      for (const { start, stop } of periods.flat()) painter.bar(start, stop, PERIOD, 5);
      for (const [opening] of periods) if (opening) painter.diamond(opening.start, PERIOD, INK, 5);
    },
  };
}

function laneInChapter(lane: Lane, { first, video }: Chapter): Lane {
  return {
    ...lane,
    draw: (painter) => lane.draw(painter.from(first)),
    press(position, near) {
      if (position < first || position >= first + video.frameCount) return;
      const frame = lane.press?.(position - first, near);
      return frame === undefined ? undefined : first + frame;
    },
  };
}

function useRecordingLanes(recording: Recording): { pinned: Lane[]; lanes: Lane[] } {
  const { editor, current, chapters, isChaptered, commenting } = recording;
  const own = useLanes(editor);
  const peaks = isChaptered
    ? recording.maxn.peaks.flatMap(({ place }) => (typeof place === "number" ? place : []))
    : [];
  const shown = chapters.flatMap(({ tracks, store, periods }) => [tracks, store?.coverage, periods]);
  const pinned = useMemo(() => {
    return [
      ...(isChaptered ? [chapterLane(recording, peaks)] : []),
      ...(editor.periods.all.length && editor.player.linked ? [periodLane(chapters)] : []),
      rangeLane("coverage", capitalised(doneWord(editor)), recording.coverage, LOOKED_AT),
      ...(commenting.open.length ? [commentLane(commenting)] : []),
      ...own.pinned.map((lane) => laneInChapter(lane, current)),
    ];
  }, [own.pinned, current, commenting.open, peaks.join(), ...shown]);
  const lanes = useMemo(() => own.lanes.map((lane) => laneInChapter(lane, current)), [own.lanes, current]);
  return { pinned, lanes };
}

export function RecordingTimeline({ recording }: { recording: Recording }) {
  const { editor, current, chapters, isChaptered } = recording;
  const { player } = editor;
  const { first } = current;
  const isLong = player.linked && player.frameCount / current.meanRate >= LEAST_SECONDS_IN_MINUTES;
  const ruler = useMemo(() => (isChaptered || isLong ? minuteRuler(chapters) : RULER), [recording]);
  const { pinned, lanes } = useRecordingLanes(recording);
  const range = editor.marker.range ?? editor.range;
  // A stretch is chosen within one chapter, since what is done with it belongs to one video.
  const choose = ({ start, stop }: FrameWindow) => {
    const inside = (position: number) => clamp(position - first, 0, player.frameCount);
    if (inside(start) < inside(stop)) editor.set({ range: { start: inside(start), stop: inside(stop) } });
  };
  return (
    <Timeline
      player={player}
      ruler={ruler}
      pinned={pinned}
      lanes={lanes}
      range={range && { start: first + range.start, stop: first + range.stop }}
      onRange={editor.editable ? choose : undefined}
    >
      {player.linked && "Each fish appears here as a bar, with its keyframes as diamonds."}
    </Timeline>
  );
}
