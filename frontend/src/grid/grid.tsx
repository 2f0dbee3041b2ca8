import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useSize, useUpdates } from "../ui/hooks";
import { Icon, type IconName } from "../ui/icons";
import { columnsFor, GAP, tileWidth } from "./layout";
import type { Marks } from "./marks";
import { type GridView, MOST_STEPS } from "./view";

export interface Tile {
  id: number;
  /** A picture, or an excerpt of video. It is shown again, larger, in the zoom. */
  content: ComponentChildren;
  /** The address of its moment in the video. */
  moment?: string | null;
}

/** How a mark shows: by an icon and a word, and by colour. */
export interface Look {
  tone: "red" | "black" | "yellow" | "accent" | "green";
  icon: IconName;
  word: string;
}

export const IGNORED: Look = { tone: "yellow", icon: "minus", word: "Ignored" };

/** A row counts as seen with this much of it below the edge. */
const HIDDEN_SHARE = 0.3;

interface Props<Mark> {
  tiles: readonly Tile[];
  marks: Marks<Mark>;
  view: GridView;
  look: (mark: Mark) => Look;
  /** What a press on a tile does: usually `marks.press`, which a drag then carries on. */
  onPress: (place: number, event: PointerEvent) => void;
  /** More controls for the zoomed tile. */
  zoomTools?: ComponentChildren;
}

export function Tag({ look }: { look: Look }) {
  return (
    <span class="tile-tag" data-tone={look.tone}>
      <Icon name={look.icon} />
      <span class="truncate">{look.word}</span>
    </span>
  );
}

/** Tiles as large as the room allows, to mark with the pointer. `gridCommands` has its keys. */
export function Grid<Mark>({ tiles, marks, view, look, onPress, zoomTools }: Props<Mark>) {
  useUpdates(marks, view);
  const room = useRef<HTMLDivElement>(null);
  const pointed = useRef(-1);
  const { width, height } = useSize(room);
  const columns = columnsFor(tiles.length, width, height, view.larger, view.scale, view.shape);
  const rowHeight = Math.floor(tileWidth(width, columns) * view.shape);
  view.columns = columns;
  view.page = columns * Math.max(1, Math.floor(height / (rowHeight + GAP)));
  const noteSeen = () => {
    const bottom = (room.current?.scrollTop ?? 0) + height;
    if (width) marks.see(columns * Math.floor(bottom / (rowHeight + GAP) + HIDDEN_SHARE));
  };
  useLayoutEffect(noteSeen);
  // Before the tiles show, or the first click could miss its release.
  useLayoutEffect(() => {
    const lifetime = new AbortController();
    addEventListener("pointerup", () => marks.release(), { signal: lifetime.signal });
    addEventListener("pointercancel", () => marks.cancel(), { signal: lifetime.signal });
    return () => lifetime.abort();
  }, [marks]);
  useLayoutEffect(() => {
    // Scrolling to a tile under the pointer would put another there.
    if (marks.cursor === pointed.current) return;
    pointed.current = -1;
    room.current?.children[marks.cursor]?.scrollIntoView({ block: "nearest" });
  }, [marks, marks.cursor]);

  const lookAt = (place: number) => {
    const mark = marks.at(place);
    return place >= marks.cut ? IGNORED : mark === undefined ? undefined : look(mark);
  };
  const point = (place: number) => {
    pointed.current = place;
    if (place !== marks.cursor) marks.drag(place);
  };
  const [zoomed, zoomedLook] = [view.zoomed && tiles[marks.cursor], lookAt(marks.cursor)];
  return (
    <div class="tiles-frame">
      <div
        ref={room}
        class="tiles"
        role="listbox"
        aria-label="Pictures"
        aria-multiselectable
        aria-activedescendant={`tile-${marks.cursor}`}
        tabIndex={0}
        style={{
          gap: GAP,
          gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
          gridAutoRows: `${rowHeight}px`,
        }}
        onScroll={noteSeen}
        onContextMenu={(event) => event.preventDefault()}
      >
        {tiles.map((tile, place) => {
          const shown = lookAt(place);
          return (
            <div
              key={tile.id}
              id={`tile-${place}`}
              class="tile"
              role="option"
              tabIndex={-1}
              aria-selected={Boolean(shown)}
              data-id={tile.id}
              data-tone={shown?.tone}
              data-cursor={place === marks.cursor || undefined}
              onPointerDown={(event) => {
                point(place);
                if (!(event.target as Element).closest(".tile-tools")) onPress(place, event);
              }}
              onPointerMove={() => point(place)}
            >
              <span role="img" aria-label={`Picture ${place + 1}`} />
              {tile.content}
              {shown && <Tag look={shown} />}
              {place === marks.cursor && <Shortcuts tile={tile} view={view} />}
            </div>
          );
        })}
      </div>
      {marks.seen > 0 && marks.below > 0 && (
        <button
          type="button"
          class="tiles-more"
          onClick={() => room.current?.scrollBy(0, height - rowHeight)}
        >
          ↓ {marks.below} more below
        </button>
      )}
      {zoomed && (
        <section class="tile-zoom" aria-label="Zoom">
          <div class="tile" data-tone={zoomedLook?.tone}>
            {zoomed.content}
            {zoomedLook && <Tag look={zoomedLook} />}
          </div>
          <div class="row">
            <span class="muted grow">
              {marks.cursor + 1} of {tiles.length}. The arrows and the marking keys work here too.
            </span>
            {zoomTools}
            {zoomed.moment && (
              <a class="tool" href={zoomed.moment} target="_blank" rel="noopener">
                <Icon name="play" />
                See it in its video <kbd>V</kbd>
              </a>
            )}
            <button type="button" onClick={() => view.zoom(false)}>
              Close <kbd>Z</kbd>
            </button>
          </div>
        </section>
      )}
    </div>
  );
}

/** For the pointer only, since an option may hold no control. The keyboard has V and Z. */
function Shortcuts({ tile: { moment }, view }: { tile: Tile; view: GridView }) {
  const shortcut = (icon: IconName, title: string, run: () => void) => (
    <span class="tool" title={title} aria-hidden="true" onClick={run}>
      <Icon name={icon} />
    </span>
  );
  return (
    <span class="tile-tools">
      {moment && shortcut("play", "See it in its video (V)", () => open(moment, "_blank", "noopener"))}
      {shortcut("search", "Zoom (Z)", () => view.zoom(true))}
    </span>
  );
}

export function SizeControl({ view }: { view: GridView }) {
  return (
    <label class="tile-size muted">
      Size
      <input
        type="range"
        min={-MOST_STEPS}
        max={MOST_STEPS}
        value={view.larger}
        onInput={({ currentTarget }) => view.resize(currentTarget.valueAsNumber)}
      />
    </label>
  );
}
