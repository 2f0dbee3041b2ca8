import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { reasonOf } from "../../api/client";
import { ExcerptHeader } from "../../excerpts/controls";
import { momentOf } from "../../excerpts/excerpt";
import { useJudging, type VerdictChoices } from "../../excerpts/judging";
import { ExcerptTile, SETTLE_MS } from "../../excerpts/tile";
import { ExcerptView } from "../../excerpts/view";
import { useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { counted } from "../../ui/words";
import { type RuleProps, SampleFinder } from "./finder";
import type { Sample, Verdict } from "./picks";
import { PresetBar } from "./presets";
import { firstQuery, MORE_SAMPLES, MOST_SAMPLES, type Query, type Rule } from "./query";
import { SavePanel } from "./save-panel";
import { MatchCount, RuleSentence, SamplingSentence } from "./sentence";

function advice({ shown, count }: SampleFinder, { sources }: RuleProps): [string, string] {
  if (!sources[shown.source])
    return shown.source === "best"
      ? ["No best ground truth yet", "Annotate a video or import annotations, or search the detected tracks."]
      : ["No detected tracks yet", "Pre-annotate some videos, or search the best ground truth."];
  if (!count?.searched)
    return ["No tracked video in this period", "Widen the period, or leave its days empty."];
  return ["Nothing matches this rule", widening(shown)];
}

function widening({ source, rule }: SampleFinder["shown"]): string {
  if (source === "detector" && rule.species)
    return "Only a trained detector names species. Try any species, fewer frames or a wider certainty.";
  if (source === "best" && !rule.species)
    return "With any species, every fish on the frame counts. In a busy scene, choose one species.";
  return "Try fewer frames, a longer timespan, a wider certainty or another species.";
}

export function NoSamples({ finder, ...props }: { finder: SampleFinder } & RuleProps) {
  if (finder.waitingFor) return <p class="sorting-over muted">Searching…</p>;
  if (finder.error) return null;
  const [heading, next] = advice(finder, props);
  return (
    <div class="sorting-over empty stack">
      <h2>{heading}</h2>
      <p>{next}</p>
    </div>
  );
}

/** A dataset may hold thousands of samples, so a saved one's trajectories are fetched when it is in view. */
export function SampleTile({ sample, view }: { sample: Sample; view: ExcerptView }) {
  const blank = useRef<HTMLElement>(null);
  const [, setFetched] = useState<Sample>();
  const [error, setError] = useState("");
  const { excerpt } = sample;
  useEffect(() => {
    if (typeof excerpt !== "function" || !blank.current) return;
    const load = async () => {
      try {
        sample.excerpt = await excerpt();
        setFetched(sample);
      } catch (failure) {
        setError(reasonOf(failure));
      }
    };
    let timer: ReturnType<typeof setTimeout> | undefined;
    const observer = new IntersectionObserver((seen) => {
      clearTimeout(timer);
      if (seen.at(-1)?.isIntersecting) timer = setTimeout(load, SETTLE_MS);
    });
    observer.observe(blank.current);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [sample, excerpt]);
  if (typeof excerpt !== "function") return <ExcerptTile excerpt={excerpt} view={view} />;
  return (
    <figure class="excerpt" ref={blank}>
      <p class="muted">{error || "Loading…"}</p>
    </figure>
  );
}

const CHOICES: VerdictChoices<Verdict> = {
  group: "Samples",
  yes: { verdict: "accepted", verb: "Accept", done: "Accepted", keys: ["A", "C"] },
  no: { verdict: "discarded", verb: "Discard", done: "Discarded", keys: ["X"] },
};
const GESTURES = [
  ["Click", "Accept a sample, or take that back"],
  ["Right-click", "Discard a sample, or take that back"],
  ["Drag", "Judge a run of samples"],
] as const;

function startingQuery({ dataset, sources, presets, preset }: RuleProps): Query {
  if (dataset) return { rule: dataset.rule, source: dataset.source, sampling: dataset.sampling };
  const query = firstQuery(sources.detector && !sources.best ? "detector" : "best");
  const named = presets.rules.find(({ name }) => name === preset);
  return named ? { ...query, rule: named.rule as Rule } : query;
}

function RuleScreen(props: RuleProps) {
  const finder = useMemo(() => new SampleFinder(props.project, startingQuery(props), props.dataset), []);
  const view = useMemo(() => new ExcerptView(), []);
  useUpdates(finder, view);
  useEffect(() => void finder.ask({}), []);
  const { samples, marks, setAside, judgedUnder, shown, count } = finder;
  const tiles = useMemo(
    () =>
      samples.map((sample, id) => ({
        id,
        content: <SampleTile key={sample.key} sample={sample} view={view} />,
        moment: momentOf(sample),
      })),
    [samples],
  );
  const { commands, brushes, grid } = useJudging(CHOICES, tiles, marks, view);
  useKeys(commands);

  const passed = marks.where(undefined).filter((place) => place < marks.seen);
  const { sampling } = finder.query;
  const more = Math.min(sampling.number + MORE_SAMPLES, MOST_SAMPLES);
  const back = props.dataset
    ? { url: props.dataset.url, label: "Back to the dataset" }
    : { url: props.homeUrl, label: "Back to Behaviour" };
  const title = props.dataset?.label ?? "Find a behaviour";
  return (
    <div class="sorting excerpts rule">
      <ExcerptHeader title={title} back={back} view={view} commands={commands} gestures={GESTURES} />
      <aside class="sorting-side rule-side" aria-label="Rule">
        <PresetBar finder={finder} {...props} />
        <RuleSentence finder={finder} {...props} />
        <MatchCount finder={finder} />
        <SamplingSentence finder={finder} {...props} />
        <SavePanel finder={finder} {...props} />
      </aside>
      <div class="sorting-main">
        {setAside > 0 && (
          <p class="notice warning row">
            <span class="grow">
              This rule leaves out {counted(setAside, "sample")} that you judged under another.
            </span>
            <button type="button" class="small" onClick={() => void finder.ask(judgedUnder)}>
              Put that rule back
            </button>
          </p>
        )}
        {tiles.length ? (
          <>
            <div class="sorting-bar row">
              {brushes}
              <span class="muted grow">A right-click always discards.</span>
              <button
                type="button"
                class="small"
                title="Only those that you have scrolled to"
                disabled={!passed.length}
                onClick={() => marks.set(passed, "discarded")}
              >
                Discard the rest{passed.length > 0 && ` (${passed.length} seen)`}
              </button>
              {shown.sampling.number < Math.min(count?.count ?? 0, MOST_SAMPLES) && (
                <button
                  type="button"
                  class="small"
                  onClick={() => void finder.ask({ sampling: { ...sampling, number: more } })}
                >
                  More samples
                </button>
              )}
            </div>
            {grid}
          </>
        ) : (
          <NoSamples finder={finder} {...props} />
        )}
      </div>
    </div>
  );
}

mount("rule", RuleScreen);
