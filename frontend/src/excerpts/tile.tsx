import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatTime } from "../player/video";
import { useSize, useUpdates } from "../ui/hooks";
import { drawFrame } from "./drawing";
import type { Excerpt } from "./excerpt";
import { Loop } from "./loop";
import type { ExcerptView } from "./view";

/** A tile that is only scrolled past loads nothing. */
export const SETTLE_MS = 120;

interface Props {
  excerpt: Excerpt;
  view: ExcerptView;
  /** Said before the time and the video's name. */
  note?: string;
}

/** An excerpt that loops, with its trajectories. It holds a video only while it is in view. */
export function ExcerptTile({ excerpt, view, note }: Props) {
  useUpdates(view);
  const canvas = useRef<HTMLCanvasElement>(null);
  const loop = useRef<Loop | null>(null);
  const [inView, setInView] = useState(false);
  const [failed, setFailed] = useState(false);
  const { width, height } = useSize(canvas);
  const enlarged = Boolean(canvas.current?.closest(".tile-zoom"));
  const playing = !view.paused && enlarged === view.zoomed;
  const { video, start, stop } = excerpt;

  useEffect(() => {
    const observer = new IntersectionObserver((seen) => setInView(Boolean(seen.at(-1)?.isIntersecting)));
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);
  const [opened, setOpened] = useState(0);
  useEffect(() => {
    const surface = canvas.current;
    if (!surface || !inView || !video.playbackUrl) return;
    const show = (picture: CanvasImageSource, frame: number) => {
      const [across = 0, down = 0] = [surface.clientWidth, surface.clientHeight].map((side) =>
        Math.round(side * devicePixelRatio),
      );
      if (surface.width !== across || surface.height !== down)
        Object.assign(surface, { width: across, height: down });
      drawFrame(surface, picture, excerpt, frame, enlarged);
      surface.dataset.frame = String(frame);
    };
    const timer = setTimeout(() => {
      loop.current = new Loop(excerpt, show, () => setFailed(true));
      setFailed(false);
      setOpened((count) => count + 1);
    }, SETTLE_MS);
    return () => {
      clearTimeout(timer);
      loop.current?.close();
      loop.current = null;
      delete surface.dataset.frame;
    };
  }, [excerpt, inView]);
  useLayoutEffect(() => loop.current?.play(playing), [playing, opened]);
  useLayoutEffect(() => loop.current?.redraw(), [width, height]);

  const time = formatTime(start / video.frameRate).slice(0, -4);
  const length = ((stop - start) / video.frameRate).toFixed(1);
  return (
    <figure class="excerpt">
      <canvas ref={canvas} />
      {(failed || !video.playbackUrl) && <p class="muted">This video cannot be played.</p>}
      <figcaption class="truncate">
        {note && <b>{note} · </b>}
        {length} s from {time}{" "}
        <span class="muted">
          {video.generated && "generated footage · "}
          {video.name}
        </span>
      </figcaption>
    </figure>
  );
}
