/** One camera's view, with its points, epipolar lines and magnifier. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { blankSurface, Painter } from "../../canvas/painter";
import { bounds, boxShape, type ImagePoint, screenPoint } from "../../geometry";
import { type Player, Stage } from "../../player";
import { lightingFilter } from "../../player/stage";
import { useUpdates } from "../../ui/hooks";
import { insidePicture } from "./commands";
import type { Entry } from "./ledger";
import { type Draft, type Measuring, toBox, toPoint, type View } from "./measuring";
import { lengthInWords } from "./sidebar";

export const COLOURS = {
  kept: "#5cf2c0",
  rejected: "#ff7d7d",
  snout: "#ffb454",
  tail: "#7cc7ff",
  mark: "#ffffff",
};

const REACH_PIXELS = 7;
const LENS_PIXELS = 132;
const LENS_GAP = 24;
const MAGNIFICATION = 3;

export const colourOf = ({ stored }: Entry): string =>
  stored?.figures.fault ? COLOURS.rejected : COLOURS.kept;

function drawSaved(painter: Painter, work: Measuring, view: View, frame: number): void {
  for (const entry of work.ledger.entries) {
    const { clicks, key, stored } = entry;
    const isHere = clicks.frame === frame && (view === "main" || clicks.other_frame !== null);
    const ends = (view === "main" ? clicks.points : clicks.second_points).map(toPoint);
    if (!isHere || !ends.length || key === work.draft?.key) continue;
    const stroke = { colour: colourOf(entry), width: stored?.id === work.viewed ? 3 : 1.5 };
    painter.path(ends, stroke);
    for (const end of ends) painter.dot(end, stroke, 2);
    painter.label(boxShape(bounds(ends)), lengthInWords(entry), stroke.colour);
  }
}

function drawMarks(painter: Painter, work: Measuring, frame: number): void {
  const { walk, subject } = work;
  for (const { box } of work.factsOf(frame)?.fish ?? [])
    painter.shape(boxShape(toBox(box)), { colour: COLOURS.mark, width: 1, opacity: 0.45 });
  if (!walk || !subject) return;
  const shape = boxShape(toBox(subject.box));
  painter.shape(shape, { colour: COLOURS.mark, width: 2, dash: frame === walk.frame ? [] : [4, 4] });
  painter.label(
    shape,
    `Fish ${walk.at + 1}${frame === walk.frame ? "" : `, on frame ${walk.frame}`}`,
    COLOURS.mark,
  );
}

/** The snout's marks are round and the tail's square, and what the machine proposed is dashed. */
function drawDraft(painter: Painter, work: Measuring, view: View, draft: Draft): void {
  const colourAt = (place: number) =>
    place > 1 && !draft.isStereo ? COLOURS.rejected : place % 2 ? COLOURS.tail : COLOURS.snout;
  if (view === "other")
    draft.curves.forEach((curve, end) => {
      painter.path(curve, { colour: colourAt(end), width: 1, opacity: 0.7, dash: end ? [8, 5] : [] });
    });
  for (const place of work.placesIn(view, draft)) {
    const [point, before] = [draft.points[place] as ImagePoint, draft.points[place - 1]];
    const dash = draft.proposed.includes(place) ? [3, 3] : [];
    if (place % 2 && before)
      painter.path([before, point], { colour: COLOURS.mark, width: 1, opacity: 0.7, dash });
    const stroke = { colour: colourAt(place), fill: 0, width: place === work.active ? 2 : 1.2, dash };
    if (place % 2) painter.square(point, stroke, 5);
    else painter.dot(point, stroke, 5.5);
  }
}

interface LensProps {
  player: Player;
  at: ImagePoint;
  draw: (painter: Painter) => void;
}

function Magnifier({ player, at, draw }: LensProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { viewport, picture, video } = player;
  useLayoutEffect(() => {
    const context = blankSurface(canvas.current, LENS_PIXELS, LENS_PIXELS);
    if (!context) return;
    const down = MAGNIFICATION * Math.max(1, viewport.scaleY);
    const across = down * video.pixelAspect;
    const toScreen = ({ x, y }: ImagePoint) =>
      screenPoint((x - at.x) * across + LENS_PIXELS / 2, (y - at.y) * down + LENS_PIXELS / 2);
    const corner = toScreen(toPoint([0, 0]));
    context.drawImage(picture.canvas, corner.x, corner.y, picture.width * across, picture.height * down);
    const painter = new Painter(context, { width: LENS_PIXELS, height: LENS_PIXELS, toScreen });
    painter.crosshair(at);
    draw(painter);
  });
  const { x, y } = viewport.toScreen(at);
  const above = y - LENS_GAP - LENS_PIXELS;
  const left = Math.max(0, Math.min(x - LENS_PIXELS / 2, viewport.width - LENS_PIXELS));
  const style = { left, top: above < 0 ? y + LENS_GAP : above, filter: lightingFilter(viewport) };
  return <canvas class="measure-lens" ref={canvas} style={style} />;
}

interface PaneProps {
  work: Measuring;
  view: View;
  player: Player;
  caption: string;
}

export function Pane({ work, view, player, caption }: PaneProps) {
  useUpdates(player.changed, player.viewport.changed);
  const [pointer, setPointer] = useState<ImagePoint | null>(null);
  const { draft, frame, active } = work;
  const facts = work.factsOf(frame);
  const isInStep =
    view === "main" || (facts?.other_video === player.video.id && facts.other_frame === player.frame);
  const isReady = player.isAtRest && frame !== null && facts !== undefined && isInStep;
  const inHand = isReady && draft?.frame === frame ? draft : null;
  // A length is only as good as the pixels clicked, so the playback copy will not do.
  useEffect(() => {
    const request = new AbortController();
    if (isReady && player.picture.detail < 1) void player.sharpen(request.signal);
    return () => request.abort();
  }, [player, isReady, player.frame]);
  useEffect(() => {
    const followKeys = () => setPointer(null);
    addEventListener("keydown", followKeys);
    return () => removeEventListener("keydown", followKeys);
  }, []);

  const drawInHand = (painter: Painter) => inHand && drawDraft(painter, work, view, inHand);
  const held = inHand && work.placesIn(view, inHand).includes(active) ? inHand.points[active] : undefined;
  const magnified = work.isDragging ? held : (pointer ?? held);
  return (
    <div class="measure-pane" data-view={view} data-ready={isReady}>
      <Stage
        player={player}
        cursor="crosshair"
        draw={(painter) => {
          if (!isReady) return;
          if (view === "main") drawMarks(painter, work, frame);
          drawSaved(painter, work, view, frame);
          drawInHand(painter);
        }}
        pointer={{
          down(at) {
            const inside = insidePicture(at, player);
            const isInside = inside.x === at.x && inside.y === at.y;
            return isReady && isInside && work.press(view, at, REACH_PIXELS / player.viewport.scaleY);
          },
          move(at) {
            setPointer(at);
            if (work.isDragging) work.drag(insidePicture(at, player));
          },
          up: () => work.isDragging && work.release(),
          leave: () => setPointer(null),
          cancel: () => work.cancelDrag(),
        }}
      >
        {caption && <span class="best-caption">{caption}</span>}
        {view === "other" && facts?.other_frame === null && (
          <p class="stage-notice measure-unpaired">This camera has no frame of this moment.</p>
        )}
        {isReady && magnified && <Magnifier player={player} at={magnified} draw={drawInHand} />}
      </Stage>
    </div>
  );
}
