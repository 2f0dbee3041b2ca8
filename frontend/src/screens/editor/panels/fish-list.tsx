import { useMemo, useState } from "preact/hooks";
import { firstFrame, lastFrame, stateAt, type Track } from "../../../model";
import { Icon } from "../../../ui/icons";
import { VirtualList } from "../../../ui/virtual-list";
import { frameSpan } from "../words";
import type { PanelProps } from "./panel";

const ROW_HEIGHT = 26;

export function FishList({ editor }: PanelProps) {
  const { store, frame, track: selected } = editor;
  const [filter, setFilter] = useState<"All" | "In view" | "Unnamed">("All");
  const all = store.tracks();
  const kept = useMemo(
    () => (filter === "Unnamed" ? all.filter(({ taxon }) => taxon === null) : all),
    [all, filter],
  );
  const tracks = filter === "In view" ? store.objectsAt(frame).map(({ track }) => track) : kept;
  const row = (track: Track) => (
    <button
      key={track.key}
      type="button"
      class="tool editor-fish"
      aria-pressed={track === selected}
      onClick={() => editor.reveal(track)}
    >
      <span class="editor-swatch" style={{ background: editor.colourOf(track.key) }} />
      <b>{store.numberOf(track.key)}</b>
      <span class="editor-fish-name">
        {track.taxon === null ? "Unnamed" : <i>{editor.species.nameOf(track.taxon)}</i>}
      </span>
      {track.conflictOf ? <Icon name="warning" /> : stateAt(track, frame) && <Icon name="eye" />}
      <span class="muted">{frameSpan(firstFrame(track), lastFrame(track))}</span>
    </button>
  );
  const empty = {
    All: editor.editable
      ? "No fish yet. Press S and click the first one you see, or N to draw it."
      : "No fish are marked here.",
    "In view": "No fish on this frame. Choose All to see the others.",
    Unnamed: "Every fish has a species.",
  };
  return (
    <>
      <div class="editor-filters">
        {(["All", "In view", "Unnamed"] as const).map((name) => (
          <button
            key={name}
            type="button"
            class="tool"
            aria-pressed={filter === name}
            onClick={() => setFilter(name)}
          >
            {name}
          </button>
        ))}
      </div>
      {tracks.length ? (
        <VirtualList
          items={tracks}
          rowHeight={ROW_HEIGHT}
          reveal={selected ? tracks.indexOf(selected) : -1}
          row={row}
        />
      ) : (
        <p class="editor-empty">{empty[all.length ? filter : "All"]}</p>
      )}
    </>
  );
}
