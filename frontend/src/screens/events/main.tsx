import { useEffect, useMemo } from "preact/hooks";
import { ExcerptHeader } from "../../excerpts/controls";
import { momentOf } from "../../excerpts/excerpt";
import { useJudging, type VerdictChoices } from "../../excerpts/judging";
import { ExcerptTile } from "../../excerpts/tile";
import { ExcerptView } from "../../excerpts/view";
import { useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { EventReview, type EventState, type Verdict } from "./review";

const STATES: [EventState | "", string][] = [
  ["proposed", "To review"],
  ["confirmed", "Confirmed"],
  ["dismissed", "Dismissed"],
  ["", "All"],
];

export function Filters({ review }: { review: EventReview }) {
  const { tally, filter } = review;
  const rows = tally.filter(({ label }) => !filter.label || label === filter.label);
  const count = (state: EventState | "") =>
    rows.reduce((sum, row) => sum + (state ? row[state] : row.proposed + row.confirmed + row.dismissed), 0);
  const labels = new Set([...tally.map(({ label }) => label), filter.label].filter(Boolean));
  return (
    <>
      <select
        aria-label="Behaviour"
        value={filter.label}
        onChange={({ currentTarget }) => void review.show({ label: currentTarget.value })}
      >
        <option value="">Every behaviour</option>
        {[...labels].map((label) => (
          <option key={label} value={label}>
            {label}
          </option>
        ))}
      </select>
      <nav aria-label="Events">
        {STATES.map(([state, name]) => (
          <button
            key={state}
            type="button"
            class="tool"
            aria-current={state === filter.state || undefined}
            onClick={() => void review.show({ state })}
          >
            {name} <b>{count(state)}</b>
          </button>
        ))}
      </nav>
    </>
  );
}

interface Props {
  project: number;
  label: string;
}

const CHOICES: VerdictChoices<Verdict> = {
  group: "Events",
  yes: { verdict: "confirmed", verb: "Confirm", done: "Confirmed", keys: ["C"] },
  no: { verdict: "dismissed", verb: "Dismiss", done: "Dismissed", keys: ["X"] },
};
const GESTURES = [
  ["Click", "Confirm an event, or take that back"],
  ["Right-click", "Dismiss an event, or take that back"],
  ["Drag", "Judge a run of events"],
] as const;

function Events({ project, label }: Props) {
  const review = useMemo(() => new EventReview(project, { label, state: "proposed", page: 1 }), []);
  const view = useMemo(() => new ExcerptView(), []);
  useUpdates(review, view);
  useEffect(() => void review.show({}), []);
  const { events, marks, saves, filter, loading, error } = review;
  const home = `/projects/${project}/behaviour/`;
  const tiles = useMemo(
    () =>
      events.map((event) => ({
        id: event.id,
        content: (
          <ExcerptTile
            key={event.id}
            excerpt={event}
            view={view}
            note={filter.label ? undefined : event.label}
          />
        ),
        moment: momentOf(event),
      })),
    [events],
  );
  const { commands, brushes, grid } = useJudging(CHOICES, tiles, marks, view, () => !review.loading);
  useKeys(loading ? [] : commands);

  const unsent = saves.screens.length;
  const stuck = unsent > 0 && (saves.down || saves.stalled);
  const back = { url: home, label: "Back to Behaviour" };
  return (
    <div class="sorting excerpts">
      <ExcerptHeader title="Detected events" back={back} view={view} commands={commands} gestures={GESTURES}>
        <Filters review={review} />
        <span class={`badge ${stuck || error ? "warn" : unsent ? "" : "good"}`} role="status">
          {stuck ? `${unsent} not saved yet` : unsent ? "Saving" : error ? "Failed" : "Saved"}
        </span>
      </ExcerptHeader>
      <div class="sorting-main">
        {(stuck || error) && (
          <p class="notice error row" role="alert">
            <span class="grow">
              {error || `Your verdicts are kept here. ${saves.stalled || "The server does not answer."}`}
            </span>
            <button
              type="button"
              class="small"
              onClick={() => void (error ? review.show({}) : saves.flush())}
            >
              Try again
            </button>
          </p>
        )}
        {loading ? (
          <p class="sorting-over muted">Loading…</p>
        ) : tiles.length ? (
          <>
            <div class="sorting-bar row">
              {brushes}
              <span class="muted grow">The likeliest come first. A right-click always dismisses.</span>
              {filter.page > 1 && (
                <button
                  type="button"
                  class="small"
                  onClick={() => void review.show({ page: filter.page - 1 })}
                >
                  Previous events
                </button>
              )}
              {review.hasMore && (
                <button type="button" class="small primary" onClick={() => void review.more()}>
                  Next events
                </button>
              )}
            </div>
            {grid}
          </>
        ) : (
          !error && (
            <div class="sorting-over empty stack">
              <h2>{filter.state === "proposed" ? "No events wait for review" : "No events here"}</h2>
              <p>To find more, open a dataset, train its classifier and detect events in other videos.</p>
              <a href={home}>See the datasets</a>
            </div>
          )
        )}
      </div>
    </div>
  );
}

mount("events", Events);
