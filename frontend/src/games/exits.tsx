import type { ComponentChildren } from "preact";
import { csrfToken } from "../api/client";

export interface Player {
  session: number;
  name: string;
  /** Redirects to the lobby that the player came from. */
  lobbyUrl: string;
  againUrl: string;
  /** For a guest. */
  signUpUrl: string | null;
  /** At an event. */
  nextPlayerUrl: string | null;
}

function Post(props: { action: string; game?: string; look: string; children: ComponentChildren }) {
  return (
    <form method="post" action={props.action}>
      <input type="hidden" name="csrfmiddlewaretoken" value={csrfToken()} />
      <button type="submit" class={props.look} name="game" value={props.game}>
        {props.children}
      </button>
    </form>
  );
}

/** The ways on from a game's last screen. */
export function Exits({ game, player }: { game: string; player: Player }) {
  return (
    <>
      <Post action={player.againUrl} game={game} look="big">
        Play again
      </Post>
      <div class="actions">
        {player.signUpUrl && (
          <a class="button soft" href={player.signUpUrl}>
            Keep my score
          </a>
        )}
        {player.nextPlayerUrl && (
          <Post action={player.nextPlayerUrl} look="soft">
            Next player
          </Post>
        )}
      </div>
    </>
  );
}
