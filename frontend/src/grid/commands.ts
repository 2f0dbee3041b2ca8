import type { Command } from "../ui/commands";
import type { Marks } from "./marks";
import type { GridView } from "./view";

export const GRID_GESTURES = [
  ["Click", "Mark a picture, or rub its mark out"],
  ["Drag", "Mark a run of pictures"],
  ["Shift+click", "Mark everything since the last click"],
] as const;

/** The keys that every grid has. `brush` is the mark that Space and Shift with an arrow make. */
export function gridCommands<Mark>(
  marks: Marks<Mark>,
  view: GridView,
  brush: Mark,
  moment: () => string | null | undefined,
) {
  const step = (key: string) =>
    ({ "←": -1, "→": 1, "↑": -view.columns, "↓": view.columns })[key.slice(-1)] ?? 0;
  const move = (id: string, label: string, keys: string[]): Omit<Command, "group"> => ({
    id,
    label,
    keys,
    repeats: true,
    run: ({ key }) => {
      const from = marks.cursor;
      marks.moveTo(from + step(key));
      if (!key.startsWith("Shift")) return;
      const [first, last] = [Math.min(from, marks.cursor), Math.max(from, marks.cursor)];
      marks.set(
        Array.from({ length: last - first + 1 }, (_, i) => first + i),
        brush,
      );
    },
  });
  const commands: Omit<Command, "group">[] = [
    move("across", "Previous or next picture", ["←", "→"]),
    move("down", "Row above or below", ["↑", "↓"]),
    move("sweep", "Mark while moving", ["Shift+←", "Shift+→"]),
    move("sweep-rows", "Mark a row while moving", ["Shift+↑", "Shift+↓"]),
    {
      id: "page",
      label: "Scroll up or down",
      keys: ["PageUp", "PageDown"],
      run: ({ key }) => marks.moveTo(marks.cursor + (key === "PageUp" ? -view.page : view.page)),
    },
    {
      id: "ends",
      label: "First or last picture",
      keys: ["Home", "End"],
      run: ({ key }) => marks.moveTo(key === "Home" ? 0 : marks.count),
    },
    { id: "mark", label: "Mark this picture", keys: ["Space"], run: () => marks.toggle(marks.cursor, brush) },
    { id: "zoom", label: "Zoom on this picture", keys: ["Z"], run: () => view.zoom(!view.zoomed) },
    {
      id: "moment",
      label: "See it in its video",
      keys: ["V"],
      enabled: () => Boolean(moment()),
      run: () => void open(moment() ?? "", "_blank", "noopener"),
    },
    {
      id: "escape",
      label: "Close the zoom, or cancel a drag",
      keys: ["Esc"],
      run: () => (view.zoomed ? view.zoom(false) : marks.cancel()),
    },
    { id: "larger", label: "Larger pictures", keys: ["+", "="], run: () => view.resize(view.larger + 1) },
    { id: "smaller", label: "Smaller pictures", keys: ["-"], run: () => view.resize(view.larger - 1) },
    {
      id: "undo",
      label: "Undo",
      keys: ["Ctrl+Z"],
      icon: "undo",
      enabled: () => marks.canUndo,
      run: () => marks.undo(),
    },
    {
      id: "redo",
      label: "Redo",
      keys: ["Ctrl+Shift+Z"],
      icon: "redo",
      enabled: () => marks.canRedo,
      run: () => marks.redo(),
    },
  ];
  return commands.map((command): Command => ({ ...command, group: "Pictures" }));
}
