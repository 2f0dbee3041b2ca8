import { counted } from "../../ui/words";
import { ChoiceField, DayField, NumberBlank, SpeciesChoice } from "./fields";
import type { RuleProps, SampleFinder } from "./finder";
import { MOST_SAMPLES, newSeed, type Rule, type Sampling } from "./query";

const KINDS = [
  ["solitary", "a solitary fish"],
  ["pair", "a pair"],
  ["group", "a group"],
  ["together", "two species together"],
] as const;
const ORDERS = [
  ["random", "in random order"],
  ["time", "in time order"],
] as const;
const MOST_FRAMES = 10_000_000;
const MOST_FISH = 10_000;

export function RuleSentence({ finder, taxa, sources }: { finder: SampleFinder } & RuleProps) {
  const { rule, source } = finder.query;
  const set = (change: Partial<Rule>) => void finder.ask({ rule: { ...finder.query.rule, ...change } });
  const blank = (field: keyof Rule, label: string, min: number, max: number, step = 1) => (
    <NumberBlank
      {...{ label, min, max, step }}
      key={field}
      value={Number(rule[field])}
      onChange={(value) => set({ [field]: value })}
    />
  );
  const species = (field: "species" | "other_species", label: string) => (
    <SpeciesChoice
      label={label}
      taxa={taxa}
      value={rule[field]}
      onChange={(name) => set({ [field]: name })}
    />
  );
  return (
    <p class="sentence">
      <span>
        Find{" "}
        <ChoiceField label="Behaviour" value={rule.kind} options={KINDS} onChange={(kind) => set({ kind })} />
      </span>{" "}
      {rule.kind === "group" && (
        <span>of at least {blank("at_least", "Fish in the group", 2, MOST_FISH)} </span>
      )}
      <span>of {species("species", "Species")}</span>{" "}
      {rule.kind === "together" && <span>and {species("other_species", "Other species")} </span>}
      <span>on at least {blank("min_frames", "Least frames", 1, MOST_FRAMES)} frames</span>{" "}
      <span>at most {blank("timespan", "Timespan in frames", 1, MOST_FRAMES)} frames apart,</span>{" "}
      <span>
        with a certainty from {blank("min_certainty", "Lowest certainty", 0, 1, 0.01)} to{" "}
        {blank("max_certainty", "Highest certainty", 0, 1, 0.01)},
      </span>{" "}
      <span>
        in{" "}
        <ChoiceField
          label="Tracks to search"
          value={source}
          options={[
            ["best", `the best ground truth (${counted(sources.best, "video")})`],
            ["detector", `detected tracks (${counted(sources.detector, "video")})`],
          ]}
          onChange={(source) => void finder.ask({ source })}
        />
        .
      </span>
    </p>
  );
}

export function SamplingSentence({ finder, period }: { finder: SampleFinder } & RuleProps) {
  const { number, order, since, until } = finder.query.sampling;
  const set = (change: Partial<Sampling>) =>
    void finder.ask({ sampling: { ...finder.query.sampling, ...change } });
  return (
    <div>
      <p class="sentence">
        <span>
          Show{" "}
          <NumberBlank
            label="Number of samples"
            value={number}
            min={1}
            max={MOST_SAMPLES}
            onChange={(number) => set({ number })}
          />{" "}
          <ChoiceField label="Order" value={order} options={ORDERS} onChange={(order) => set({ order })} />{" "}
          {order === "random" && (
            <button type="button" class="small" onClick={() => set({ seed: newSeed() })}>
              Shuffle
            </button>
          )}
        </span>{" "}
        <span>
          from <DayField label="First day" value={since} onChange={(since) => set({ since })} /> to{" "}
          <DayField label="Last day" value={until} onChange={(until) => set({ until })} />.
        </span>
      </p>
      <p class="muted">
        Leave the days empty to search all videos.
        <br />
        {period.first && `They were recorded from ${period.first} to ${period.last}.`}
      </p>
    </div>
  );
}

export function MatchCount({ finder }: { finder: SampleFinder }) {
  const { count, error, waitingFor } = finder;
  if (error)
    return (
      <p class="notice error row" role="alert">
        <span class="grow">{error}</span>
        <button type="button" class="small" onClick={() => void finder.ask({})}>
          Try again
        </button>
      </p>
    );
  return (
    <p class={`rule-count notice ${waitingFor === "count" ? "rule-stale" : ""}`} role="status">
      {count ? (
        <>
          <b>{counted(count.count, "excerpt")}</b> in {count.videos} of {counted(count.searched, "video")}
          {count.undated > 0 && `. The period leaves out ${counted(count.undated, "video")} with no date.`}
        </>
      ) : (
        "Counting…"
      )}
    </p>
  );
}
