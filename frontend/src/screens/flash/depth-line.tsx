import { metresAt } from "./depths";
import type { GameState } from "./server";

/** The eight depths, with those passed ticked off. */
export function DepthLine({ level, game }: { level: number; game: GameState }) {
  return (
    <ol class="depth-line" aria-label="Levels">
      {game.levels.map(({ number: stop, passed }) => (
        <li key={stop} aria-current={stop === level ? "step" : undefined} data-passed={passed}>
          <b>{passed ? "✓" : stop}</b>
          {metresAt(stop)} m
        </li>
      ))}
    </ol>
  );
}
