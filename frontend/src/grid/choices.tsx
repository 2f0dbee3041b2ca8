import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Choice {
  name: string;
  note?: string;
  pictures: readonly string[];
  /** The key that chooses it while nothing is typed. */
  shortcut?: string;
  /** Shown large, as what Enter takes. */
  proposed?: boolean;
  choose: () => void;
  /** A control at the end of its row. */
  beside?: ComponentChildren;
}

interface Props {
  label: string;
  field: RefObject<HTMLInputElement>;
  query: string;
  onQuery: (query: string) => void;
  choices: readonly Choice[];
}

/** A search field over pictured choices. The one that Enter would take opens out, to compare with the grid. */
export function ChoiceList({ label, field, query, onQuery, choices }: Props) {
  const [index, setIndex] = useState(0);
  const [typing, setTyping] = useState(false);
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => void list.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index]);
  const type = (text: string) => {
    onQuery(text);
    setIndex(0);
  };
  const take = (choice?: Choice) => {
    field.current?.blur();
    type("");
    choice?.choose();
  };
  const onKey = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (!by && event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    if (event.key === "Escape") take();
    else if (by && choices.length) setIndex((index + by + choices.length) % choices.length);
    else if (!event.repeat && choices[index]) take(choices[index]);
  };
  // A row must not change size between the press and the click, so the field keeps the focus.
  const keepFocus = (event: Event) => event.preventDefault();
  return (
    <>
      <input
        ref={field}
        aria-label={label}
        placeholder={`${label} ( / )`}
        autocomplete="off"
        spellcheck={false}
        maxLength={100}
        value={query}
        onInput={({ currentTarget }) => type(currentTarget.value)}
        onKeyDown={onKey}
        onFocus={() => setTyping(true)}
        onBlur={() => setTyping(false)}
      />
      <ul class="choices" ref={list} onMouseDown={keepFocus}>
        {choices.map((choice, i) => (
          <li key={`${i} ${choice.name}`}>
            <button
              type="button"
              class="choice"
              data-proposed={(typing ? i === index : choice.proposed) || undefined}
              onClick={() => take(choice)}
            >
              {choice.shortcut && !typing && <kbd>{choice.shortcut}</kbd>}
              <span class="grow wrap">
                <b>{choice.name}</b>
                {choice.note && <span class="muted">{choice.note}</span>}
              </span>
              {choice.pictures.length > 0 && (
                <span class="choice-pictures">
                  {choice.pictures.slice(0, 3).map((src) => (
                    <img key={src} src={src} alt="" loading="lazy" />
                  ))}
                </span>
              )}
            </button>
            {choice.beside}
          </li>
        ))}
      </ul>
    </>
  );
}
