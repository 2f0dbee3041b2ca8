import { useMemo } from "preact/hooks";
import { frameTotal, intersect, type Range } from "../../model";
import { findPeaks, type Peak } from "../../model/maxn";
import { formatTime, thumbnailUrl } from "../../player";
import { clamp } from "../../player/video";
import { CommandButton, commandById } from "../../ui/commands";
import { Field } from "../../ui/field";
import type { PanelProps } from "./editor";
import { ANOTHER_PERIOD_KEY, framesOf, MAX_MINUTES, PERIOD_KEY, periodName } from "./periods";
import { frameSpan } from "./words";

export function MaxNPanel(props: PanelProps) {
  const { periods, editable } = props.editor;
  return (
    <>
      {!periods.known.counted && (
        <p class="editor-empty">This camera is not the counted one, so its fish are in no sample.</p>
      )}
      <Peaks {...props} />
      {editable && !periods.obstacle && <PeriodControls {...props} />}
    </>
  );
}

function PeriodControls({ editor, commands }: PanelProps) {
  const { minutes, all } = editor.periods;
  const choose = (chosen: number) => {
    minutes.value = clamp(chosen, 1, MAX_MINUTES);
    editor.changed.emit();
  };
  return (
    <>
      <div class="editor-quick">
        <CommandButton command={commandById(commands, "period")}>
          Start the period here
          <kbd>{PERIOD_KEY}</kbd>
        </CommandButton>
        {all.length > 0 && (
          <CommandButton command={commandById(commands, "another-period")}>
            Start another here
            <kbd>{ANOTHER_PERIOD_KEY}</kbd>
          </CommandButton>
        )}
      </div>
      <div class="editor-form">
        <div class="row">
          for
          <Field label="Minutes in a period" value={minutes.value} onEnter={choose} />
          minutes
        </div>
      </div>
    </>
  );
}

function Peaks({ editor }: PanelProps) {
  const { store, player, species, props, periods } = editor;
  const period = periods.current;
  const [from, to] = period ? framesOf(period) : [0, Infinity];
  const start = Math.max(from, player.bounds.start);
  const stop = Math.min(to, player.bounds.stop);
  const range: Range = [start, stop];
  const tracks = store.tracks();
  const found = useMemo(() => findPeaks(tracks, [start, stop]), [tracks, start, stop]);
  if (start >= stop) return <p class="editor-empty">These frames are outside the period.</p>;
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
      <img loading="lazy" alt="" src={thumbnailUrl(props.video, frame)} />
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
        {period && periods.all.length > 1 && ` (${periodName(period)})`}
        {stop - start < store.frameCount && `, within frames ${frameSpan(start, stop - 1)}`}.
        {partial && found.length > 0 && " ≥: some frames have not been looked at."}
      </p>
    </>
  );
}
