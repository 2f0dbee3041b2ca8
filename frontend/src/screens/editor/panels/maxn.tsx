import { useMemo } from "preact/hooks";
import { frameTotal, intersect, type Range } from "../../../model";
import { type Peak, peaks } from "../../../model/maxn";
import { formatTime } from "../../../player";
import { frameSpan } from "../words";
import type { PanelProps } from "./panel";

export function MaxNPanel({ editor }: PanelProps) {
  const { store, player, species, props } = editor;
  const start = Math.max(props.analysed[0], player.bounds.start);
  const stop = Math.min(props.analysed[1] ?? Infinity, player.bounds.stop);
  const range: Range = [start, stop];
  const tracks = store.tracks();
  const found = useMemo(() => peaks(tracks, [start, stop]), [tracks, start, stop]);
  if (start >= stop) return <p class="editor-empty">These frames are outside the analysed period.</p>;
  const partial = frameTotal(intersect(store.coverage, [range])) < stop - start;
  const here = store.objectsAt(editor.frame);
  const time = (frame: number) => formatTime(player.timeOf(frame));
  const row = ({ taxon, maxn, frame, first }: Peak) => (
    <button
      key={String(taxon)}
      type="button"
      class="tool"
      title={`Go to this frame. First seen at ${time(first)}.`}
      onClick={() => player.goTo(frame)}
    >
      <img loading="lazy" alt="" src={`/api/videos/${props.video.id}/frames/${frame}/`} />
      <span>
        <i>{species.nameOf(taxon)}</i>
        <span class="muted">
          frame {frame} · {time(frame)}
        </span>
      </span>
      <span>
        <b>
          {partial && "≥"}
          {maxn}
        </b>
        <span class="muted">
          {here.reduce((sum, { track, count }) => sum + (track.taxon === taxon ? count : 0), 0)} now
        </span>
      </span>
    </button>
  );
  return (
    <>
      <div class="editor-maxn">{found.map(row)}</div>
      <p class="editor-empty">
        {found.length ? "The most of each species on one frame" : "Mark a fish to see the most on one frame"}
        {stop - start < store.frameCount && `, within frames ${frameSpan(start, stop - 1)}`}.
        {partial && found.length > 0 && " ≥: some frames have not been looked at."}
      </p>
    </>
  );
}
