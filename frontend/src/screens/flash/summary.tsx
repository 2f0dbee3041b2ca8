import { useEffect } from "preact/hooks";
import { BigButton, Chips } from "../../games/controls";
import { sound } from "../../games/sound";
import { stars } from "./album";
import { BonusButton, DiveButton, Windfalls } from "./controls";
import { DepthLine } from "./depth-line";
import { LAST_LEVEL, metresAt, placeOf } from "./depths";
import { BONUS_AFTER, type Dive } from "./dive";
import { Print } from "./print";
import type { GameState, Summary } from "./server";
import type { Take } from "./take";

const STAR = "M12 2l3 6.4 7 .9-5.2 4.8 1.4 7L12 17.6 5.8 21.1l1.4-7L2 9.3l7-.9z";
const VERDICTS = ["Not quite!", "Nice dive!", "Great shots!", "Brilliant!"];

function Stars({ won }: { won: number }) {
  return (
    <div class="stars" role="img" aria-label={`${won} of 3 stars`}>
      {[0, 1, 2].map((n) => (
        <svg key={n} class={n < won ? "won" : ""} style={{ "--n": n }} viewBox="0 0 24 24" aria-hidden="true">
          <path d={STAR} />
        </svg>
      ))}
    </div>
  );
}

function BestPhotos({ take }: { take: Take }) {
  const best = take.album.best(3);
  if (best.length === 0) return <p class="aside">Watch for anything that swims, and aim at its middle.</p>;
  return (
    <div class="prints">
      {best.map((photo, order) => (
        <figure key={photo.number} style={{ "--tilt": order - (best.length - 1) / 2 }}>
          <Print picture={take.reel.pictures[photo.index]} spot={photo} />
          <figcaption>+{photo.points}</figcaption>
        </figure>
      ))}
    </div>
  );
}

interface Props {
  dive: Dive;
  game: GameState;
  take: Take;
  summary: Summary;
}

export function LevelSummary({ dive, game, take, summary }: Props) {
  const { level, score, target, passed } = summary.attempt;
  useEffect(() => (passed ? sound.win() : sound.lose()), [passed]);
  const won = passed ? stars(score, target) : 0;
  const finished = summary.attempt.state === "finished";
  const cleared = game.levels[level - 1]?.passed; // now or on an earlier try
  const onward = cleared && level < LAST_LEVEL;
  const bonus = cleared && dive.bonusPoints === null && BONUS_AFTER[level];
  return (
    <div class="slate">
      <div>
        <p class="kicker">
          Level {level} · {placeOf(level)}
        </p>
        <Stars won={won} />
        <h1>{finished ? VERDICTS[won] : "Dive cut short"}</h1>
        <p class="tally">
          <b>{score.toLocaleString()}</b> {passed || !finished ? "points" : `of ${target} points`}
        </p>
        <BestPhotos take={take} />
      </div>
      <div>
        <Chips
          facts={[
            [`${summary.hits} of ${summary.photos}`, "photos scored"],
            [game.score.toLocaleString(), "points in all"],
          ]}
        />
        {summary.unconfirmed > 0 && (
          <p class="aside">Saw a fish that we missed? It pays once other divers see it too.</p>
        )}
        <Windfalls dive={dive} />
        <DepthLine level={onward ? level + 1 : level} game={game} />
        {bonus && <BonusButton dive={dive} kind={bonus} />}
        {cleared && !onward ? (
          <BigButton onPress={() => dive.surface()}>See the leaderboard</BigButton>
        ) : (
          <DiveButton dive={dive} level={onward ? level + 1 : level}>
            {onward ? `Dive to ${metresAt(level + 1)} m` : "Try again"}
          </DiveButton>
        )}
        <div class="actions">
          {cleared && (
            <button type="button" class="soft" onClick={() => dive.play(level)}>
              Replay level
            </button>
          )}
          {(onward || !cleared) && (
            <button type="button" class="soft" onClick={() => dive.surface()}>
              End the dive
            </button>
          )}
        </div>
      </div>
    </div>
  );
}
