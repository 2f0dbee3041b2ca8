import { CommandButton, commandById } from "../../../ui/commands";
import { Icon } from "../../../ui/icons";
import { percent } from "../../../ui/words";
import type { Editor, PanelProps } from "../editor";
import { SUGGESTION_KEYS } from "./names";

function caption(editor: Editor): string {
  const { allowed, subject, answer, problem, fish } = editor.suggestions;
  if (!allowed) return "No species are suggested while you have a blind task on this footage.";
  if (subject === null) return "Mark or pick a fish to see its likeliest species.";
  if (!answer) return problem ? `No suggestions. ${problem}` : "Comparing with the fish named so far…";
  if (!answer.names.length)
    return "Nothing to compare with yet. Name this fish, and the next gets suggestions.";
  if (answer.unfamiliar) return "Like nothing named so far";
  return fish && editor.selected === null ? "The last dot looks like" : "Looks like";
}

/** One line above the picture, with the three likeliest species on their keys. */
export function SuggestedNames({ editor, commands }: PanelProps) {
  const { isOffered, answer } = editor.suggestions;
  if (!isOffered) return null;
  const names = answer?.names ?? [];
  const isUnfamiliar = Boolean(answer?.unfamiliar && names.length);
  return (
    <section class="editor-names" aria-label="Suggested species" data-unfamiliar={String(isUnfamiliar)}>
      <p>
        {isUnfamiliar && <Icon name="warning" />}
        {caption(editor)}
      </p>
      {names.map(({ taxon, name, chance }, rank) => (
        <CommandButton key={taxon} command={commandById(commands, `suggestion-${rank}`)}>
          <kbd>{SUGGESTION_KEYS[rank]?.replace("Shift+", "⇧")}</kbd>
          <i>{name}</i>
          {!isUnfamiliar && <span class="muted">{chance < 0.01 ? "<1%" : percent(chance)}</span>}
        </CommandButton>
      ))}
    </section>
  );
}
