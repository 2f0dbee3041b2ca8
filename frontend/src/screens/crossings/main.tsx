import { useMemo, useState } from "preact/hooks";
import { TEXT } from "../../canvas/colours";
import { gridCommands } from "../../grid/commands";
import { deckCommands, Header, NoScreen, Notices } from "../../grid/frame";
import { Grid, type Look } from "../../grid/grid";
import { LoopPicture, LoopStrip, type Outline } from "../../loops/loop";
import { colourOf, LINE_COLOUR, labelOf } from "../../passage/line";
import { SpeciesSearch } from "../../species/search";
import { DIGITS } from "../../species/species";
import { type Command, KeysDialog, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { counted } from "../../ui/words";
import { CrossingPage, CrossingReview, type Mark, REJECTED, type ReviewProps, type Tile } from "./review";

/** The list of keys, or the search for a name for these tiles. */
type Dialog = "keys" | number[] | null;

interface PageProps {
  review: CrossingReview;
  page: CrossingPage;
  open: (dialog: Dialog) => void;
}

const GESTURES = [
  ["Click", "Reject a crossing, or take it back"],
  ["Click a name", "Give it another"],
] as const;

const lookOf = (mark: Mark): Look =>
  mark === REJECTED
    ? { tone: "red", icon: "close", word: "Rejected" }
    : { tone: "green", icon: "tag", word: "Named" };

const momentOf = (tile?: Tile) => tile && `/videos/${tile.video}/?frame=${tile.frame}`;

function reviewCommands({ review, page, open }: PageProps): Command[] {
  const { deck, playback, species, view } = review;
  const { marks, tiles } = page;
  const command = (id: string, label: string, keys: string[], run: Command["run"]): Command => ({
    ...{ id, label, keys, run, group: "Crossings" },
    enabled: () => page === deck.current,
  });
  const name = (places: number[], key: string) => {
    const taxon = species.quick[DIGITS.indexOf(key.slice(-1))]?.id;
    if (taxon !== undefined) marks.set(places, { taxon });
  };
  const namesakes = () =>
    [...tiles.keys()].filter(
      (place) => marks.at(place) !== REJECTED && page.taxonAt(place) === page.taxonAt(marks.cursor),
    );
  const shifted = DIGITS.map((digit) => `Shift+${digit}`);
  return [
    command("confirm", "Confirm the page, and go on", ["Enter"], () => review.confirm()),
    command("reject", "Reject it, or take it back", ["X"], () => marks.toggle(marks.cursor, REJECTED)),
    command("name", "Give it the species with this number", DIGITS, ({ key }) => name([marks.cursor], key)),
    command("name-group", "The same for all that share its name", shifted, ({ key }) =>
      name(namesakes(), key),
    ),
    command("search", "Search for its species", ["/"], () => open([marks.cursor])),
    command("pause", "Pause, or play, every loop", ["P"], () => playback.togglePause()),
    ...gridCommands<Mark>(marks, view, REJECTED, () => momentOf(tiles[marks.cursor])),
    ...deckCommands(deck, () => open("keys")),
  ];
}

function CrossingTile({ review, page, open, tile, place }: PageProps & { tile: Tile; place: number }) {
  const { playback, species, props } = review;
  const { loop, forward, number, where } = tile;
  const taxon = page.taxonAt(place);
  const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = tile.line;
  const outlines = (cell: number): Outline[] => [
    { box: [x1, y1, x2 - x1, y2 - y1], colour: LINE_COLOUR, diagonal: true },
    ...(loop.boxes[cell] ?? []).map((box) => ({ box, colour: TEXT })),
  ];
  return (
    <figure
      class="looped"
      data-rejected={page.marks.at(place) === REJECTED || undefined}
      style={{ "--species": colourOf(forward) }}
      title={where}
      onPointerLeave={() => playback.release()}
    >
      <LoopPicture
        loop={loop}
        playback={playback}
        outlines={outlines}
        onSettled={(loaded) => page.settle(place, loaded)}
      />
      <LoopStrip loop={loop} playback={playback} title="Point along it to step through the frames" />
      <figcaption>
        {/* For the pointer only, since an option may hold no control. */}
        <b
          class="looped-name truncate"
          data-unnamed={taxon === null || undefined}
          title="Click to choose another (/)"
          {...{ onPointerDown: (event: Event) => event.stopPropagation(), onClick: () => open([place]) }}
        >
          {number > 1 && `${number} × `}
          {taxon === null ? "Name it…" : species.nameOf(taxon)}
        </b>
        <span class="looped-where">
          <b style={{ color: colourOf(forward) }}>{labelOf(props.line, forward)}</b>
          <span class="truncate grow muted">{where}</span>
        </span>
      </figcaption>
    </figure>
  );
}

function Page(props: PageProps) {
  const { review, page } = props;
  const { marks } = page;
  const kept = page.tiles.length - marks.where(REJECTED).length;
  const words = kept ? `Confirm ${counted(kept, "crossing")}` : "Reject them all";
  const tiles = page.tiles.map((tile, place) => ({
    id: place,
    moment: momentOf(tile),
    content: <CrossingTile key={tile.key} {...props} tile={tile} place={place} />,
  }));
  return (
    <>
      <div class="sorting-bar gallery-bar">
        <p class="gallery-groups muted">
          Click any that shows no fish crossing that way. Click a name to change it.
        </p>
        <button type="button" class="primary" disabled={page.isLoading} onClick={() => review.confirm()}>
          <kbd>Enter</kbd> {marks.below && marks.seen ? `See the other ${marks.below}` : words}
        </button>
      </div>
      <Grid
        tiles={tiles}
        marks={marks}
        view={review.view}
        look={lookOf}
        onPress={(place, event) => marks.press(place, REJECTED, event.shiftKey)}
      />
    </>
  );
}

function ReviewScreen(props: ReviewProps) {
  const review = useMemo(() => new CrossingReview(props), [props]);
  const [dialog, open] = useState<Dialog>(null);
  const { deck, view, species } = review;
  const page = deck.current;
  const commands = reviewCommands({ review, page: page ?? new CrossingPage([]), open });
  useUpdates(deck, page?.marks ?? view);
  useKeys(commands);
  const title = `${props.byMachine ? "The detector's crossings" : "Crossings"} · ${props.name}`;
  return (
    <div class="sorting gallery crossings" data-screen={page?.id}>
      <Header
        title={title}
        backUrl={props.backUrl}
        backLabel="Back to the counts"
        {...{ deck, view, commands }}
      >
        {page && <span class="muted">{page.waiting.toLocaleString("en")} to go</span>}
      </Header>
      <section class="sorting-main">
        <Notices deck={deck} />
        {page ? (
          <Page key={page.id} review={review} page={page} open={open} />
        ) : (
          <NoScreen deck={deck}>
            <h2>{deck.canGoBack ? "That was the last crossing" : "No crossing waits for review"}</h2>
            <p>What you confirmed or rejected is in the checked counts.</p>
            <a class="button primary" href={props.backUrl}>
              See the counts
            </a>
          </NoScreen>
        )}
      </section>
      {page && Array.isArray(dialog) && (
        <SpeciesSearch
          title="Name this fish"
          species={species}
          onChoose={(taxon) => page.marks.set(dialog, { taxon })}
          onClose={() => open(null)}
          beside={({ id }) => {
            const key = DIGITS[species.quick.findIndex((each) => each?.id === id)];
            return key && <kbd>{key}</kbd>;
          }}
        />
      )}
      {dialog === "keys" && <KeysDialog commands={commands} gestures={GESTURES} onClose={() => open(null)} />}
    </div>
  );
}

mount("crossings", ReviewScreen);
