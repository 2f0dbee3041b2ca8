import { useState } from "preact/hooks";
import { Grid, type Look, type Tile } from "../grid/grid";
import type { Marks } from "../grid/marks";
import { type Command, CommandButton } from "../ui/commands";
import { excerptCommands } from "./controls";
import type { ExcerptView } from "./view";

const RIGHT_BUTTON = 2;

/** What a screen calls one of its two verdicts. */
interface Choice<Verdict> {
  verdict: Verdict;
  verb: string;
  done: string;
  keys: string[];
}

export interface VerdictChoices<Verdict> {
  group: string;
  yes: Choice<Verdict>;
  no: Choice<Verdict>;
}

/** Saying yes or no to each excerpt: the keys, the buttons that choose what a click does, and the grid. */
export function useJudging<Verdict extends string>(
  { group, yes, no }: VerdictChoices<Verdict>,
  tiles: readonly Tile[],
  marks: Marks<Verdict>,
  view: ExcerptView,
  ready: () => boolean = () => true,
) {
  const [brush, setBrush] = useState(yes.verdict);
  const look = (verdict: Verdict): Look =>
    verdict === yes.verdict
      ? { tone: "green", icon: "check", word: yes.done }
      : { tone: "black", icon: "close", word: no.done };
  const verdicts = [yes, no].map(
    ({ verdict, verb, keys }): Command => ({
      id: verdict,
      label: `${verb} and go on`,
      group,
      keys,
      icon: look(verdict).icon,
      enabled: () => marks.count > 0 && ready(),
      run: () => {
        marks.set([marks.cursor], verdict);
        marks.moveTo(marks.cursor + 1);
      },
    }),
  );
  return {
    commands: [...verdicts, ...excerptCommands(marks, view, brush, () => tiles[marks.cursor]?.moment)],
    brushes: (
      <>
        <span class="muted">A click will</span>
        {[yes, no].map(({ verdict, verb, keys }) => (
          <button
            key={verdict}
            type="button"
            class="small"
            aria-pressed={verdict === brush}
            onClick={() => setBrush(verdict)}
          >
            {verb} <kbd>{keys[0]}</kbd>
          </button>
        ))}
      </>
    ),
    grid: (
      <Grid
        tiles={tiles}
        marks={marks}
        view={view}
        look={look}
        onPress={(place, { button, shiftKey }) =>
          marks.press(place, button === RIGHT_BUTTON ? no.verdict : brush, shiftKey)
        }
        zoomTools={verdicts.map((command) => (
          <CommandButton key={command.id} command={command}>
            {command.label}
          </CommandButton>
        ))}
      />
    ),
  };
}
