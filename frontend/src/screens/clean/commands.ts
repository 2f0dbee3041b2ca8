import { GRID_GESTURES, gridCommands } from "../../grid/commands";
import { deckCommands } from "../../grid/frame";
import { Marks } from "../../grid/marks";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import type { Cleaning, CleaningMark } from "./cleaning";

export const GESTURES = [
  ...GRID_GESTURES,
  ["Right-click", "Bad image"],
  ["Alt+click", "Ignore from here on"],
] as const;

export function cleaningCommands(cleaning: Cleaning, search: () => void): Command[] {
  const { deck, view, brush } = cleaning;
  const turn = deck.current;
  const marks = turn?.marks ?? new Marks<CleaningMark>(0);
  const crop = () => turn?.screen.crops[marks.cursor];
  const command = (group: string, id: string, label: string, keys: string[], run: Command["run"]) => ({
    id,
    group,
    label,
    keys,
    run,
    enabled: () => turn !== null && turn === deck.current && (group === "Labels" || marks.count > 0),
  });
  return [
    command("Marks", "different", "Different species", ["D"], () => marks.toggle(marks.cursor, "different")),
    command("Marks", "bad", "Bad image", ["X"], () => marks.toggle(marks.cursor, "bad")),
    command("Marks", "ignore", "Ignore from here on", ["I"], () => marks.cutAt(marks.cursor)),
    command("Marks", "neighbours", "Find this picture's neighbours", ["F"], () => {
      const chosen = crop();
      if (chosen) cleaning.neighboursOf(chosen.id);
    }),
    command("Labels", "bad-representative", "The representative is a bad image", ["Shift+X"], () => {
      turn?.toggleRepresentative();
    }),
    command("Labels", "accept", "Take the proposed label", ["Enter"], () => {
      const proposed = turn?.screen.proposed;
      if (proposed) cleaning.link(proposed);
      else if (!turn?.kept) cleaning.link("");
      else search();
    }),
    command("Labels", "label", "Take the label with this number", DIGITS, ({ key }) => {
      const label = turn?.screen.labels[DIGITS.indexOf(key)];
      if (label) cleaning.link(label.id);
    }),
    command("Labels", "new", "Make a new label, for an expert to name", ["N"], () => cleaning.link("")),
    command("Labels", "search", "Search the labels, or name a new one", ["/", "Ctrl+K"], search),
    ...gridCommands(marks, view, brush === "bad" ? "bad" : "different", () => crop()?.moment),
    ...deckCommands(deck, () => cleaning.set({ keysShown: true })),
  ];
}
