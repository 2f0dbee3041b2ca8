/** What a tile holds: a track with its names, or a stretch to search. */

import { colourAt, TEXT } from "../../canvas/colours";
import { LoopPicture, LoopStrip, type Outline } from "../../loops/loop";
import type { Species } from "../../species/species";
import { counted } from "../../ui/words";
import { GUESS_KEYS } from "./commands";
import type { Gallery } from "./gallery";
import { type GalleryPage, REJECTED, type Stretch, type Tile } from "./page";

const [BOXED, CUT, DRAWN] = ["#ffd23f", "#ff5d55", "#ff7eb6"];

export const speciesColour = (species: Species, taxon: number | null): string =>
  taxon === null ? "var(--muted)" : colourAt(species.all.filter(({ id }) => id < taxon).length);

/** "D. reticulatus", since the end of a name is what tells it from its kin. */
const shortName = (name: string) => name.replace(/^([A-Z])[a-z]+ (?=[a-z]{4})/, "$1. ");

interface Props<Item> {
  gallery: Gallery;
  page: GalleryPage;
  item: Item;
  place: number;
}

export function TrackTile({ gallery, page, item: tile, place }: Props<Tile>) {
  const { playback, species } = gallery;
  const { loop } = tile;
  const { kept } = page.correctionAt(place);
  const [isFish, taxon] = [page.isFish(place), page.taxonAt(place)];
  const outlines = (cell: number): Outline[] =>
    (loop.boxes[cell] ?? []).map((box) =>
      kept?.[cell] === false ? { box, colour: CUT, dashed: true } : { box, colour: TEXT },
    );
  const others = tile.guesses.filter((guess) => guess !== taxon).slice(0, 2);
  // These are for the pointer only, since an option may hold no control. Each has a key.
  const pressable = (run: () => void) => ({
    onPointerDown: (event: Event) => event.stopPropagation(),
    onClick: run,
  });
  const isJoinable =
    page.joining === null || page.joining === place || !page.obstacleToJoining(page.joining, place);
  return (
    <figure
      class="looped"
      data-rejected={!isFish || undefined}
      data-faded={!isJoinable || undefined}
      style={{ "--species": speciesColour(species, taxon) }}
      title={tile.where}
      onPointerLeave={() => playback.release()}
    >
      <LoopPicture
        loop={loop}
        playback={playback}
        outlines={outlines}
        onSettled={(loaded) => gallery.settle(page, tile.id, loaded)}
      />
      <div onPointerLeave={() => playback.release()}>
        <LoopStrip
          loop={loop}
          playback={playback}
          kept={kept}
          title="Drag along the part to keep"
          onSweep={(first, last, adding) => page.keep(place, first, last, adding)}
        />
      </div>
      <figcaption>
        <b
          class="looped-name truncate"
          data-unnamed={taxon === null || undefined}
          title={`${species.nameOf(taxon)}. Click to choose another (/)`}
          {...pressable(() => gallery.open([place]))}
        >
          {taxon === null ? "Name it…" : shortName(species.nameOf(taxon))}
        </b>
        <span class="looped-guesses" aria-hidden="true">
          {others.map((guess) => (
            <i
              key={guess}
              class="truncate"
              title={`${species.nameOf(guess)} (${GUESS_KEYS[tile.guesses.indexOf(guess)]})`}
              {...pressable(() => page.name([place], guess))}
            >
              {shortName(species.nameOf(guess))}
            </i>
          ))}
          {!others.length && <span class="truncate muted">{tile.where}</span>}
        </span>
      </figcaption>
    </figure>
  );
}

export function StretchTile({ gallery, page, item: stretch, place }: Props<Stretch>) {
  const { playback } = gallery;
  const { loop } = stretch;
  const drawn = page.drawn
    .flatMap(({ seen }) => seen.filter((each) => each.stretch === stretch.id))
    .filter(({ boxes }) => boxes.flat().length);
  const following = gallery.following.filter((each) => each.stretch === stretch.id);
  const outlines = (cell: number): Outline[] => [
    ...(loop.boxes[cell] ?? []).map((box) => ({ box, colour: BOXED })),
    ...drawn.flatMap(({ boxes }) => boxes[cell] ?? []).map((box) => ({ box, colour: DRAWN })),
    ...following
      .filter((each) => each.cell === cell)
      .map(({ box }) => ({ box, colour: DRAWN, dashed: true })),
  ];
  const note = following.length
    ? "Following the fish…"
    : drawn.length
      ? `${counted(drawn.length, "fish", "fish")} added`
      : stretch.has_bad_end && "A track ends in open water";
  return (
    <figure
      class="looped"
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && playback.release()}
    >
      <LoopPicture
        loop={loop}
        playback={playback}
        outlines={outlines}
        onSettled={(loaded) => gallery.settle(page, stretch.id, loaded)}
        onBox={(cell, box) => void gallery.drawFish(page, stretch, cell, box)}
      />
      <LoopStrip loop={loop} playback={playback} title="Point along it to step through the frames" />
      <figcaption class="looped-where">
        <span class="truncate grow">
          {note && <b>{note} · </b>}
          <span class="muted">{stretch.where}</span>
        </span>
        <span
          class="looped-unsure"
          title="Some fish here have no box, or I cannot tell (X)"
          aria-hidden="true"
          onClick={() => page.marks.toggle(place, REJECTED)}
        >
          Not all boxed
        </span>
      </figcaption>
    </figure>
  );
}
