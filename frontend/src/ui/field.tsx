import { useRef, useState } from "preact/hooks";

interface Props<Value> {
  value: Value;
  disabled?: boolean;
  onFocus?: () => void;
  onEnter: (value: Value) => void;
}

interface TextProps extends Props<string> {
  id?: string;
  class?: string;
  "aria-label"?: string;
  placeholder?: string;
  inputMode: "numeric" | "decimal" | "text";
}

/** Text that is taken on Enter or on leaving, and dropped on Escape. Either gives the keys back. */
export function TextField({ value, onFocus, onEnter, ...input }: TextProps) {
  const [typed, setTyped] = useState<string | null>(null);
  // Clicking elsewhere may change what the field is about before it loses the focus.
  const take = useRef<TextProps["onEnter"] | null>(null);
  return (
    <input
      {...input}
      autocomplete="off"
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
        take.current?.(currentTarget.value);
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

/** The same for a whole number. */
export function Field({ label, value, onEnter, ...field }: Props<number> & { label: string }) {
  const take = (typed: string) => {
    const number = Number.parseInt(typed, 10);
    if (!Number.isNaN(number)) onEnter(number);
  };
  return (
    <TextField
      {...field}
      class="number-field"
      aria-label={label}
      inputMode="numeric"
      value={String(value)}
      onEnter={take}
    />
  );
}
