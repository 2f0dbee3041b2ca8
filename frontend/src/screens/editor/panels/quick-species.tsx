import { DIGITS } from "../../../species/species";
import { CommandButton } from "../../../ui/command-button";
import { commandById } from "../../../ui/commands";
import type { PanelProps } from "./panel";

export function QuickSpecies({ editor, commands }: PanelProps) {
  const { species, track } = editor;
  const current = track ? track.taxon : editor.nextTaxon;
  if (!species.all.length)
    return (
      <p class="editor-empty">
        This project lists no species yet. An admin or expert can add them on its Species page.
      </p>
    );
  return (
    <div class="editor-quick">
      {species.quick.map(({ id, name, commonName }, i) => (
        <button
          key={id}
          type="button"
          class="tool"
          title={commonName}
          aria-pressed={id === current}
          onClick={() => editor.name(id === current && !editor.review.current ? null : id)}
        >
          <kbd>{DIGITS[i]}</kbd>
          <i>{name}</i>
        </button>
      ))}
      <CommandButton command={commandById(commands, "species")}>
        Search all {species.all.length} <kbd>Ctrl+K</kbd>
      </CommandButton>
    </div>
  );
}
