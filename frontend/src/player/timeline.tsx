import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { blankSurface } from "../canvas/painter";
import { CommandButton } from "../ui/commands";
import { useSize, useUpdates } from "../ui/hooks";
import { type FrameWindow, panWindow, revealFrame, withMargins, zoomWindow } from "./frame-window";
import { drawLanes, GUTTER, LANE_HEIGHT, type Lane, LanePainter, RULER } from "./lanes";
import type { Player } from "./player";
import { clamp } from "./video";

interface Props {
  player: Player;
  /** Lanes that scroll. They are redrawn when this array is replaced, so memoise it. */
  lanes: readonly Lane[];
  /** Frame numbers, unless another is given. */
  ruler?: Lane;
  /** Lanes that stay under the ruler. */
  pinned?: readonly Lane[];
  /** A highlighted stretch, which Shift+drag chooses if `onRange` is given. */
  range?: FrameWindow | null;
  onRange?: (range: FrameWindow) => void;
  /** Shown when no lanes scroll. */
  children?: ComponentChildren;
}

const RIGHT_MARGIN = 8;
const NEAR_PIXELS = 6;

/** A ruler and lanes, in frames of the player's axis. Click or drag to seek; scroll on the ruler, or with Ctrl, to zoom. */
export function Timeline({ player, lanes, ruler = RULER, pinned, range, onRange, children }: Props) {
  const { axis } = player;
  useUpdates(axis.changed);
  const { frameCount, bounds, target } = axis;
  const root = useRef<HTMLDivElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const drag = useRef<{ from: number | null } | null>(null);
  const size = useSize(scroller);
  const [top, setTop] = useState(0);
  const [shown, setShown] = useState(withMargins(bounds, frameCount));
  const fixed = useMemo(() => [ruler, ...(pinned ?? [])], [ruler, pinned]);
  const width = Math.max(1, size.width - GUTTER - RIGHT_MARGIN);
  const frameWidth = width / (shown.stop - shown.start);
  useLayoutEffect(() => setShown((now) => revealFrame(now, target, frameCount)), [target, frameCount]);

  const place = ({ clientX }: MouseEvent) =>
    shown.start + (clientX - (root.current?.getBoundingClientRect().left ?? 0) - GUTTER) / frameWidth;
  const frameUnder = (event: MouseEvent) => clamp(Math.floor(place(event)), bounds.start, bounds.stop - 1);
  const zoom = (factor: number, at = clamp(target + 0.5, shown.start, shown.stop)) =>
    setShown((now) => zoomWindow(now, factor, at, frameCount));

  const onPress = (event: PointerEvent, pressed: Lane | undefined) => {
    if (event.button !== 0 || event.offsetX < GUTTER - NEAR_PIXELS) return;
    root.current?.setPointerCapture(event.pointerId);
    const frame = frameUnder(event);
    drag.current = { from: event.shiftKey && onRange ? frame : null };
    if (drag.current.from === null) axis.goTo(pressed?.press?.(frame, NEAR_PIXELS / frameWidth) ?? frame);
  };
  const onMove = (event: PointerEvent) => {
    if (!drag.current || event.movementX === 0) return;
    const [from, frame] = [drag.current.from, frameUnder(event)];
    if (from !== null) onRange?.({ start: Math.min(from, frame), stop: Math.max(from, frame) + 1 });
    axis.goTo(frame);
  };
  const onWheel = (event: WheelEvent) => {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const list = scroller.current;
    const scrolls = list?.contains(event.target as Node) && list.scrollHeight > list.clientHeight;
    if (scrolls && !sideways && !event.ctrlKey) return;
    event.preventDefault();
    if (sideways) setShown((now) => panWindow(now, (event.deltaX || event.deltaY) / frameWidth, frameCount));
    else zoom(Math.exp(-event.deltaY / 300), place(event));
  };
  const band = (start: number, stop: number) => {
    const [left, right] = [start, stop].map((frame) => clamp((frame - shown.start) * frameWidth, 0, width));
    const visible = stop > shown.start && start < shown.stop;
    return {
      display: visible ? "block" : "none",
      transform: `translateX(${GUTTER + (left ?? 0)}px)`,
      width: `${(right ?? 0) - (left ?? 0)}px`,
    };
  };
  const zoomButton = (id: string, label: string, icon: "plus" | "minus" | "fit", factor: number) => (
    <CommandButton command={{ id, label, icon, group: "View", run: () => zoom(factor) }} />
  );
  const shared = { shown, width, onPress };

  return (
    <div
      class="timeline"
      ref={root}
      onPointerMove={onMove}
      onLostPointerCapture={() => {
        drag.current = null;
      }}
      onWheel={onWheel}
    >
      <LaneCanvas {...shared} lanes={fixed} top={0} height={fixed.length * LANE_HEIGHT} />
      <div class="timeline-lanes" ref={scroller} onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
        <div style={{ height: `${lanes.length * LANE_HEIGHT}px` }}>
          <LaneCanvas {...shared} lanes={lanes} top={top} height={size.height} />
        </div>
        {!lanes.length && <p class="timeline-empty">{children}</p>}
      </div>
      <div class="timeline-zoom">
        {zoomButton("timeline-out", "Zoom the timeline out", "minus", 0.5)}
        {zoomButton("timeline-in", "Zoom the timeline in", "plus", 2)}
        {zoomButton(
          "timeline-fit",
          player.linked ? "Show the whole video" : "Show all the pictures",
          "fit",
          1 / frameCount,
        )}
      </div>
      {bounds.start > 0 && <div class="timeline-beyond" style={band(0, bounds.start)} />}
      {bounds.stop < frameCount && <div class="timeline-beyond" style={band(bounds.stop, frameCount)} />}
      {range && <div class="timeline-range" style={band(range.start, range.stop)} />}
      <div class="timeline-head" style={band(target, target + 1)} />
    </div>
  );
}

interface LaneCanvasProps {
  lanes: readonly Lane[];
  shown: FrameWindow;
  width: number;
  top: number;
  height: number;
  onPress: (event: PointerEvent, lane: Lane | undefined) => void;
}

function LaneCanvas({ lanes, shown, width, top, height, onPress }: LaneCanvasProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = blankSurface(canvas.current, GUTTER + width, height);
    if (context) drawLanes(new LanePainter(context, shown, width), lanes, top, height);
  }, [lanes, shown, width, top, height]);
  return (
    <canvas
      ref={canvas}
      onPointerDown={(event) => onPress(event, lanes[Math.floor((top + event.offsetY) / LANE_HEIGHT)])}
    />
  );
}
