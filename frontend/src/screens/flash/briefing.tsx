import { Chips } from "../../games/controls";
import { Diver } from "../../games/scenery";
import { DiveButton, Windfalls } from "./controls";
import { DepthLine } from "./depth-line";
import { metresAt, placeOf } from "./depths";
import type { Dive } from "./dive";
import type { GameState } from "./server";

export function Briefing({ dive, game, name }: { dive: Dive; game: GameState; name: string }) {
  const { level } = dive;
  const deal = dive.loading?.deal;
  const seconds = deal ? `${Math.round((deal.frame_count - deal.shown) / deal.rate)} s` : "…";
  return (
    <div class="slate">
      <div>
        <Diver />
        <p class="kicker">{level === 1 ? `Ready, ${name}?` : `Level ${level} · ${placeOf(level)}`}</p>
        <h1>Flash the Fish</h1>
        <p>
          <span class="for-touch">Tap</span>
          <span class="for-keys">Click</span> each fish to take its photo. The nearer its middle, the more
          points!
        </p>
        <Windfalls dive={dive} />
      </div>
      <div>
        <DepthLine level={level} game={game} />
        <Chips
          facts={[
            [`${metresAt(level)} m`, "deep"],
            [seconds, "of air"],
            [deal?.target ?? "…", "points to pass"],
          ]}
        />
        <DiveButton dive={dive} level={level}>
          {deal?.shown ? "Keep diving" : "Dive in"}
        </DiveButton>
        <p class="aside for-keys">
          Or aim with the arrows and shoot with <kbd>Space</kbd>. <kbd>P</kbd> pauses.
        </p>
      </div>
    </div>
  );
}
