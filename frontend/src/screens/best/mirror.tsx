import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Painter } from "../../canvas/painter";
import { blankSurface } from "../../canvas/surface";
import { type ImagePoint, imagePoint, screenPoint } from "../../geometry";
import type { Player, Viewport } from "../../player";
import { useUpdates } from "../../ui/hooks";

interface Props {
  player: Player;
  viewport: Viewport;
  label: string;
  draw: (painter: Painter) => void;
  onPick: (at: ImagePoint) => void;
  children?: ComponentChildren;
}

/** A copy of the stage's picture and view, in a pane of the same size, so that it cannot be a frame off. */
export function Mirror({ player, viewport, label, draw, onPick, children }: Props) {
  useUpdates(player.changed, viewport.changed);
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = blankSurface(canvas.current, viewport.width, viewport.height);
    if (!context || !player.ready) return;
    const { x, y } = viewport.toScreen(imagePoint(0, 0));
    const { scaleX, scaleY, brightness, contrast } = viewport;
    if (brightness !== 1 || contrast !== 1)
      context.filter = `brightness(${brightness}) contrast(${contrast})`;
    context.drawImage(player.picture.canvas, x, y, player.video.width * scaleX, player.video.height * scaleY);
    context.filter = "none";
    draw(new Painter(context, viewport));
  });
  return (
    <div class="stage">
      <canvas
        class="stage-overlay"
        ref={canvas}
        role="img"
        aria-label={`${label}, frame ${player.frame}`}
        onPointerDown={({ offsetX, offsetY }) => onPick(viewport.toImage(screenPoint(offsetX, offsetY)))}
        onWheel={(event) => {
          event.preventDefault();
          viewport.zoomBy(Math.exp(-event.deltaY / 500), screenPoint(event.offsetX, event.offsetY));
        }}
      />
      {children}
    </div>
  );
}
