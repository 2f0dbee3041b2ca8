import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { sound } from "../../games/sound";
import type { BonusKind, Dive } from "./dive";

/** The one thing to do next. It takes the focus, so Enter is enough to go on. */
export function BigButton({ onPress, children }: { onPress(): void; children: ComponentChildren }) {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => button.current?.focus({ preventScroll: true }), []);
  return (
    <button
      ref={button}
      type="button"
      class="big"
      onClick={() => {
        sound.wake();
        onPress();
      }}
    >
      {children}
    </button>
  );
}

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

export function Chips({ facts }: { facts: [value: string | number, label: string][] }) {
  return (
    <ul class="chips">
      {facts.map(([value, label]) => (
        <li key={label}>
          <b>{value}</b> {label}
        </li>
      ))}
    </ul>
  );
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
