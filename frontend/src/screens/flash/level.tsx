import { useLayoutEffect } from "preact/hooks";
import type { RetryingConnection } from "../../games/connection";
import { BigButton } from "../../games/controls";
import { sound } from "../../games/sound";
import { useUpdates } from "../../ui/hooks";
import { grade, type Photo, remark } from "./album";
import { Gauges } from "./gauges";
import { Print } from "./print";
import { ReelCanvas } from "./reel-canvas";
import type { Cue, Take } from "./take";
import { Viewfinder } from "./viewfinder";

const [ON_FILM, ON_PICTURE] = [9, 6];
const RUN_WORTH_TELLING = 3;

function play(cue: Cue, take: Take): void {
  if (cue === "hit") sound.hit(take.album.run - 1);
  else if (cue === "go") sound.bubbles();
  else if (cue === "opened") sound.win();
  else sound[cue]();
}

/** The flash at once, and the points when the server has given them. */
function Shot({ photo }: { photo: Photo }) {
  const at = (x: number, y: number) => ({ left: `${x * 100}%`, top: `${y * 100}%` });
  const readable = at(Math.min(0.88, Math.max(0.12, photo.x)), Math.max(0.2, photo.y));
  return (
    <>
      <i class="burst" style={at(photo.x, photo.y)} />
      {photo.outcome && (
        <span class="pop" data-grade={grade(photo)} style={readable}>
          {photo.points ? `+${photo.points}` : ""}
          {photo.points ? <small>{remark(photo)}</small> : remark(photo)}
        </span>
      )}
    </>
  );
}

function Film({ take }: { take: Take }) {
  const photos = take.album.photos.slice(-ON_FILM).reverse();
  return (
    <div class="film">
      <ol aria-label="Your photos, newest first">
        {photos.map((photo) => (
          <li key={photo.number} data-grade={grade(photo)}>
            <Print picture={take.reel.pictures[photo.index]} spot={photo} />
            <b>{photo.points ?? "…"}</b>
          </li>
        ))}
        {photos.length === 0 && <li class="blank">Your photos land here</li>}
      </ol>
      <p class="for-touch">Turn your phone sideways for a bigger picture.</p>
    </div>
  );
}

export function Level({ take, line }: { take: Take; line: RetryingConnection }) {
  useUpdates(take, line);
  useLayoutEffect(() => {
    const over = new AbortController();
    const options = { signal: over.signal };
    const press = ({ key, repeat }: KeyboardEvent) => {
      if (repeat || !["Escape", "p", "P"].includes(key)) return;
      if (take.phase === "paused") void take.resume();
      else take.pause();
    };
    window.addEventListener("keydown", press, options);
    document.addEventListener("visibilitychange", () => document.hidden && take.pause(), options);
    over.signal.addEventListener(
      "abort",
      take.cues.subscribe((cue) => play(cue, take)),
    );
    if (!document.hidden) void take.resume();
    return () => over.abort();
  }, [take]);

  const { album, deal, phase, segment } = take;
  const shapes = deal.segments.map(({ width, height }) => width / height);
  const style = {
    "--tallest": Math.min(...shapes),
    "--widest": Math.max(...shapes),
    "--aspect": segment && segment.width / segment.height,
  };
  const fresh = album.photos.slice(deal.photos.length).slice(-ON_PICTURE);
  return (
    <div class="level" data-phase={phase} data-attempt={deal.id} style={style}>
      <Gauges take={take} />
      <div class="reef">
        <Viewfinder live={phase === "playing"} onShoot={(spot) => take.shoot(spot)}>
          <ReelCanvas reel={take.reel} />
          {fresh.map((photo) => (
            <Shot key={photo.number} photo={photo} />
          ))}
          {album.run >= RUN_WORTH_TELLING && (
            <span key={`run ${album.run}`} class="run">
              {album.run} in a row
            </span>
          )}
          {phase === "countdown" && (
            <div class="countdown" role="status">
              <b key={take.count}>{take.count}</b> Get ready
            </div>
          )}
          {phase === "over" && <div class="countdown over">{take.reel.ended ? "Time!" : "Surfacing…"}</div>}
          {(line.down || segment?.generated) && (
            <p class="signal" role="status">
              {line.down ? "Weak signal. Still sending your photos…" : "Generated footage"}
            </p>
          )}
        </Viewfinder>
        {phase === "paused" && (
          <div class="paused">
            <h2>Paused</h2>
            <BigButton onPress={() => take.resume()}>Keep diving</BigButton>
            <button type="button" class="soft" onClick={() => take.end()}>
              Give up this level
            </button>
          </div>
        )}
      </div>
      <Film take={take} />
    </div>
  );
}
