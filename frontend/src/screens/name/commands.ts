import { gridCommands } from "../../grid/commands";
import { deckCommands } from "../../grid/frame";
import { Marks } from "../../grid/marks";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import { BAD, type Naming, type NamingMark } from "./naming";

export function namingCommands(naming: Naming, search: () => void): Command[] {
  const { deck, view } = naming;
  const turn = deck.current;
  const marks = turn?.marks ?? new Marks<NamingMark>(0);
  const command = (id: string, label: string, keys: string[], run: Command["run"]): Command => ({
    id,
    group: "Names",
    label,
    keys,
    run,
    enabled: () => turn !== null && turn === deck.current,
  });
  return [
    command("save", "Type a name; once all are named, save", ["Enter"], () =>
      turn?.complete ? naming.submit() : search(),
    ),
    command("search", "Type a name, or “A or B”", ["/", "Ctrl+K"], search),
    command("name", "Take the name with this number", DIGITS, ({ key }) => {
      const taxon = naming.search("")[DIGITS.indexOf(key)];
      if (taxon) turn?.name(taxon.name);
    }),
    command("bad", "Bad image: the selection, or this picture", ["X"], () =>
      turn?.selected.length ? turn.give(BAD) : marks.toggle(marks.cursor, BAD),
    ),
    {
      ...command("deselect", "Select nothing", ["Esc"], () => {
        marks.set(marks.where("selected"), undefined);
        turn?.offer(null);
      }),
      enabled: () => !view.zoomed && Boolean(turn?.selected.length || turn?.either),
    },
    ...gridCommands(marks, view, "selected", () => turn?.sheet.crops[marks.cursor]?.moment),
    ...deckCommands(deck, () => naming.showKeys(true)),
  ];
}
