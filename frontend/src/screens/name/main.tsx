import { useMemo, useRef } from "preact/hooks";
import { GRID_GESTURES } from "../../grid/commands";
import { Header, Hint, NoScreen, Notices } from "../../grid/frame";
import { Grid, type Look } from "../../grid/grid";
import { KeysDialog, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { namingCommands } from "./commands";
import { NameList } from "./names";
import { type NameProps, Naming, type NamingMark, type NamingTurn, PILES, wordsFor } from "./naming";

function lookOf(mark: NamingMark): Look {
  if (mark === "selected") return { tone: "accent", icon: "check", word: "Selected" };
  const word = wordsFor(mark);
  return mark.length ? { tone: "green", icon: "tag", word } : { tone: "black", icon: "trash", word };
}

function Pictures({ naming, turn }: { naming: Naming; turn: NamingTurn }) {
  const { marks, sheet } = turn;
  return (
    <>
      <p class="row sorting-bar muted">
        <span class="badge">{PILES[sheet.pile]}</span>
        The pictures shown become gold.
        {sheet.others > 0 &&
          ` The cluster's other ${sheet.others.toLocaleString()} inherit its name, with less weight.`}
      </p>
      <Grid
        tiles={sheet.crops.map(({ id, url, moment }) => ({
          id,
          moment,
          content: <img src={url} alt="" onLoad={() => turn.marks.arrive(id)} />,
        }))}
        marks={marks}
        view={naming.view}
        look={lookOf}
        onPress={(place, event) => marks.press(place, "selected", event.shiftKey)}
      />
    </>
  );
}

function NameScreen(props: NameProps) {
  const naming = useMemo(() => new Naming(props), [props]);
  const { deck, view, state } = naming;
  const turn = deck.current;
  const field = useRef<HTMLInputElement>(null);
  const commands = namingCommands(naming, () => field.current?.focus());
  useUpdates(deck, turn?.marks ?? view);
  useKeys(commands);
  const left = new Map(Object.entries(state?.left ?? {}));
  const waiting = [...left.values()].reduce((sum, count) => sum + count, 0);
  const done = state?.done ?? 0;
  return (
    <div class="sorting" data-screen={turn?.id}>
      <Header title="Name" backUrl={props.cropsUrl} deck={deck} view={view} commands={commands}>
        <nav aria-label="Pile">
          {[["", "All"] as const, ...Object.entries(PILES)].map(([pile, name]) => (
            <a
              key={pile}
              class="tool"
              href={`?pile=${pile}`}
              aria-current={pile === (naming.pile ?? "") || undefined}
            >
              {name} <span class="muted">{left.get(pile)}</span>
            </a>
          ))}
        </nav>
        {done + waiting > 0 && (
          <label class="sorting-progress">
            <progress max={done + waiting} value={done} />
            {done} of {done + waiting} named
          </label>
        )}
        <a class="tool" href={props.questionnaireUrl} title="Stop here, and answer the questionnaire">
          Finish
        </a>
      </Header>
      <section class="sorting-main">
        <Notices deck={deck} />
        {turn ? (
          <>
            <Hint name="naming">
              <li>
                Press <kbd>Enter</kbd> and type the name of most of these fish: a species, a genus, a family,
                or “A or B”.
              </li>
              <li>
                Click, or drag across, the exceptions, and name them the same way. <kbd>X</kbd> marks a bad
                image.
              </li>
              <li>
                Press <kbd>Enter</kbd> to save and go on. Stop when you like, with Finish.
              </li>
            </Hint>
            <Pictures key={turn.id} naming={naming} turn={turn} />
          </>
        ) : (
          <NoScreen deck={deck}>
            <h2>Nothing here waits for a name</h2>
            <p>
              {done
                ? "Thank you. Labels that cleaners made may still need names, under Labels. A few questions close the work."
                : "Clusters come here once an admin has uploaded crops, or taken them from the videos."}
            </p>
            <a class="button primary" href={done ? props.questionnaireUrl : props.cropsUrl}>
              {done ? "Answer the questionnaire" : "Back to Identify"}
            </a>
          </NoScreen>
        )}
      </section>
      {turn && <NameList key={turn.id} naming={naming} turn={turn} field={field} />}
      {naming.keysShown && (
        <KeysDialog commands={commands} gestures={GRID_GESTURES} onClose={() => naming.showKeys(false)} />
      )}
    </div>
  );
}

mount("name", NameScreen);
