import type { ComponentChildren } from "preact";
import { GRID_GESTURES, gridCommands } from "../grid/commands";
import { SizeControl } from "../grid/grid";
import type { Marks } from "../grid/marks";
import { type Command, CommandButton, commandById, KeysDialog, listKeysCommand } from "../ui/commands";
import { Icon } from "../ui/icons";
import type { ExcerptView } from "./view";

/** The keys that every grid of excerpts has. */
export function excerptCommands<Mark>(
  marks: Marks<Mark>,
  view: ExcerptView,
  brush: Mark,
  moment: () => string | null | undefined,
): Command[] {
  const group = "Pictures";
  return [
    ...gridCommands(marks, view, brush, moment).map((command) => ({
      ...command,
      enabled: () => marks.count > 0 && (command.enabled?.() ?? true),
    })),
    {
      id: "pause",
      label: "Pause or play the excerpts",
      group,
      keys: ["P"],
      icon: "pause",
      active: () => view.paused,
      run: () => view.pause(!view.paused),
    },
    listKeysCommand(group, () => view.showKeys(true)),
  ];
}

interface Props {
  title: string;
  back: { url: string; label: string };
  view: ExcerptView;
  commands: readonly Command[];
  gestures?: readonly (readonly [string, string])[];
  children?: ComponentChildren;
}

export function ExcerptHeader({ title, back, view, commands, gestures = GRID_GESTURES, children }: Props) {
  const button = (id: string, caption: string) => (
    <CommandButton command={commandById(commands, id)}>{caption}</CommandButton>
  );
  return (
    <header class="sorting-header">
      <a class="tool" href={back.url} title={back.label} aria-label={back.label}>
        <Icon name="back" />
      </a>
      <h1 class="truncate">{title}</h1>
      {children}
      <span class="grow" />
      <SizeControl view={view} />
      {button("pause", "Pause")}
      {button("undo", "Undo")}
      {button("keys", "Keys")}
      {view.showsKeys && (
        <KeysDialog commands={commands} gestures={gestures} onClose={() => view.showKeys(false)} />
      )}
    </header>
  );
}
