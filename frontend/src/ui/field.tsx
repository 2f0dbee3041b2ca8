import { useRef, useState } from "preact/hooks";

interface Props {
  label: string;
  value: number;
  disabled?: boolean;
  onFocus?: () => void;
  onEnter: (value: number) => void;
}

/** A whole number that is taken on Enter or on leaving, and dropped on Escape. Either gives the keys back. */
export function Field({ label, value, disabled, onFocus, onEnter }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  // Clicking elsewhere may change what the field is about before it loses the focus.
  const take = useRef<Props["onEnter"] | null>(null);
  return (
    <input
      class="number-field"
      aria-label={label}
      inputMode="numeric"
      autocomplete="off"
      disabled={disabled}
      value={typed ?? value}
      onFocus={({ currentTarget }) => {
        onFocus?.();
        currentTarget.select();
      }}
      onInput={({ currentTarget }) => {
        take.current = onEnter;
        setTyped(currentTarget.value);
      }}
      onBlur={({ currentTarget }) => {
        const number = Number.parseInt(typed ?? currentTarget.value, 10);
        if (!Number.isNaN(number)) take.current?.(number);
        take.current = null;
        setTyped(null);
      }}
      onKeyDown={(event) => {
        if (event.key === "Escape") take.current = null;
        if (event.key !== "Enter" && event.key !== "Escape") return;
        event.preventDefault();
        event.currentTarget.blur();
      }}
    />
  );
}
