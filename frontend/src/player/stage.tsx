import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { blankSurface, Painter } from "../canvas/painter";
import { distance, type ImagePoint, imagePoint, type ScreenPoint, screenPoint } from "../geometry";
import { useSize, useUpdates } from "../ui/hooks";
import type { Player } from "./player";
import { frameNoun } from "./video";
import type { Viewport } from "./viewport";

/** Pointer events in image coordinates. A press that `down` declines, by returning false, pans the picture. */
export interface StagePointer {
  down?(at: ImagePoint, event: PointerEvent): boolean;
  move?(at: ImagePoint, event: PointerEvent): void;
  up?(at: ImagePoint, event: PointerEvent): void;
  /** A declined press that ended where it began. */
  tap?(at: ImagePoint): void;
  /** The same with the right button. */
  rightTap?(at: ImagePoint): void;
  leave?(): void;
  cancel?(): void;
}

interface Props {
  player: Player;
  /** Draws the overlay of a frame. It runs with every new picture, and whenever the stage is rendered. */
  draw?: (painter: Painter, frame: number) => void;
  pointer?: StagePointer;
  cursor?: string;
  /** Floats over the picture. */
  children?: ComponentChildren;
}

const TAP_PIXELS = 4;
/** Someone who steps on sooner than this is not studying the frame. */
const STILL_DELAY_MS = 250;
/** Stretched by less than this, a smaller copy looks no worse than the original. */
const MOST_STRETCH = 1.1;

/** Fetches the frame at full size when the player rests on a smaller copy that is stretched on screen. */
function useFullSizeStill(player: Player): void {
  const { viewport } = player;
  const { detail } = player.picture;
  const stretched = detail < 1 && viewport.scaleY * devicePixelRatio > detail * MOST_STRETCH;
  const wanted = stretched && player.isAtRest;
  useEffect(() => {
    if (!wanted) return;
    const request = new AbortController();
    const timer = setTimeout(() => player.sharpen(request.signal), STILL_DELAY_MS);
    return () => {
      clearTimeout(timer);
      request.abort();
    };
  }, [player, wanted, player.frame]);
}

/** For a picture's style. Safari ignores the filter of a canvas's context. */
export const lightingFilter = ({ brightness, contrast }: Viewport): string =>
  brightness === 1 && contrast === 1 ? "" : `brightness(${brightness}) contrast(${contrast})`;

/** The picture with its overlay. The wheel zooms at the cursor; any button but the first pans. */
export function Stage({ player, draw, pointer, cursor, children }: Props) {
  const { viewport } = player;
  useUpdates(player.changed, viewport.changed);
  useFullSizeStill(player);
  const root = useRef<HTMLDivElement>(null);
  const film = useRef<HTMLDivElement>(null);
  const overlay = useRef<HTMLCanvasElement>(null);
  const panning = useRef<{ first: ScreenPoint; last: ScreenPoint } | null>(null);
  const { width, height } = useSize(root);

  useLayoutEffect(() => viewport.resize(width, height), [viewport, width, height]);
  useLayoutEffect(() => film.current?.replaceChildren(...player.elements), [player]);
  // Renders run as microtasks, so this lands in the same screen refresh as the picture that caused it.
  useLayoutEffect(() => {
    const context = blankSurface(overlay.current, width, height);
    if (context && player.ready) draw?.(new Painter(context, viewport), player.frame);
    const corner = viewport.toScreen(imagePoint(0, 0));
    const { scaleX, scaleY } = viewport;
    Object.assign(player.picture.canvas.style, {
      transform: `matrix(${scaleX}, 0, 0, ${scaleY}, ${corner.x}, ${corner.y})`,
      filter: lightingFilter(viewport),
    });
  });

  const onStage = ({ clientX, clientY }: MouseEvent) => {
    const bounds = root.current?.getBoundingClientRect();
    return screenPoint(clientX - (bounds?.left ?? 0), clientY - (bounds?.top ?? 0));
  };
  const onImage = (event: MouseEvent) => viewport.toImage(onStage(event));
  const onDown = (event: PointerEvent) => {
    if (!event.isPrimary || !player.ready) return;
    overlay.current?.setPointerCapture(event.pointerId);
    const taken = event.button === 0 && pointer?.down?.(onImage(event), event);
    panning.current = taken ? null : { first: onStage(event), last: onStage(event) };
  };
  const onMove = (event: PointerEvent) => {
    if (!event.isPrimary) return;
    if (!panning.current) return pointer?.move?.(onImage(event), event);
    const [from, to] = [panning.current.last, onStage(event)];
    panning.current.last = to;
    viewport.panBy(to.x - from.x, to.y - from.y);
  };
  const onUp = (event: PointerEvent) => {
    if (!event.isPrimary) return;
    if (event.type === "pointercancel") pointer?.cancel?.();
    else if (!panning.current) pointer?.up?.(onImage(event), event);
    else if (distance(panning.current.first, onStage(event)) < TAP_PIXELS) {
      if (event.button === 0) pointer?.tap?.(onImage(event));
      if (event.button === 2) pointer?.rightTap?.(onImage(event));
    }
    panning.current = null;
  };

  return (
    <div
      class="stage"
      ref={root}
      data-frame={player.ready ? player.frame : undefined}
      data-at-rest={player.isAtRest}
    >
      <div class="stage-film" ref={film} />
      <canvas
        class="stage-overlay"
        ref={overlay}
        role="img"
        aria-label={`${player.video.name}, ${frameNoun(player.video)} ${player.frame}`}
        style={{ cursor: cursor ?? "grab" }}
        onPointerDown={onDown}
        onPointerMove={onMove}
        onPointerUp={onUp}
        onPointerCancel={onUp}
        onPointerLeave={() => pointer?.leave?.()}
        onContextMenu={(event) => event.preventDefault()}
        onWheel={(event) => {
          event.preventDefault();
          // A pinch on a trackpad arrives as small Ctrl+wheel steps.
          viewport.zoomBy(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 500)), onStage(event));
        }}
      />
      {(player.fault || !player.ready) && (
        <p class="stage-notice" role="status">
          {player.fault ?? `Loading the ${player.pictures ? "pictures" : "video"}…`}
        </p>
      )}
      {player.video.generated && <span class="stage-generated">Generated footage</span>}
      {children}
    </div>
  );
}
