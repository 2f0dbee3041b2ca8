import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { csrfToken } from "../api/client";
import { Line } from "./persist";

export interface Player {
  session: number;
  name: string;
  guest: boolean;
  event: boolean;
  /** Redirects to the lobby that the player came from. */
  lobbyUrl: string;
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

/** The ways on from a game's last screen. Each is a page under the player's lobby. */
export function Exits({ game, player }: { game: string; player: Player }) {
  const [lobby, setLobby] = useState<string | null>(null);
  useEffect(() => {
    void new Line()
      .persist((signal) => fetch(player.lobbyUrl, { signal }))
      .then((reply) => reply.ok && setLobby(reply.url));
  }, [player.lobbyUrl]);
  if (!lobby) return null;
  return (
    <>
      <Post action={`${lobby}start/`} game={game} look="big">
        Play again
      </Post>
      <div class="actions">
        {player.guest && (
          <a class="button soft" href={`${lobby}sign-up/`}>
            Keep my score
          </a>
        )}
        {player.event && (
          <Post action={`${lobby}next/`} look="soft">
            Next player
          </Post>
        )}
      </div>
    </>
  );
}
