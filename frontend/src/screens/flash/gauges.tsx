import { MuteButton } from "../../games/controls";
import { Icon } from "../../ui/icons";
import { starScores, stars } from "./album";
import { LAST_LEVEL, metresAt, placeOf } from "./depths";
import type { Take } from "./take";

const LOW_SECONDS = 5;

function Goal({ take }: { take: Take }) {
  const { target, level } = take.deal;
  const { score } = take.album;
  const won = stars(score, target);
  const next = starScores(target)[won];
  const aim = level === LAST_LEVEL ? "to finish" : "to dive deeper";
  return (
    <div class="goal" data-reached={won > 0}>
      <progress
        aria-label={won ? "Towards the next star" : `Points ${aim}`}
        value={next ? score / next : 1}
      />
      {won === 0 && `${target - score} more ${aim}`}
      {won > 0 && `${"★".repeat(won)} ${next ? `Cleared! Next star at ${next}` : "Every star!"}`}
    </div>
  );
}

export function Gauges({ take }: { take: Take }) {
  const { deal, reel, album } = take;
  const seconds = Math.ceil(reel.secondsLeft);
  return (
    <header class="gauges">
      <h1>
        <small>
          Level {deal.level} · {metresAt(deal.level)} m
        </small>
        {placeOf(deal.level)}
      </h1>
      <div
        class="air"
        role="timer"
        data-low={seconds <= LOW_SECONDS}
        style={{ "--left": (reel.secondsLeft * reel.rate) / reel.length }}
      >
        <b>{seconds}</b> s of air
      </div>
      <div class="score">
        <b key={album.score}>{album.score}</b> points
      </div>
      <Goal take={take} />
      <div class="buttons">
        <MuteButton />
        <button type="button" class="round" aria-label="Pause" title="Pause (P)" onClick={() => take.pause()}>
          <Icon name="pause" />
        </button>
      </div>
    </header>
  );
}
