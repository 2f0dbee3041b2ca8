import { useLayoutEffect, useMemo } from "preact/hooks";
import { Header, Hint, NoScreen, Notices } from "../../grid/frame";
import { Grid, type Look } from "../../grid/grid";
import { SpeciesSearch } from "../../species/search";
import { DIGITS } from "../../species/species";
import { KeysDialog, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { counted } from "../../ui/words";
import { galleryCommands, momentOf, STRETCH_GESTURES, TILE_GESTURES } from "./commands";
import { Gallery, type GalleryProps } from "./gallery";
import { type GalleryPage, type Mark, REJECTED } from "./page";
import { StretchTile, speciesColour, TrackTile } from "./tiles";

interface PageProps {
  gallery: Gallery;
  page: GalleryPage;
}

const fishCount = (count: number) => counted(count, "fish", "fish");

const INCOMPLETE: Look = { tone: "yellow", icon: "warning", word: "Not all boxed" };

function lookOf(mark: Mark): Look {
  if (mark === REJECTED) return { tone: "red", icon: "close", word: "Rejected" };
  if (mark.joins !== undefined) return { tone: "accent", icon: "merge", word: "Joined" };
  if (mark.kept) return { tone: "accent", icon: "split", word: "Trimmed" };
  return { tone: "green", icon: "tag", word: mark.taxon ? "Named" : "Fish" };
}

function Tiles({ gallery, page }: PageProps) {
  const { marks } = page;
  const { playback } = gallery;
  useLayoutEffect(() => {
    if (playback.held && playback.held.loop !== page.items[marks.cursor]?.loop) playback.release();
  }, [marks.cursor]);
  const tiles = page.items.map((item, place) => ({
    id: item.id,
    moment: momentOf(item),
    content:
      "guesses" in item ? (
        <TrackTile key={item.id} gallery={gallery} page={page} item={item} place={place} />
      ) : (
        <StretchTile key={item.id} gallery={gallery} page={page} item={item} place={place} />
      ),
  }));
  const press = (place: number, event: PointerEvent) => {
    if (gallery.isSearch) return;
    if (page.joining !== null) gallery.join(page, place);
    else marks.press(place, REJECTED, event.shiftKey);
  };
  return (
    <Grid
      tiles={tiles}
      marks={marks}
      view={gallery.view}
      look={gallery.isSearch ? () => INCOMPLETE : lookOf}
      onPress={press}
    />
  );
}

/** What the page will say, species by species. Each heading renames its whole group. */
function Groups({ gallery, page }: PageProps) {
  const { species } = gallery;
  const rejected = page.marks.where(REJECTED).length;
  if (page.joining !== null)
    return (
      <p class="gallery-groups" role="status">
        Click the other piece of this fish, or move to it and press <kbd>J</kbd>. <kbd>Esc</kbd> stops.
      </p>
    );
  return (
    <div class="gallery-groups">
      {[...page.groups].map(([taxon, places]) => {
        const key = DIGITS[species.quick.findIndex((each) => each?.id === taxon)];
        return (
          <button
            key={taxon}
            type="button"
            class="small"
            style={{ "--species": speciesColour(species, taxon) }}
            title={`Give ${places.length === 1 ? "this fish" : `all ${places.length}`} another name`}
            onClick={() => gallery.open(places)}
          >
            <span class={taxon === null ? "" : "species"}>{species.nameOf(taxon)}</span>
            <b>{places.length}</b>
            {key && <kbd>{key}</kbd>}
          </button>
        );
      })}
      {rejected > 0 && <span class="muted">{rejected} rejected</span>}
      {gallery.namesPending && (
        <span class="muted">Names will be suggested once a background job has looked at these fish.</span>
      )}
    </div>
  );
}

function ConfirmButton({ gallery, page }: PageProps) {
  const fish = [...page.groups.values()].flat().length;
  const { below } = page.marks;
  const tracks = fish ? `Confirm ${fishCount(fish)}` : "Reject them all";
  const stretches = page.marks.where(REJECTED).length
    ? "On the others, every fish has a box"
    : "Every fish has a box";
  const words = gallery.isSearch ? stretches : tracks;
  return (
    <button
      type="button"
      class="primary"
      disabled={page.isLoading || gallery.following.length > 0}
      onClick={() => gallery.confirm()}
    >
      <kbd>Enter</kbd> {below && page.marks.seen ? `See the other ${below}` : words}
    </button>
  );
}

function Lesson() {
  return (
    <Hint name="gallery">
      <li>
        Click anything that is not a fish, or click a rejected one to keep it. Drag along a strip to keep only
        that part.
      </li>
      <li>
        Click a name to change it, or point at a fish and press its species' number. Each page learns from the
        last.
      </li>
    </Hint>
  );
}

/** What keeps tracks from this person, so that an empty gallery is not taken for finished work. */
function HeldBack({ gallery }: { gallery: Gallery }) {
  const { state, props } = gallery;
  const [draft] = state?.drafts ?? [];
  return (
    <>
      {!!state?.in_tasks && (
        <p class="notice warning">
          The video of <a href={props.tasksUrl}>your task</a> is left out until you submit or skip it.
        </p>
      )}
      {state && draft !== undefined && (
        <p class="notice warning">
          On {counted(state.drafts.length, "video")} you have work in the editor that counts only once you
          submit it. <a href={props.editorUrl.replace("/0/", `/${draft}/`)}>Open it</a>
        </p>
      )}
    </>
  );
}

function NothingLeft({ gallery }: { gallery: Gallery }) {
  const { state, props, isSearch, waiting, deck } = gallery;
  const link = (href: string, words: string, primary = false) => (
    <a class={primary ? "button primary" : "button"} href={href}>
      {words}
    </a>
  );
  if (state?.detecting && !isSearch)
    return (
      <>
        <h2>The detector is at work</h2>
        <p>It has {counted(state.detecting, "video")} to go. Their tracks will show here as it finds them.</p>
      </>
    );
  if (!state) return null;
  if (!state.has_videos && !state.in_tasks)
    return (
      <>
        <h2>There is no video to show yet</h2>
        <p>Once a video is added, the detector looks for fish, and you confirm them here.</p>
        {link(props.videosUrl, "Go to Videos", true)}
      </>
    );
  if (isSearch)
    return (
      <>
        <h2>No stretch is left to search</h2>
        <p>
          {waiting
            ? `${counted(waiting, "track")} still to confirm.`
            : "All that you confirmed already counts."}
        </p>
        {waiting > 0 && link(gallery.address(false), "Confirm them", true)}
        {props.surveyUrl && link(props.surveyUrl, "See the counts", !waiting)}
      </>
    );
  return (
    <>
      <h2>{deck.canGoBack ? "That was the last track" : "No track waits for you"}</h2>
      <p>
        {state.unanalysed
          ? `The detector has not been run on ${counted(state.unanalysed, "video")}. Start it under Videos. `
          : ""}
        What you confirm counts at once. Next, look for the fish that the detector missed.
      </p>
      {link(gallery.address(true), "Look for missed fish", true)}
      {state.with_others > 0 &&
        link(
          gallery.address(false, true),
          `Give a second opinion on ${counted(state.with_others, "track")} that others took`,
        )}
    </>
  );
}

function NameSearch({ gallery, page, places }: PageProps & { places: number[] }) {
  const add = async (name: string) => {
    const taxon = await gallery.addSpecies(name);
    if (taxon !== undefined) page.name(places, taxon);
  };
  return (
    <SpeciesSearch
      title={places.length === 1 ? "Name this fish" : `Name these ${places.length} fish`}
      species={gallery.species}
      onChoose={(taxon) => page.name(places, taxon)}
      onAdd={gallery.props.mayAddSpecies ? (name) => void add(name) : undefined}
      onClose={() => gallery.open(null)}
      beside={({ id }) => {
        const key = DIGITS[gallery.species.quick.findIndex((each) => each?.id === id)];
        return key && <kbd>{key}</kbd>;
      }}
    />
  );
}

function GalleryScreen(props: GalleryProps) {
  const gallery = useMemo(() => new Gallery(props), [props]);
  const { deck, view, isSearch, dialog, waiting } = gallery;
  const page = deck.current;
  const commands = galleryCommands(gallery);
  useUpdates(deck, page?.marks ?? view);
  useKeys(commands);
  const title = ["Gallery", props.video?.name, gallery.isSecondOpinion && "second opinion"].filter(Boolean);
  return (
    <div class="sorting gallery" data-screen={page?.id}>
      <Header
        title={title.join(" · ")}
        backUrl={props.backUrl}
        backLabel="Back"
        deck={deck}
        view={view}
        commands={commands}
      >
        <nav aria-label="Step">
          <a class="tool" href={gallery.address(false)} aria-current={!isSearch || undefined}>
            Tracks {waiting > 0 && <span class="muted">{waiting.toLocaleString("en")} to go</span>}
          </a>
          <a class="tool" href={gallery.address(true)} aria-current={isSearch || undefined}>
            Missed fish
          </a>
        </nav>
      </Header>
      <section class="sorting-main">
        <Notices deck={deck} />
        {gallery.notice && (
          <p class="notice warning row" role="alert">
            <span class="grow">{gallery.notice}</span>
            <button type="button" class="small" onClick={() => gallery.say("")}>
              Close
            </button>
          </p>
        )}
        {page ? (
          <>
            {!isSearch && <Lesson />}
            <div class="sorting-bar gallery-bar">
              {isSearch ? (
                <p class="gallery-groups muted">
                  Drag a box round any fish that has none. You name it under Tracks.
                </p>
              ) : (
                <Groups gallery={gallery} page={page} />
              )}
              {isSearch && (
                <button type="button" onClick={() => gallery.confirm(true)}>
                  <kbd>Shift+Enter</kbd> Some have no box
                </button>
              )}
              <ConfirmButton gallery={gallery} page={page} />
            </div>
            <Tiles key={page.id} gallery={gallery} page={page} />
          </>
        ) : (
          <NoScreen deck={deck}>
            <NothingLeft gallery={gallery} />
            <HeldBack gallery={gallery} />
          </NoScreen>
        )}
      </section>
      {page && Array.isArray(dialog) && <NameSearch gallery={gallery} page={page} places={dialog} />}
      {dialog === "keys" && (
        <KeysDialog
          commands={commands}
          gestures={isSearch ? STRETCH_GESTURES : TILE_GESTURES}
          onClose={() => gallery.open(null)}
        />
      )}
    </div>
  );
}

mount("gallery", GalleryScreen);
