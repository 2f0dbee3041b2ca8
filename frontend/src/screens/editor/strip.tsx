/** Thumbnails of the still pictures round the one on show. Only those in view exist, so any number is as quick. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { covers, intersect, stateAt } from "../../model";
import { thumbnailUrl } from "../../player";
import { clamp } from "../../player/video";
import { CommandButton, commandById } from "../../ui/commands";
import { useSize } from "../../ui/hooks";
import { Icon } from "../../ui/icons";
import type { Editor, PanelProps } from "./editor";
import { doneWord } from "./labelling";

const THUMBNAIL_PIXELS = 78;
/** So many neighbours of the picture on show stay in view. */
const MARGIN = 2;
/** A thumbnail that is only scrolled past is not fetched. */
const SETTLE_MS = 120;

interface ThumbnailProps {
  editor: Editor;
  frame: number;
  done: boolean;
  fish: number;
}

function Thumbnail({ editor, frame, done, fish }: ThumbnailProps) {
  const { player } = editor;
  const [settled, setSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, []);
  const name = (settled && player.pictures?.at(frame)?.name) || `Picture ${frame}`;
  const marks = fish ? `${fish} fish` : "no fish";
  const state = done ? marks : `${fish ? `${marks}, ` : ""}not ${doneWord(editor)}`;
  return (
    <button
      type="button"
      class="strip-picture"
      title={`${name}: ${state}`}
      aria-label={`${frame}, ${name}: ${state}`}
      aria-current={frame === player.target}
      data-done={done}
      onClick={() => player.goTo(frame)}
    >
      {settled && (
        <img alt="" src={thumbnailUrl(player.video, frame)} fetchpriority="low" draggable={false} />
      )}
      <span class="strip-number">{frame}</span>
      {(done || fish > 0) && (
        <span class="strip-state">
          {done && <Icon name="check" />}
          {fish}
        </span>
      )}
    </button>
  );
}

export function Strip({ editor, commands }: PanelProps) {
  const { store, player } = editor;
  const { target, bounds } = player;
  const row = useRef<HTMLDivElement>(null);
  const places = Math.max(1, Math.floor(useSize(row).width / THUMBNAIL_PIXELS));
  const count = Math.min(places, bounds.stop - bounds.start);
  const inside = (position: number) => clamp(position, bounds.start, bounds.stop - count);
  const [position, setPosition] = useState(target); // in pictures, and not always whole ones
  useLayoutEffect(() => {
    const margin = Math.min(MARGIN, (count - 1) >> 1);
    setPosition((now) => inside(clamp(Math.round(now), target + margin + 1 - count, target - margin)));
  }, [target, count]);
  const scroll = (pictures: number) => setPosition((now) => inside(now + pictures));

  const first = inside(Math.round(position));
  const done = intersect([[first, first + count]], store.coverage);
  const tracks = store.tracksWithin(first, first + count);
  const fishOn = (frame: number) => tracks.reduce((sum, one) => sum + (stateAt(one, frame)?.count ?? 0), 0);
  const pager = (id: string, label: string, icon: "previous" | "next", by: number) => (
    <CommandButton
      command={{
        id,
        label,
        icon,
        group: "",
        enabled: () => inside(first + by) !== first,
        run: () => scroll(by),
      }}
    />
  );
  return (
    <section class="strip" aria-label="Pictures">
      {pager("strip-back", "Earlier thumbnails", "previous", -count)}
      <div
        class="strip-row"
        ref={row}
        style={{ gridTemplateColumns: `repeat(${places}, minmax(0, 1fr))` }}
        onWheel={(event) => {
          event.preventDefault();
          scroll((event.deltaX || event.deltaY) / THUMBNAIL_PIXELS);
        }}
      >
        {Array.from({ length: count }, (_, i) => first + i).map((frame) => (
          <Thumbnail
            key={frame}
            editor={editor}
            frame={frame}
            done={covers(done, frame)}
            fish={fishOn(frame)}
          />
        ))}
      </div>
      {pager("strip-on", "Later thumbnails", "next", count)}
      <div class="strip-actions">
        {!player.linked && editor.editable && (
          <CommandButton command={commandById(commands, "no-fish")}>No fish here</CommandButton>
        )}
        <CommandButton command={commandById(commands, "next-unlabelled")}>Next unlabelled</CommandButton>
      </div>
    </section>
  );
}
