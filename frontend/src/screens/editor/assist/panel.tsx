import { subtract } from "../../../model";
import { frameNoun } from "../../../player";
import { readRanges } from "../../../sync/wire";
import { CommandButton, commandById } from "../../../ui/commands";
import { Icon } from "../../../ui/icons";
import { percent } from "../../../ui/words";
import type { PanelProps } from "../editor";
import { FOOTAGE_NAMES, frameSpan, searchAdvice } from "../words";

function VerdictButtons({ editor, commands }: PanelProps) {
  const { review } = editor;
  const button = (id: string, caption: string) => {
    const command = commandById(commands, id);
    return (
      <CommandButton command={{ ...command, icon: undefined }}>
        <kbd>{command.keys?.[0]}</kbd>
        {caption}
      </CommandButton>
    );
  };
  return (
    <>
      <label class="editor-certainty" title="Hide the proposals that the detector is less sure of">
        Certainty
        <input
          type="range"
          min={0}
          max={1}
          step={0.01}
          value={review.certainty}
          onInput={({ currentTarget }) => {
            review.certainty = currentTarget.valueAsNumber;
          }}
        />
        <span class="muted">≥ {percent(review.certainty)}</span>
      </label>
      {review.open.length ? (
        <div class="editor-actions">
          {button("next-proposal", "Next")}
          {button("accept", "Accept")}
          {button("fix", "Fix")}
          {editor.player.linked && button("join", "Add to")}
          {button("reject", "Reject")}
        </div>
      ) : (
        <p class="muted">
          {review.belowCertainty
            ? `Lower the certainty to see ${review.belowCertainty.toLocaleString("en")} more.`
            : `All done. ${searchAdvice(editor)}, and press S on any fish that was missed.`}
        </p>
      )}
    </>
  );
}

export function ProposalsPanel(props: PanelProps) {
  const { review, player } = props.editor;
  const range = props.editor.range ?? props.editor.props.task;
  const { detector } = review;
  const { offer, problem } = detector;
  const whole = !subtract([[player.bounds.start, player.bounds.stop]], readRanges(offer?.coverage)).length;
  const found = detector.proposals.all.length > 0;
  return (
    <div class="editor-form">
      {[problem, ...(offer?.warnings ?? [])].filter(Boolean).map((warning) => (
        <p key={warning} class="editor-warning">
          <Icon name="warning" /> {warning}
        </p>
      ))}
      {!offer && problem && (
        <button type="button" onClick={() => detector.refresh()}>
          Try again
        </button>
      )}
      {found && <VerdictButtons {...props} />}
      {found && offer?.made_by && <p class="muted wrap">Proposed by {offer.made_by}</p>}
      {offer && !found && !offer.job && (
        <p class="muted">
          {offer.ground_truth === null
            ? "The detector can propose fish for you to accept or reject."
            : "The detector found no fish. Press S and click any that you see."}
        </p>
      )}
      {offer?.job && (
        <label>
          {offer.job.state === "running" ? "Finding fish" : `Detector ${offer.job.state}`}
          <progress value={offer.job.progress} />
        </label>
      )}
      {offer && !offer.job && (props.editor.range || !whole) && (
        <button type="button" onClick={() => detector.run(range && { start: range.start, stop: range.stop })}>
          Find fish in{" "}
          {range
            ? `${frameNoun(player.video)}s ${frameSpan(range.start, range.stop - 1)}`
            : `this ${FOOTAGE_NAMES[player.video.kind]}`}
        </button>
      )}
    </div>
  );
}
