import type { ComponentChildren } from "preact";
import { type Command, isEnabled } from "./commands";
import { Icon } from "./icons";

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
