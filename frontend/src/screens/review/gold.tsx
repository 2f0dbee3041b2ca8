import { useState } from "preact/hooks";
import { ApiError, reasonOf } from "../../api/client";
import { frameNoun } from "../../player";
import { framesOf } from "../../rulings/words";
import { Dialog } from "../../ui/dialog";
import { counted } from "../../ui/words";
import type { DisputeReview } from "./review";
import { markGold, unmarkGold } from "./server";

export function GoldDialog({ review }: { review: DisputeReview }) {
  const { range, player, rulings, gold, props } = review;
  const [first, setFirst] = useState(range?.start ?? 0);
  const [last, setLast] = useState(range ? range.stop - 1 : player.last);
  const [problem, setProblem] = useState<{ text: string; disputed: boolean } | null>(null);
  const [busy, setBusy] = useState(false);
  const close = () => review.set({ dialog: null });
  const attempt = async (request: () => Promise<unknown>) => {
    setBusy(true);
    try {
      await request();
      await review.load();
      review.set({ dialog: null, range: null });
    } catch (error) {
      setProblem({ text: reasonOf(error), disputed: error instanceof ApiError && error.status === 409 });
      setBusy(false);
    }
  };
  const mark = (despite_disputes: boolean) =>
    attempt(() => markGold(props.video.id, { start: first, stop: last + 1, despite_disputes }));
  const field = (label: string, value: number, least: number, set: (value: number) => void) => (
    <label class="field">
      {label}
      <input
        type="number"
        required
        min={least}
        max={player.last}
        value={Number.isNaN(value) ? "" : value}
        onInput={({ currentTarget }) => {
          set(currentTarget.valueAsNumber);
          setProblem(null);
        }}
      />
    </label>
  );
  const noun = frameNoun(player.video);
  const unsaved = rulings.waiting.length;
  return (
    <Dialog title="Mark a stretch as gold" onClose={close}>
      <p class="muted">
        You vouch that the best ground truth is right and complete on these {noun}s. It then prevails over
        later work, and measures the people who annotate there.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void mark(false);
        }}
      >
        <div class="row">
          {field(`First ${noun}`, first, 0, setFirst)}
          {field(`Last ${noun}`, last, first, setLast)}
        </div>
        {problem && (
          <p class={problem.disputed ? "notice warning" : "notice error"} role="alert">
            {problem.text}
          </p>
        )}
        <div class="row end">
          {unsaved > 0 && <span class="muted">Waiting for {counted(unsaved, "ruling")} to be saved…</span>}
          {problem?.disputed && (
            <button type="button" disabled={busy} onClick={() => mark(true)}>
              Let the vote stand
            </button>
          )}
          <button type="submit" class="primary" disabled={busy || unsaved > 0}>
            Mark as gold
          </button>
        </div>
      </form>
      {gold.map((stretch) => (
        <p key={stretch.id} class="row spread">
          Gold: {framesOf(stretch, player.video)}, by {stretch.expert}
          <button
            type="button"
            class="small"
            disabled={busy}
            onClick={() => attempt(() => unmarkGold(stretch))}
          >
            Take back
          </button>
        </p>
      ))}
    </Dialog>
  );
}
