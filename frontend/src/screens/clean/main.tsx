import { useMemo, useRef } from "preact/hooks";
import { Header, Hint, NoScreen, Notices } from "../../grid/frame";
import { Grid, Tag } from "../../grid/grid";
import { type Command, CommandButton, commandById, KeysDialog, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { type Brush, Cleaning, type CleaningTurn, type CleanProps } from "./cleaning";
import { cleaningCommands, GESTURES } from "./commands";
import { Labels, LOOKS } from "./labels";

const MODES = { groups: "Clusters", rare: "Rare species" };
const BRUSH_KEYS: Record<Brush, string> = { different: "D", bad: "X", ignore: "I" };
const RIGHT_BUTTON = 2;

function Pictures({
  cleaning,
  turn,
  commands,
}: {
  cleaning: Cleaning;
  turn: CleaningTurn;
  commands: Command[];
}) {
  const { marks, screen } = turn;
  const press = (place: number, event: PointerEvent) => {
    const brush = event.altKey ? "ignore" : event.button === RIGHT_BUTTON ? "bad" : cleaning.brush;
    if (brush === "ignore") marks.cutAt(place);
    else marks.press(place, brush, event.shiftKey);
  };
  if (!marks.count)
    return <p class="sorting-over empty">No other picture is like this one. Choose its label.</p>;
  return (
    <>
      <div class="row sorting-bar">
        <span class="muted">A click marks</span>
        {(Object.keys(LOOKS) as Brush[]).map((brush) => (
          <button
            key={brush}
            type="button"
            class="tool"
            title={`${BRUSH_KEYS[brush]} does this to the picture under the pointer`}
            aria-pressed={cleaning.brush === brush}
            onClick={() => cleaning.set({ brush })}
          >
            <Tag look={LOOKS[brush]} />
            <kbd>{BRUSH_KEYS[brush]}</kbd>
          </button>
        ))}
        <span class="grow" />
        {screen.second_opinion && <span class="badge accent">Second opinion</span>}
        <span class="muted">
          {marks.count} {screen.mode === "neighbours" ? "neighbours" : "pictures"}, most alike first
        </span>
      </div>
      <Grid
        tiles={screen.crops.map(({ id, url, moment }) => ({
          id,
          moment,
          content: <img src={url} alt="" onLoad={() => turn.marks.arrive(id)} />,
        }))}
        marks={marks}
        view={cleaning.view}
        look={(mark) => LOOKS[mark]}
        onPress={press}
        zoomTools={
          <CommandButton command={commandById(commands, "neighbours")}>Find its neighbours</CommandButton>
        }
      />
    </>
  );
}

function CleanScreen(props: CleanProps) {
  const cleaning = useMemo(() => new Cleaning(props), [props]);
  const { deck, view, progress, clicksSaved } = cleaning;
  const turn = deck.current;
  const field = useRef<HTMLInputElement>(null);
  const commands = cleaningCommands(cleaning, () => field.current?.focus());
  useUpdates(deck, turn?.marks ?? view);
  useKeys(commands);
  return (
    <div class="sorting" data-screen={turn?.id}>
      <Header title="Clean" backUrl={props.cropsUrl} deck={deck} view={view} commands={commands}>
        <nav aria-label="Mode">
          {Object.entries(MODES).map(([mode, name]) => (
            <a
              key={mode}
              class="tool"
              href={`?mode=${mode}`}
              aria-current={mode === cleaning.mode || undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        {progress && progress.total > 0 && (
          <label class="sorting-progress">
            <progress max={progress.total} value={progress.covered} />
            {progress.covered.toLocaleString()} of {progress.total.toLocaleString()} done
          </label>
        )}
        {clicksSaved.count > 0 && (
          <span class="muted" title="On this visit, against two clicks for each picture">
            {clicksSaved.count.toLocaleString()} clicks saved ({Math.floor(clicksSaved.share * 100)}%)
          </span>
        )}
      </Header>
      <section class="sorting-main">
        <Notices deck={deck} />
        {turn ? (
          <>
            <Hint name="cleaning">
              <li>Click, or drag across, the fish that are not the same species as the representative.</li>
              <li>
                Point and press <kbd>X</kbd> for a bad image, <kbd>I</kbd> to ignore from there on, or{" "}
                <kbd>Z</kbd> to zoom.
              </li>
              <li>
                Click the label that looks the same, or press <kbd>N</kbd> for a new one. You need no names.
              </li>
            </Hint>
            <Pictures key={turn.id} cleaning={cleaning} turn={turn} commands={commands} />
          </>
        ) : (
          <NoScreen deck={deck}>
            <h2>{progress?.total ? "Nothing is left to clean" : "No crops are ready"}</h2>
            <p>
              {progress?.total
                ? "Experts can now give the labels their names."
                : "An admin uploads crops, or takes them from the videos. They are ready once they are clustered."}
            </p>
            <a class="button primary" href={props.cropsUrl}>
              Back to Identify
            </a>
          </NoScreen>
        )}
      </section>
      {turn && <Labels key={turn.id} cleaning={cleaning} turn={turn} field={field} />}
      {cleaning.keysShown && (
        <KeysDialog
          commands={commands}
          gestures={GESTURES}
          onClose={() => cleaning.set({ keysShown: false })}
        />
      )}
    </div>
  );
}

mount("clean", CleanScreen);
