import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useUpdates } from "../ui/hooks";
import { Icon } from "../ui/icons";
import { sound } from "./sound";

const SPEAKER = "M4 9.5v5h3.5l5 4v-13l-5 4z";

export function MuteButton() {
  useUpdates(sound);
  const sign = sound.muted ? "M16.5 9.5l5 5M21.5 9.5l-5 5" : "M16 9a4 4 0 010 6M18.5 6a8 8 0 010 12";
  return (
    <button
      type="button"
      class="round"
      aria-label="Mute"
      aria-pressed={sound.muted}
      onClick={() => sound.toggle()}
    >
      <svg class="glyph" viewBox="0 0 24 24" aria-hidden="true">
        <path d={SPEAKER + sign} />
      </svg>
    </button>
  );
}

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

export function Corners({ lobbyUrl }: { lobbyUrl: string }) {
  return (
    <nav class="dive-corners">
      <a class="button round" href={lobbyUrl} aria-label="Leave the game">
        <Icon name="back" />
      </a>
      <MuteButton />
    </nav>
  );
}
