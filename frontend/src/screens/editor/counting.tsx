/** Counting by dots: its commands, its advice, and saying how one counts. */
import { useMemo } from "preact/hooks";
import { isDot } from "../../geometry";
import { type Scope, setScope, setSpecies, type Track } from "../../model";
import type { Command } from "../../ui/commands";
import { counted } from "../../ui/words";
import type { Editor } from "./editor";

export const DOT_KEY = "Shift+A";

/** Whether a fish was counted on one frame, and not followed. */
export const isCounted = ({ keyframes }: Track): boolean => keyframes.length === 1 && keyframes.every(isDot);

/** The other dots of the frame that are still what the selected dot was before it was renamed. */
function namesakes({ renamed, track, store, frame }: Editor): Track[] {
  if (!track || renamed?.key !== track.key || renamed.was === track.taxon) return [];
  const dots = store.tracksWithin(frame, frame + 1).filter(isCounted);
  return dots.includes(track) ? dots.filter(({ taxon }) => taxon === renamed.was) : [];
}

export function countingCommands(editor: Editor): Command[] {
  const { store, tools } = editor;
  const renameAll = () => {
    const [others, taxon] = [namesakes(editor), editor.track?.taxon ?? null];
    store.transact("Set species", () => {
      for (const { key } of others) setSpecies(store, key, taxon);
    });
    editor.say(`${counted(others.length + 1, "dot is", "dots are")} now ${editor.species.nameOf(taxon)}.`);
    editor.select(null);
  };
  return [
    {
      ...{
        id: "dot",
        label: "Dot: count with one click a fish",
        group: "Draw",
        icon: "dot",
        keys: [DOT_KEY],
      },
      enabled: () => editor.editable,
      active: () => tools.name === "dot",
      run: () => {
        tools.use("dot");
        editor.review.pick(null);
        editor.select(null);
      },
    },
    {
      ...{ id: "rename-dots", label: "After renaming a dot, rename the others like it", group: "Species" },
      keys: ["Enter"],
      enabled: () => namesakes(editor).length > 0,
      run: () => editor.attempt(renameAll),
    },
  ];
}

/** What to do next while counting, with keys in brackets. */
export function countingAdvice(editor: Editor): string | null {
  const { tools, species, nextTaxon, selected } = editor;
  const others = namesakes(editor).length;
  if (others) return `[Enter] renames the ${counted(others, "other dot")} of that species on this frame too.`;
  if (!tools.isCounting) return null;
  if (selected !== null)
    return `[1]–[9] rename ${editor.nameOf(selected).toLowerCase()}, dragging moves it, [Del] deletes it. [Esc] lets go.`;
  const fish = countsHere(editor).get(nextTaxon) ?? 0;
  if (nextTaxon === null && !fish) return "Choose a species with [1]–[9] or [Ctrl+K], then click each fish.";
  return `${species.nameOf(nextTaxon)}: ${fish} here. Click each fish; right-click removes a dot.`;
}

/** How many of each species are marked on the frame on show. */
export function countsHere({ store, frame }: Editor): Map<number | null, number> {
  const counts = new Map<number | null, number>();
  for (const { track, count } of store.objectsAt(frame))
    counts.set(track.taxon, (counts.get(track.taxon) ?? 0) + count);
  return counts;
}

/** The species that this work has met and that are on no key, in the order met, so that none moves. */
export function useSpeciesMet({ store, species, speciesMet }: Editor): number[] {
  const tracks = store.tracks();
  useMemo(() => {
    for (const { taxon } of tracks) if (taxon !== null) speciesMet.add(taxon);
  }, [tracks, speciesMet]);
  const onKeys = new Set(species.quick.map((taxon) => taxon?.id));
  return [...speciesMet].filter((id) => !onKeys.has(id));
}

const WAYS: { marking: Scope["marking"]; name: string; meaning: string }[] = [
  {
    marking: "peaks",
    name: "Counting peaks",
    meaning: "I mark a species where there are most of it, and pass over the other fish",
  },
  {
    marking: "frames",
    name: "Marking every fish",
    meaning: "On the frames that I mark, I mark every fish of every species",
  },
];

/** The merge must know whether a fish with no dot was passed over, or was not seen. */
export function WayOfCounting({ editor }: { editor: Editor }) {
  const { store } = editor;
  const chosen = store.scope.marking === "every" ? "frames" : store.scope.marking;
  return (
    <fieldset class="editor-ways" aria-label="How I count" data-unstated={chosen === "unstated"}>
      {chosen === "unstated" && <span>Are you</span>}
      {WAYS.map(({ marking, name, meaning }) => (
        <button
          key={marking}
          type="button"
          class="tool"
          title={meaning}
          aria-pressed={marking === chosen}
          onClick={() => marking !== chosen && setScope(store, { ...store.scope, marking })}
        >
          {name}
        </button>
      ))}
    </fieldset>
  );
}
