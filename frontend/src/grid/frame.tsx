import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Command, CommandButton, commandById, listKeysCommand } from "../ui/commands";
import { Icon } from "../ui/icons";
import { Preference } from "../ui/preference";
import type { Deck } from "./deck";
import { SizeControl } from "./grid";
import type { GridView } from "./view";

type AnyDeck<Answer> = { deck: Deck<{ id: number }, Answer> };

/** Asks the browser for pictures before they are shown. Keep the result for as long as they are needed. */
export function preload(addresses: readonly string[]): HTMLImageElement[] {
  return addresses.map((src) => Object.assign(new Image(), { src }));
}

export function deckCommands<Answer>(deck: AnyDeck<Answer>["deck"], showKeys: () => void): Command[] {
  const group = "Screens";
  return [
    {
      id: "back",
      label: "Take the previous screen back",
      group,
      keys: ["Backspace"],
      enabled: () => deck.canGoBack,
      run: () => deck.back(),
    },
    {
      id: "skip",
      label: "Skip this screen",
      group,
      keys: ["S"],
      enabled: () => deck.current !== null,
      run: () => void deck.skip(),
    },
    listKeysCommand(group, showKeys),
  ];
}

interface HeaderProps<Answer> extends AnyDeck<Answer> {
  title: string;
  backUrl: string;
  backLabel?: string;
  view: GridView;
  commands: readonly Command[];
  children: ComponentChildren;
}

export function Header<Answer>(props: HeaderProps<Answer>) {
  const { title, backUrl, backLabel = "Back to Identify", deck, view, commands, children } = props;
  const button = (id: string, caption: string) => (
    <CommandButton command={commandById(commands, id)}>{caption}</CommandButton>
  );
  const { screens, down, stalled } = deck.saves;
  const [tone, state] = !screens.length
    ? ["good", "Saved"]
    : down || stalled
      ? ["warn", `${screens.length} not saved yet`]
      : ["", "Saving"];
  return (
    <header class="sorting-header">
      <a class="tool" href={backUrl} title={backLabel} aria-label={backLabel}>
        <Icon name="back" />
      </a>
      <h1>{title}</h1>
      {children}
      <span class="grow" />
      <span class={`badge ${tone}`} role="status">
        {state}
      </span>
      <SizeControl view={view} />
      {button("undo", "Undo")}
      {button("back", "Previous screen")}
      {button("skip", "Skip")}
      {button("keys", "Keys")}
    </header>
  );
}

export function Notices<Answer>({ deck }: AnyDeck<Answer>) {
  const { saves, refusal } = deck;
  const dismiss = () => {
    deck.refusal = "";
    deck.emit();
  };
  return (
    <div role="alert">
      {saves.down && (
        <p class="notice warning">
          The server does not answer. Your answers are kept here, and sent when it does.
        </p>
      )}
      {saves.stalled && (
        <p class="notice error row">
          <span class="grow">
            Your answers are kept here. {saves.stalled}{" "}
            <a href={location.href} target="_blank" rel="noopener">
              Sign in again
            </a>
          </span>
          <button type="button" class="small" onClick={() => void saves.flush()}>
            Try again
          </button>
        </p>
      )}
      {refusal && (
        <p class="notice error row">
          <span class="grow">{refusal}</span>
          <button type="button" class="small" onClick={dismiss}>
            Close
          </button>
        </p>
      )}
    </div>
  );
}

/** What stands in place of a screen: `children` when all is done. */
export function NoScreen<Answer>({ deck, children }: AnyDeck<Answer> & { children: ComponentChildren }) {
  const { loading, error, skipped } = deck;
  if (loading) return <p class="sorting-over muted">Loading…</p>;
  return (
    <div class="sorting-over empty stack">
      {error ? <p role="alert">{error}</p> : children}
      {(error || skipped.length > 0) && (
        <button type="button" onClick={() => void deck.start()}>
          {error ? "Try again" : `Show the ${skipped.length} that you skipped`}
        </button>
      )}
    </div>
  );
}

/** A few lines that teach a screen, until they are dismissed. */
export function Hint({ name, children }: { name: string; children: ComponentChildren }) {
  const known = useMemo(() => new Preference(`knows ${name}`, false), [name]);
  const [hidden, setHidden] = useState(known.value);
  const dismiss = () => {
    known.value = true;
    setHidden(true);
  };
  return hidden ? null : (
    <aside class="notice row sorting-hint" aria-label="How it works">
      <ol class="grow">{children}</ol>
      <button type="button" onClick={dismiss}>
        Got it
      </button>
    </aside>
  );
}
