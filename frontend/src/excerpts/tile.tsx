/** A tile that loops an excerpt of video with its fish drawn on it. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { colourAt, INK, TEXT } from "../canvas/colours";
import { Player } from "../player/player";
import { clamp, formatTime, frameAt } from "../player/video";
import { setPlaybackRate, VideoFeed } from "../player/video-feed";
import { useSize, useUpdates } from "../ui/hooks";
import { boxOn, closeUp, type Excerpt, type Sighting } from "./excerpt";
import type { ExcerptView } from "./view";

/** The last frame stays this long, so that a short excerpt does not flicker. */
const REST_MS = 500;

/** Plays an excerpt round and round, until it is closed. */
interface ExcerptLoop {
  play(playing: boolean): void;
  redraw(): void;
  /** Gives back what it holds. */
  close(): void;
}

type ShowFrame = (picture: CanvasImageSource, frame: number) => void;

class SequenceLoop implements ExcerptLoop {
  private readonly player: Player;
  private resting = 0;
  private playing = false;

  constructor(
    { video, start, stop }: Excerpt,
    private readonly show: ShowFrame,
    fail: () => void,
  ) {
    const player = new Player(video, start, { start, stop });
    this.player = player;
    player.shown.subscribe(() => this.redraw());
    player.changed.subscribe(() => {
      clearTimeout(this.resting);
      if (player.fault) fail();
      else if (this.playing && player.isAtRest)
        this.resting = window.setTimeout(() => player.play(), REST_MS);
    });
  }

  play(playing: boolean): void {
    this.playing = playing;
    clearTimeout(this.resting);
    if (playing) this.player.play();
    else this.player.pause();
  }

  redraw(): void {
    if (this.player.ready) this.show(this.player.picture.canvas, this.player.frame);
  }

  close(): void {
    clearTimeout(this.resting);
    this.player.dispose();
  }
}

/** A page has many tiles, so this draws straight from the element and keeps no picture of its own. */
class VideoLoop implements ExcerptLoop {
  private readonly element = document.createElement("video");
  private readonly lifetime = new AbortController();
  private readonly feed: VideoFeed;
  private resting = 0;
  private playing = false;

  constructor(
    private readonly excerpt: Excerpt,
    private readonly show: ShowFrame,
    fail: () => void,
  ) {
    const { element, lifetime } = this;
    const { start, stop, video } = excerpt;
    Object.assign(element, { muted: true, playsInline: true, preload: "metadata" });
    setPlaybackRate(element, video.frameRate / video.playbackRate);
    const playhead = () => clamp(frameAt(element.currentTime, video.playbackRate), start, stop - 1);
    this.feed = new VideoFeed(element, video, playhead, fail, stop);
    element.addEventListener("loadedmetadata", () => this.rewind(), lifetime);
    element.addEventListener("ended", () => this.rest(), lifetime);
    element.addEventListener("seeked", () => this.redraw(), lifetime);
    element.requestVideoFrameCallback(this.onFrame);
  }

  play(playing: boolean): void {
    this.playing = playing;
    // A pause or a close before playing starts rejects the promise; real failures raise "error".
    if (playing && !this.resting) this.element.play().catch(() => {});
    else this.element.pause();
  }

  redraw(): void {
    const { element } = this;
    if (element.readyState >= element.HAVE_CURRENT_DATA) this.present(element.currentTime);
  }

  close(): void {
    this.lifetime.abort();
    clearTimeout(this.resting);
    this.feed.close();
  }

  private readonly onFrame: VideoFrameRequestCallback = (_, { mediaTime }) => {
    if (this.lifetime.signal.aborted) return;
    this.element.requestVideoFrameCallback(this.onFrame);
    if (!this.element.seeking) this.present(mediaTime);
  };

  private present(seconds: number): void {
    const { start, stop, video } = this.excerpt;
    const frame = frameAt(seconds, video.playbackRate);
    if (frame >= start && frame < stop) this.show(this.element, frame);
    if (frame >= stop - 1) this.rest();
  }

  private rest(): void {
    if (this.resting || !this.playing) return;
    this.element.pause();
    this.resting = window.setTimeout(() => this.rewind(), REST_MS);
  }

  private rewind(): void {
    this.resting = 0;
    this.feed.seek(this.excerpt.start);
    this.play(this.playing);
  }
}

/** Real tracks come in pieces, and those of other moments would hide the fish in view. */
const ABSENT_ALPHA = 0.3;

/** Draws a frame with its trajectories: bold as far as the fish has come, and dashed ahead. */
export function drawFrame(
  canvas: HTMLCanvasElement,
  picture: CanvasImageSource,
  { video, start, stop, fish }: Excerpt,
  frame: number,
  whole: boolean,
): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const { width, height } = canvas;
  const shape = width / height / video.pixelAspect;
  const area = closeUp(whole ? [] : fish, video.width, video.height, shape);
  const down = Math.min(width / video.pixelAspect / area.w, height / area.h);
  const across = down * video.pixelAspect;
  const left = (width - area.w * across) / 2 - area.x * across;
  const top = (height - area.h * down) / 2 - area.y * down;
  pen.clearRect(0, 0, width, height);
  pen.drawImage(picture, left, top, video.width * across, video.height * down);

  const unit = devicePixelRatio;
  const stroke = (path: Path2D, colour: string, weight: number, dashes: number[] = []) => {
    pen.setLineDash(dashes.map((length) => length * unit));
    Object.assign(pen, { lineJoin: "round", strokeStyle: INK, lineWidth: (weight + 1.5) * unit }).stroke(
      path,
    );
    Object.assign(pen, { strokeStyle: colour, lineWidth: weight * unit }).stroke(path);
  };
  const line = (sightings: readonly Sighting[]) => {
    const path = new Path2D();
    for (const { x, y, w, h } of sightings)
      path.lineTo(left + (x + w / 2) * across, top + (y + h / 2) * down);
    return path;
  };
  for (const [index, sightings] of fish.entries()) {
    const colour = colourAt(index);
    const box = boxOn(sightings, frame);
    pen.globalAlpha = box ? 1 : ABSENT_ALPHA;
    stroke(line(sightings), colour, 1, [3, 3]);
    if (!box) continue;
    stroke(line(sightings.filter((each) => each.frame <= frame)), colour, 2);
    const outline = new Path2D();
    outline.rect(left + box.x * across, top + box.y * down, box.w * across, box.h * down);
    stroke(outline, colour, 1);
  }
  pen.globalAlpha = 1;
  pen.fillStyle = TEXT;
  pen.fillRect(0, height - 3 * unit, (width * (frame - start + 1)) / (stop - start), 3 * unit);
}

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
  const loop = useRef<ExcerptLoop | null>(null);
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
      setFailed(false);
    };
    const timer = setTimeout(() => {
      const Loop = video.kind === "video" ? VideoLoop : SequenceLoop;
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
