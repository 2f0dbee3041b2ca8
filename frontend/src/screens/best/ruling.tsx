import { Choice, EditPanel, RulingRow } from "../../rulings/parts";
import { type Command, commandById } from "../../ui/commands";
import type { Comparison } from "./comparison";

/** Rule on the selected fish, disputed or not, and see what has been ruled on this frame. */
export function Ruling({ comparison, commands }: { comparison: Comparison; commands: Command[] }) {
  const { correction, subject, rulings, player } = comparison;
  if (correction) return <EditPanel bench={comparison} commands={commands} />;
  const here = rulings.all.filter(({ start, stop }) => start <= player.frame && player.frame < stop);
  const choice = (id: string, label?: string) => <Choice command={commandById(commands, id)}>{label}</Choice>;
  return (
    <>
      {subject && (
        <section aria-label="Rule">
          <h2>Rule on this fish</h2>
          {choice("accept", "Right as it is")}
          {choice("reject", "Not a fish")}
          {choice("edit")}
          {choice("species", "Another species…")}
          {choice("details", "Count and attributes…")}
        </section>
      )}
      {comparison.canRule && <section aria-label="Missed fish">{choice("add")}</section>}
      {here.length > 0 && (
        <section aria-label="Rulings">
          <h2>Rulings on this frame</h2>
          {here.map((entry) => (
            <RulingRow key={entry.id} bench={comparison} entry={entry} />
          ))}
        </section>
      )}
    </>
  );
}
