import { formatTime } from "../../player";
import { clamp } from "../../player/video";
import { CommandButton, commandById } from "../../ui/commands";
import { Field } from "../../ui/field";
import { countsHere } from "./counting";
import type { PanelProps } from "./editor";
import { ANOTHER_PERIOD_KEY, MAX_MINUTES, PERIOD_KEY, periodName } from "./periods";
import type { Recording, RecordingProps } from "./recording/recording";
import type { SamplePeak } from "./recording/sample-maxn";

export function MaxNPanel(props: RecordingProps) {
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

const goToPeak = (recording: Recording, { place }: SamplePeak) =>
  typeof place === "number" ? recording.goTo(place) : location.assign(place);

/** The MaxN of the species in hand, beside its count on the frame on show. */
export function NumberToBeat({ recording }: { recording: Recording }) {
  const { editor, maxn } = recording;
  const taxon = editor.track ? editor.track.taxon : editor.nextTaxon;
  const peak = taxon === null ? undefined : maxn.peaks.find((each) => each.taxon === taxon);
  if (!peak) return null;
  return (
    <button
      type="button"
      class="tool editor-to-beat"
      title={`The most ${editor.species.nameOf(taxon)} so far, at ${formatTime(peak.seconds)}. Go to that frame.`}
      onClick={() => goToPeak(recording, peak)}
    >
      <b>{peak.maxn}</b> to beat ·{" "}
      {maxn.holdsFrame ? `${countsHere(editor).get(taxon) ?? 0} now` : "outside the period"}
    </button>
  );
}

function Peaks({ editor, recording }: RecordingProps) {
  const { species, periods } = editor;
  const { peaks, isPartial, holdsFrame } = recording.maxn;
  const period = periods.current;
  const here = countsHere(editor);
  const row = (peak: SamplePeak) => {
    const { taxon, maxn, frame, videoName, seconds, thumbnail } = peak;
    return (
      <button
        key={String(taxon)}
        type="button"
        class="tool"
        title={`Go to frame ${frame} of ${videoName}`}
        onClick={() => goToPeak(recording, peak)}
      >
        <img loading="lazy" alt="" src={thumbnail} />
        <span>
          <i>{species.nameOf(taxon)}</i>
          <span class="muted">
            {formatTime(seconds)} · {videoName === editor.props.video.name ? `frame ${frame}` : videoName}
          </span>
        </span>
        <span>
          <b>
            {isPartial && "≥"}
            {maxn}
          </b>
          <span class="muted">{here.get(taxon) ?? 0} now</span>
        </span>
      </button>
    );
  };
  const sample = period && periods.all.length > 1 ? periodName(period) : period && "the period";
  return (
    <>
      <div class="editor-maxn">{peaks.map(row)}</div>
      <p class="editor-empty">
        {peaks.length ? "The most of each species on one frame" : "Mark a fish to see the most on one frame"}
        {!periods.known.unsorted && ` of ${sample ?? "the deployment"}`}.
        {!holdsFrame && " This frame is outside it."}
        {isPartial && peaks.length > 0 && " ≥: some frames have not been looked at."}
      </p>
    </>
  );
}
