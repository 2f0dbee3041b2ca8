import { BigButton, Chips } from "../../games/controls";
import { Exits, type Player } from "../../games/exits";
import { Leaderboard } from "../../games/leaderboard";
import { Diver } from "../../games/scenery";
import { MOST_POINTS, type Quiz } from "./quiz";
import type { State } from "./server";

export function Briefing({ quiz, state, name }: { quiz: Quiz; state: State; name: string }) {
  return (
    <div class="slate">
      <div>
        <Diver />
        <p class="kicker">{state.answered ? `Welcome back, ${name}` : `Ready, ${name}?`}</p>
        <h1>Name That Fish</h1>
        <p>
          Look at the mystery fish, then <span class="for-touch">tap</span>
          <span class="for-keys">click</span> the same species. If it is not there, choose <b>Others</b>.
        </p>
      </div>
      <div>
        <Chips
          facts={[
            [state.total - state.answered, "fish to go"],
            [`0–${MOST_POINTS}`, "points each"],
            state.answered ? [state.score, "points so far"] : ["No", "time limit"],
          ]}
        />
        <p class="aside">
          You score by agreeing with the experts. Where no expert has looked yet, you and other players
          decide.
        </p>
        <BigButton onPress={() => quiz.next()}>{state.answered ? "Carry on" : "Start"}</BigButton>
        <p class="aside for-keys">
          Or choose with <kbd>1</kbd>–<kbd>7</kbd>, or <kbd>0</kbd> for Others. <kbd>Enter</kbd> goes on.
        </p>
      </div>
    </div>
  );
}

export function Finale({ state, player }: { state: State; player: Player }) {
  return (
    <div class="slate finale">
      <div>
        <p class="kicker">Well spotted, {player.name}</p>
        <h1>{state.answered ? "Game complete!" : "No fish to show"}</h1>
        <p class="tally">
          <b>{state.score}</b> {state.score === 1 ? "point" : "points"}
        </p>
        <Chips
          facts={[
            [state.answered, "fish seen"],
            [state.recognised, "species recognised"],
            [state.helped, "that no expert has named"],
          ]}
        />
        <Exits game="match" player={player} />
      </div>
      <div>
        <Leaderboard session={player.session} />
      </div>
    </div>
  );
}
