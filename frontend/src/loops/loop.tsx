/** A looping thumbnail, and the strip under it that steps through its frames. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { INK } from "../canvas/colours";
import type { Box } from "../geometry";
import { useLatest, useSize, useUpdates } from "../ui/hooks";
import type { Loop, Playback } from "./playback";

/** A box in shares of the picture, and how to draw it. */
export interface Outline {
  box: readonly number[];
  colour: string;
  dashed?: boolean;
  /** Draw only the line from its first corner to the opposite one. */
  diagonal?: boolean;
}

const DOT_RADIUS = 4;
/** As the server lays them out. */
const CELLS_IN_A_ROW = 8;

/** Where one frame lies in a loop's picture. */
function cellArea({ naturalWidth, naturalHeight }: HTMLImageElement, { frames }: Loop, cell: number): Box {
  const w = naturalWidth / Math.min(frames.length, CELLS_IN_A_ROW);
  const h = naturalHeight / Math.ceil(frames.length / CELLS_IN_A_ROW);
  return { x: (cell % CELLS_IN_A_ROW) * w, y: Math.floor(cell / CELLS_IN_A_ROW) * h, w, h };
}

/** Where one frame of a loop lies on a canvas, in CSS pixels. */
function fittedArea(canvas: HTMLCanvasElement, picture: HTMLImageElement, loop: Loop): Box {
  const { w: width, h: height } = cellArea(picture, loop, 0);
  const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  const [w, h] = [width * scale, height * scale];
  return { x: (canvas.clientWidth - w) / 2, y: (canvas.clientHeight - h) / 2, w, h };
}

function drawCell(
  canvas: HTMLCanvasElement,
  picture: HTMLImageElement,
  loop: Loop,
  cell: number,
  outlines: Outline[],
) {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const [across, down] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  const area = fittedArea(canvas, picture, loop);
  const source = cellArea(picture, loop, cell);
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  pen.drawImage(picture, source.x, source.y, source.w, source.h, area.x, area.y, area.w, area.h);
  for (const { box, colour, dashed, diagonal } of outlines) {
    const [x = 0, y = 0, w = 0, h = 0] = box;
    const [left, top] = [Math.round(area.x + x * area.w), Math.round(area.y + y * area.h)];
    const path = new Path2D();
    if (diagonal) {
      path.moveTo(left, top);
      path.lineTo(left + w * area.w, top + h * area.h);
    } else if (w || h) path.rect(left, top, Math.round(w * area.w), Math.round(h * area.h));
    else path.arc(left, top, DOT_RADIUS, 0, 2 * Math.PI);
    pen.setLineDash(dashed ? [4, 4] : []);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 3 }).stroke(path);
    Object.assign(pen, { strokeStyle: colour, lineWidth: 2 }).stroke(path);
  }
  canvas.dataset.frame = String(loop.frames[cell]);
}

interface PictureProps {
  loop: Loop;
  playback: Playback;
  outlines: (cell: number) => Outline[];
  /** Its picture has come, or never will. */
  onSettled: (loaded: boolean) => void;
  /** With this, a drag on the picture holds it still and draws a box. */
  onBox?: (cell: number, box: number[]) => void;
}

/** A drag across less than this is a click. */
const SHORTEST_DRAG = 5;

export function LoopPicture({ loop, playback, outlines, onSettled, onBox }: PictureProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [picture, setPicture] = useState<HTMLImageElement | "failed" | null>(null);
  const [drag, setDrag] = useState<{ from: number[]; to: number[] } | null>(null);
  const settled = useLatest(onSettled);
  useSize(canvas);
  useUpdates(playback);
  useEffect(() => {
    void playback.pictures
      .get(loop.url)
      .catch(() => "failed" as const)
      .then((result) => {
        setPicture(result);
        settled.current(result !== "failed");
      });
  }, [loop.url]);
  const shown = picture instanceof HTMLImageElement ? picture : null;
  const cell = playback.cellOf(loop);
  const dragged = drag && boxBetween(drag.from, drag.to);
  useLayoutEffect(() => {
    const rubber = dragged ? [{ box: dragged, colour: "#fff", dashed: true }] : [];
    if (canvas.current && shown) drawCell(canvas.current, shown, loop, cell, [...outlines(cell), ...rubber]);
  });

  const area = () => canvas.current && shown && fittedArea(canvas.current, shown, loop);
  const shares = ({ offsetX, offsetY }: PointerEvent) => {
    const { x = 0, y = 0, w = 1, h = 1 } = area() ?? {};
    return [(offsetX - x) / w, (offsetY - y) / h].map((share) => Math.max(0, Math.min(1, share)));
  };
  const drawing = onBox &&
    shown && {
      class: "loop-drawable",
      onPointerDown: (event: PointerEvent) => {
        if (event.button) return;
        canvas.current?.setPointerCapture(event.pointerId);
        playback.hold(loop);
        setDrag({ from: shares(event), to: shares(event) });
      },
      onPointerMove: (event: PointerEvent) => drag && setDrag({ ...drag, to: shares(event) }),
      onPointerUp: (event: PointerEvent) => {
        setDrag(null);
        if (!drag) return;
        const box = boxBetween(drag.from, shares(event));
        const { w = 0, h = 0 } = area() ?? {};
        if (Math.min((box[2] ?? 0) * w, (box[3] ?? 0) * h) >= SHORTEST_DRAG) onBox(cell, box);
      },
      onPointerCancel: () => setDrag(null),
    };
  return (
    <div class="loop-picture">
      <canvas ref={canvas} {...drawing} />
      {!shown && <span class="muted">{picture ? "Its frames cannot be read." : "Loading…"}</span>}
    </div>
  );
}

function boxBetween([x1 = 0, y1 = 0]: number[], [x2 = 0, y2 = 0]: number[]): number[] {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
}

interface StripProps {
  loop: Loop;
  playback: Playback;
  title: string;
  /** Whether each frame is kept. */
  kept?: readonly boolean[];
  /** With this, a drag along the strip chooses the frames from `first` to `last`. */
  onSweep?: (first: number, last: number, adding: boolean) => void;
}

/** Pointing along it steps through the loop. It is for the pointer only, since an option may hold no control. */
export function LoopStrip({ loop, playback, title, kept, onSweep }: StripProps) {
  useUpdates(playback);
  const [from, setFrom] = useState<number | null>(null);
  const { length } = loop.frames;
  const current = playback.cellOf(loop);
  const cellAt = ({ currentTarget, clientX }: PointerEvent) => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    return Math.max(0, Math.min(length - 1, Math.floor(((clientX - left) / width) * length)));
  };
  const isKept = (cell: number) =>
    from === null ? (kept?.[cell] ?? true) : (cell - from) * (cell - current) <= 0;
  if (length < 2) return null;
  return (
    <div
      class="loop-strip"
      title={title}
      aria-hidden="true"
      onPointerMove={(event) => playback.hold(loop, cellAt(event))}
      onPointerDown={(event) => {
        event.stopPropagation();
        playback.hold(loop, cellAt(event));
        if (!onSweep || event.button) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        setFrom(cellAt(event));
      }}
      onPointerUp={(event) => {
        const to = cellAt(event);
        if (from !== null && from !== to) onSweep?.(Math.min(from, to), Math.max(from, to), event.shiftKey);
        setFrom(null);
      }}
      onPointerCancel={() => setFrom(null)}
    >
      {loop.frames.map((frame, cell) => (
        <i key={frame} data-kept={isKept(cell) || undefined} data-current={cell === current || undefined} />
      ))}
    </div>
  );
}
