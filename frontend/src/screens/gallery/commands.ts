import { gridCommands } from "../../grid/commands";
import { deckCommands } from "../../grid/frame";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import type { Gallery } from "./gallery";
import { GalleryPage, REJECTED } from "./page";

export const GUESS_KEYS = ["Y", "U", "I"];

export const TILE_GESTURES = [
  ["Click", "Reject a track, or take it back"],
  ["Drag", "Reject a run of tracks"],
  ["Click a name", "Give it that name"],
  ["Drag on the strip", "Keep only that part"],
  ["Shift+drag on the strip", "Keep that part too"],
] as const;

export const STRETCH_GESTURES = [
  ["Point along the strip", "Step through its frames"],
  ["Drag on the picture", "Box a missed fish"],
] as const;

/** On stretches, Ctrl+Z takes a box back, and a mark goes as it came. */
const HISTORY = ["undo", "redo"];

export function galleryCommands(gallery: Gallery): Command[] {
  const { deck, view, playback, isSearch } = gallery;
  const page = deck.current ?? new GalleryPage(0);
  const { marks } = page;
  const item = () => page.items[marks.cursor];
  const command = (id: string, label: string, keys: string[], run: Command["run"]): Command => ({
    id,
    group: isSearch ? "Missed fish" : "Tracks",
    label,
    keys,
    run,
    enabled: () => page === deck.current,
  });
  const onKey = (key: string) => gallery.species.quick[DIGITS.indexOf(key.slice(-1))]?.id;
  const name = (places: number[], taxon?: number) => taxon !== undefined && page.name(places, taxon);
  const trim = (isStart: boolean) => {
    const { loop } = item() ?? {};
    if (!loop) return;
    const [cell, end] = [playback.cellOf(loop), loop.frames.length - 1];
    const { kept } = page.correctionAt(marks.cursor);
    if (isStart) page.keep(marks.cursor, cell, Math.max(cell, kept?.lastIndexOf(true) ?? end));
    else page.keep(marks.cursor, Math.min(cell, kept?.indexOf(true) ?? 0), cell);
  };
  const tileCommands = [
    command("guess", "Take its first, second or third suggestion", GUESS_KEYS, ({ key }) =>
      name([marks.cursor], page.tiles[marks.cursor]?.guesses[GUESS_KEYS.indexOf(key)]),
    ),
    {
      ...command("name", "Give it the species with this number", DIGITS, ({ key }) =>
        name([marks.cursor], onKey(key)),
      ),
      repeats: true,
    },
    command(
      "name-group",
      "The same for all that share its name",
      DIGITS.map((digit) => `Shift+${digit}`),
      ({ key }) => name(page.groups.get(page.taxonAt(marks.cursor)) ?? [], onKey(key)),
    ),
    command("search", "Search for its species", ["/", "Ctrl+K"], () => gallery.open([marks.cursor])),
    command("reject", "Reject it, or take it back", ["X"], () => marks.toggle(marks.cursor, REJECTED)),
    command("trim", "Start, or end, it on the frame shown", ["[", "]"], ({ key }) => trim(key === "[")),
    command("join", "Join it to another piece of the same fish", ["J"], () =>
      gallery.join(page, marks.cursor),
    ),
    {
      ...command("stop-joining", "Stop joining", ["Esc"], () => gallery.join(page, page.joining ?? 0)),
      enabled: () => page.joining !== null,
    },
  ];
  const undoBox: Command = {
    ...command("undo", "Take the last box back", ["Ctrl+Z"], () => void gallery.dropLastFish(page)),
    icon: "undo",
    enabled: () => page.drawn.length > 0,
  };
  const stretchCommands = [
    command("go-on", "Go on, though some fish have no box", ["Shift+Enter"], () => gallery.confirm(true)),
    command("incomplete", "Some fish in this stretch have no box", ["X"], () =>
      marks.toggle(marks.cursor, REJECTED),
    ),
    undoBox,
  ];
  const grid = gridCommands(marks, view, REJECTED, () => momentOf(item()));
  return [
    command("confirm", "Confirm the page, and go on", ["Enter"], () => gallery.confirm()),
    ...(isSearch ? stretchCommands : tileCommands),
    {
      ...command("step", "Hold it, and step back or on", [",", "."], ({ key }) => {
        const { loop } = item() ?? {};
        if (loop) playback.hold(loop, playback.cellOf(loop) + (key === "," ? -1 : 1));
      }),
      repeats: true,
    },
    command("pause", "Pause, or play, every loop", ["P"], () => playback.togglePause()),
    ...grid.filter(({ id }) => !isSearch || !HISTORY.includes(id)),
    ...deckCommands(deck, () => gallery.open("keys")),
    {
      id: "step-over",
      group: "Screens",
      label: isSearch ? "Go to the tracks" : "Go to the missed fish",
      keys: ["M"],
      run: () => location.assign(gallery.address(!isSearch)),
    },
  ];
}

export const momentOf = (item?: { video: number; first: number }): string | undefined =>
  item && `/videos/${item.video}/?frame=${item.first}`;
