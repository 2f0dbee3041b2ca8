import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../ui/icons";
import { MuteButton } from "./mute";
import { sound } from "./sound";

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
