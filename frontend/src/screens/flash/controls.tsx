import type { ComponentChildren } from "preact";
import { BigButton } from "../../games/controls";
import type { BonusKind, Dive } from "./dive";

/** Goes into a level, or shows how much of it has arrived. */
export function DiveButton({
  dive,
  level,
  children,
}: {
  dive: Dive;
  level: number;
  children: ComponentChildren;
}) {
  const percent = Math.floor(100 * (dive.loading?.progress ?? 0));
  const waiting = dive.server.line.down ? "Waiting for a signal…" : `Loading ${percent}%`;
  return <BigButton onPress={() => dive.play(level)}>{dive.waiting ? waiting : children}</BigButton>;
}

/** Points that arrived outside a level. */
export function Windfalls({ dive: { news, bonusPoints } }: { dive: Dive }) {
  return (
    <>
      {news && (
        <p class="news" role="status">
          Sharp eyes! Other divers confirmed {news.photos} of your photos: <b>+{news.points}</b>
        </p>
      )}
      {Boolean(bonusPoints) && (
        <p class="news" role="status">
          Bonus: <b>+{bonusPoints}</b>
        </p>
      )}
    </>
  );
}

const BONUS_TITLES = { follow: "Follow a fish", match: "Match a photo" };

export function BonusButton({ dive, kind }: { dive: Dive; kind: BonusKind }) {
  return (
    <button type="button" class="soft bonus-offer" onClick={() => dive.startBonus(kind)}>
      <span aria-hidden="true">★</span> Bonus: {BONUS_TITLES[kind]}
    </button>
  );
}
