import { useEffect, useState } from "preact/hooks";
import { api, type Schemas, unwrap } from "../api/client";
import { RetryingConnection } from "./connection";

const TITLES = { by_session: "Best game", by_total: "All games" };
type Kind = keyof typeof TITLES;

function Row({ place }: { place: Schemas["Place"] }) {
  return (
    <li aria-current={place.you || undefined} data-rank={place.rank}>
      <b>{place.rank}</b>
      <span class="truncate">
        {place.name}
        {place.you && " (you)"}
      </span>
      {place.score.toLocaleString()}
    </li>
  );
}

/** The top ten that a session competes with, and its player's own place. */
export function Leaderboard({ session }: { session: number }) {
  const [board, setBoard] = useState<Schemas["Board"] | null>(null);
  const [notice, setNotice] = useState("Fetching the scores…");
  const [kind, setKind] = useState<Kind>("by_session");
  useEffect(() => {
    const params = { path: { session_id: session } };
    new RetryingConnection()
      .persist((signal) => unwrap(api.GET("/api/games/sessions/{session_id}/board/", { params, signal })))
      .then(setBoard, (error: Error) => setNotice(error.message));
  }, [session]);
  if (!board) return <p role="status">{notice}</p>;
  const { top, own } = board[kind];
  const places = own && !top.some((place) => place.you) ? [...top, own] : top;
  return (
    <section class="leaders" aria-label="Leaderboard">
      <div>
        {Object.entries(TITLES).map(([name, title]) => (
          <button key={name} type="button" aria-pressed={name === kind} onClick={() => setKind(name as Kind)}>
            {title}
          </button>
        ))}
      </div>
      <ol>
        {places.map((place, order) => (
          <Row key={order} place={place} />
        ))}
      </ol>
      {places.length === 0 && <p>Nobody has scored yet. Be the first!</p>}
    </section>
  );
}
