import { useState } from "preact/hooks";
import { type Command, CommandButton } from "../../ui/commands";
import { Icon } from "../../ui/icons";
import { counted } from "../../ui/words";
import type { Sketch } from "./sketch";

/** A camera, or an unsorted video. One of its videos stands for it. */
export interface Sharer {
  video: number;
  name: string;
  videos: number;
  has_regions: boolean;
}

export function RegionList({ sketch, tools, own }: { sketch: Sketch; tools: Command[]; own: Sharer }) {
  return (
    <section aria-label="Regions">
      <h2>Regions to ignore</h2>
      <p class="muted">
        Nothing that stays in a region is proposed, by any detector. A fish that only swims through is kept.
      </p>
      <div class="regions-tools">
        {tools.map((command) => (
          <CommandButton key={command.id} command={command} />
        ))}
      </div>
      {!sketch.regions.length && <p>Drag over swaying weed, a rope, a clock or the water's surface.</p>}
      <ul>
        {sketch.regions.map((_, index) => (
          <li key={index} class="best-row">
            <button
              type="button"
              class="tool best-fish"
              aria-pressed={sketch.selected === index}
              onClick={() => sketch.select(index)}
            >
              Region {index + 1}
            </button>
            <button
              type="button"
              class="tool"
              aria-label={`Remove region ${index + 1}`}
              onClick={() => sketch.remove(index)}
            >
              <Icon name="trash" />
            </button>
          </li>
        ))}
      </ul>
      <p class="muted wrap">
        {own.videos > 1 ? `For all ${counted(own.videos, "video")} of ${own.name}.` : `For ${own.name}.`}
      </p>
    </section>
  );
}

const MOST_LISTED = 100;

interface Props {
  others: Sharer[];
  chosen: ReadonlySet<number>;
  onChoose: (chosen: ReadonlySet<number>) => void;
}

export function OtherCameras({ others, chosen, onChoose }: Props) {
  const [search, setSearch] = useState("");
  const found = others.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const tick = (sharers: Sharer[], on: boolean) => {
    const next = new Set(chosen);
    for (const { video } of sharers) on ? next.add(video) : next.delete(video);
    onChoose(next);
  };
  const all = found.length > 0 && found.every(({ video }) => chosen.has(video));
  const replaced = others.filter(({ video, has_regions }) => has_regions && chosen.has(video)).length;
  return (
    <section aria-label="Also use for">
      <h2>Also use for</h2>
      <input
        type="search"
        class="regions-search"
        aria-label="Find a camera or a video"
        placeholder="Find a camera or a video"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      {replaced > 0 && <p class="best-doubt">This replaces the regions of {replaced} of them.</p>}
      <label class="best-row">
        <input type="checkbox" checked={all} onChange={() => tick(found, !all)} />
        All {found.length.toLocaleString("en")}
        {search && " found"}
        {chosen.size > 0 && <span class="muted">({chosen.size.toLocaleString("en")} chosen)</span>}
      </label>
      {found.slice(0, MOST_LISTED).map((each) => (
        <label key={each.video} class="best-row">
          <input
            type="checkbox"
            checked={chosen.has(each.video)}
            onChange={() => tick([each], !chosen.has(each.video))}
          />
          <span class="grow truncate" title={each.name}>
            {each.name}
          </span>
          {each.has_regions && <span class="badge">Has regions</span>}
        </label>
      ))}
      {found.length > MOST_LISTED && <p class="muted">Search to see the rest.</p>}
    </section>
  );
}
