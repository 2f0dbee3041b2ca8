import type { Review, State } from "./review";

const STATES: [State | "", string][] = [
  ["proposed", "To review"],
  ["confirmed", "Confirmed"],
  ["dismissed", "Dismissed"],
  ["", "All"],
];

export function Filters({ review }: { review: Review }) {
  const { tally, filter } = review;
  const rows = tally.filter(({ label }) => !filter.label || label === filter.label);
  const count = (state: State | "") =>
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
