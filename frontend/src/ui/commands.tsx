/** Commands, and the three ways that a person meets one: a key, a button and the list of keys. */

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Dialog } from "./dialog";
import { useLatest } from "./hooks";
import { Icon, type IconName } from "./icons";

/** Something a person can do. Buttons, keys and the list of keys all read the same table of these. */
export interface Command {
  id: string;
  label: string;
  /** The heading under which the list of keys shows it. */
  group: string;
  /** As `describeKeyPress` writes them. */
  keys?: string[];
  icon?: IconName;
  /** Whether holding the key runs it again. */
  repeats?: boolean;
  enabled?: () => boolean;
  /** For a toggle: whether it is on. */
  active?: () => boolean;
  run: (press: { key: string; held: boolean }) => void;
}

type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

const KEY_NAMES: Record<string, string> = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  Delete: "Del",
};

/** A key press as "Ctrl+Shift+Z". Command on a Mac counts as Ctrl. */
export function describeKeyPress(press: Press): string {
  // Alt+M types µ on a Mac, and other alphabets type no Latin letters: there the key's place names it.
  const typed = /^[ -~]+$/.test(press.key);
  const key = typed ? press.key : (press.code.match(/^(?:Key|Digit)(.)$/)?.[1] ?? press.key);
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  const shiftMadeIt = /^[^A-Z ]$/i.test(key);
  const held = [
    (press.ctrlKey || press.metaKey) && "Ctrl",
    press.altKey && "Alt",
    press.shiftKey && !shiftMadeIt && "Shift",
  ];
  return [...held.filter(Boolean), name].join("+");
}

/**
 * "Shift+1" for the other sign on that digit's key, whatever the layout makes it. A French keyboard needs Shift for
 * the digit itself, so there it is the key alone.
 */
export function describeShiftedDigit({ key, code, ctrlKey, metaKey, altKey }: Press): string | null {
  const digit = code.match(/^Digit(\d)$/)?.[1];
  return digit && key !== digit && !ctrlKey && !metaKey && !altKey ? `Shift+${digit}` : null;
}

export const isEnabled = (command: Command): boolean => command.enabled?.() ?? true;

export function commandById(commands: readonly Command[], id: string): Command {
  const found = commands.find((command) => command.id === id);
  if (!found) throw new Error(`There is no command "${id}".`);
  return found;
}

function belongsToControl(target: EventTarget | null, key: string): boolean {
  if (document.querySelector("dialog[open]")) return true;
  if (!(target instanceof Element)) return false;
  if (target.matches("textarea, input:not([type=checkbox], [type=radio], [type=range])")) return true;
  if (target.matches("input, select")) return /^([←→↑↓]|Space|Enter|Home|End|Esc)$/.test(key);
  return target.matches("button, a, summary") && (key === "Space" || key === "Enter");
}

/** Run commands from the keyboard, except while a person types or answers a dialog. */
export function useKeys(commands: readonly Command[]): void {
  const latest = useLatest(commands);
  useEffect(() => {
    let byPointer = false;
    const onKey = (event: KeyboardEvent) => {
      byPointer = false;
      const shifted = describeShiftedDigit(event);
      const isShifted = shifted && latest.current.some((command) => command.keys?.includes(shifted));
      const key = isShifted ? shifted : describeKeyPress(event);
      if (event.defaultPrevented || belongsToControl(event.target, key)) return;
      const bound = latest.current.filter((command) => command.keys?.includes(key));
      if (bound.length) event.preventDefault();
      const command = bound.find(isEnabled);
      if (command && (command.repeats || !event.repeat)) command.run({ key, held: event.repeat });
    };
    // A control used with the mouse gives up the focus, or Space would press it again instead of playing.
    const release = (selector: string) => () => {
      const control = document.activeElement;
      if (
        byPointer &&
        control instanceof HTMLElement &&
        control.matches(selector) &&
        !control.closest("dialog")
      )
        control.blur();
    };
    const onPointer = () => {
      byPointer = true;
    };
    const lifetime = new AbortController();
    const { signal } = lifetime;
    addEventListener("keydown", onKey, { signal });
    addEventListener("pointerdown", onPointer, { signal });
    addEventListener("click", release("button, summary, [type=checkbox], [type=range]"), {
      signal,
      capture: true,
    });
    addEventListener("change", release("select, [type=checkbox], [type=range]"), { signal });
    return () => lifetime.abort();
  }, [latest]);
}

/** A command's icon, with any children as its caption. Its tooltip teaches the key. */
export function CommandButton({ command, children }: { command: Command; children?: ComponentChildren }) {
  const key = command.keys?.[0];
  return (
    <button
      type="button"
      class="tool"
      data-command={command.id}
      title={key ? `${command.label} (${key})` : command.label}
      aria-label={children ? undefined : command.label}
      aria-pressed={command.active?.()}
      disabled={!isEnabled(command)}
      onClick={() => command.run({ key: "", held: false })}
    >
      {command.icon && <Icon name={command.icon} />}
      {children}
    </button>
  );
}

interface Props {
  commands: readonly Command[];
  /** What the mouse does, as [gesture, effect]. */
  gestures: readonly (readonly [string, string])[];
  onClose: () => void;
}

/** Every key, read from the table that the keyboard itself uses. */
export function KeysDialog({ commands, gestures, onClose }: Props) {
  const keyed = commands.filter(({ keys }) => keys?.length);
  const shown = (keys: string[] = []) => (keys.length > 3 ? [`${keys[0]}–${keys.at(-1)}`] : keys);
  const line = (label: string, keys: string[]) => (
    <div key={label}>
      <dt>{label}</dt>
      <dd>
        {keys.map((key) => (
          <kbd key={key}>{key}</kbd>
        ))}
      </dd>
    </div>
  );
  return (
    <Dialog title="Keys" wide onClose={onClose}>
      <div class="key-groups">
        {[...new Set(keyed.map(({ group }) => group))].map((name) => (
          <section key={name}>
            <h3>{name}</h3>
            <dl>
              {keyed.filter(({ group }) => group === name).map(({ label, keys }) => line(label, shown(keys)))}
            </dl>
          </section>
        ))}
        <section>
          <h3>Mouse</h3>
          <dl>{gestures.map(([gesture, effect]) => line(effect, [gesture]))}</dl>
        </section>
      </div>
    </Dialog>
  );
}

export function listKeysCommand(group: string, run: Command["run"]): Command {
  return { id: "keys", label: "List the keys", group, keys: ["?"], run };
}
