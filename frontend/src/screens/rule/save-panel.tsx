import { useEffect, useState } from "preact/hooks";
import { reasonOf } from "../../api/client";
import type { RuleProps, SampleFinder } from "./finder";
import { suggestedLabel } from "./query";

export function SavePanel({ finder, toTrain }: { finder: SampleFinder } & RuleProps) {
  const [typed, setTyped] = useState<string | null>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  useEffect(() => {
    const warn = (event: Event) => finder.unsaved && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [finder]);

  const { marks, dataset, canReplace } = finder;
  const label = typed ?? (canReplace && dataset ? dataset.label : suggestedLabel(finder.shown.rule));
  const [accepted, discarded] = [marks.where("accepted").length, marks.where("discarded").length];
  const unjudged = marks.count - accepted - discarded;
  const disabled = busy || !finder.judged || finder.waitingFor !== null;
  const save = async (replace: boolean) => {
    setBusy(true);
    try {
      location.assign(await finder.save(label, replace));
    } catch (refusal) {
      setError(reasonOf(refusal));
    }
    setBusy(false);
  };
  return (
    <form
      class="stack rule-save"
      onSubmit={(event) => {
        event.preventDefault();
        void save(canReplace);
      }}
    >
      <p class="rule-tally" role="status">
        <b>{accepted}</b> accepted, <b>{discarded}</b> discarded
        {unjudged > 0 && <span class="muted">; {unjudged} not judged will be left out</span>}
      </p>
      {(accepted < toTrain.accepted || discarded < toTrain.discarded) && (
        <p class="muted">
          Training needs at least {toTrain.accepted} accepted and {toTrain.discarded} discarded.
        </p>
      )}
      <label class="row">
        Label
        <input
          class="grow"
          required
          maxLength={100}
          value={label}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
      </label>
      {error && (
        <p class="notice error" role="alert">
          Not saved. {error}{" "}
          <button
            type="button"
            class="small"
            onClick={() => void finder.findAgain().then(() => setError(""))}
          >
            Find samples again
          </button>
        </p>
      )}
      <button type="submit" class="primary" disabled={disabled}>
        {canReplace ? "Save changes" : dataset ? "Save as a new dataset" : "Save dataset"}
      </button>
      {canReplace && (
        <button type="button" class="small" disabled={disabled} onClick={() => void save(false)}>
          Save as a new dataset
        </button>
      )}
    </form>
  );
}
