import { Exits, type Player } from "../../games/exits";
import { Leaderboard } from "../../games/leaderboard";
import { BonusButton, Windfalls } from "./controls";
import { metresAt } from "./depths";
import { BONUS_AFTER, type Dive } from "./dive";
import type { GameState } from "./server";

export function Finale({ dive, game, player }: { dive: Dive; game: GameState; player: Player }) {
  const bonuses = game.levels
    .flatMap(({ number, passed }) => (passed && BONUS_AFTER[number]) || [])
    .filter((kind) => !dive.encores.has(kind));
  return (
    <div class="slate finale">
      <div>
        <p class="kicker">Well dived, {player.name}</p>
        <h1>{game.completed ? "Dive complete!" : `${metresAt(game.level)} m deep!`}</h1>
        <p class="tally">
          <b>{game.score.toLocaleString()}</b> points
        </p>
        <p class="aside">{game.quality.words}</p>
        <Windfalls dive={dive} />
        <Exits game="flash" player={player} />
      </div>
      <div>
        <div class="actions">
          {!game.completed && (
            <button type="button" class="soft" onClick={() => dive.brief()}>
              Carry on at {metresAt(game.level)} m
            </button>
          )}
          {bonuses.map((kind) => (
            <BonusButton key={kind} dive={dive} kind={kind} />
          ))}
        </div>
        <Leaderboard key={game.score} session={player.session} />
      </div>
    </div>
  );
}
