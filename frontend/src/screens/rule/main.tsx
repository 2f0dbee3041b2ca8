import { useEffect, useMemo } from "preact/hooks";
import { ExcerptHeader } from "../../excerpts/controls";
import { momentOf } from "../../excerpts/excerpt";
import { type Choices, useJudging } from "../../excerpts/judging";
import { ExcerptView } from "../../excerpts/view";
import { useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { counted } from "../../ui/words";
import { Empty } from "./empty";
import { Finder } from "./finder";
import type { Verdict } from "./picks";
import { PresetBar } from "./presets";
import type { Props } from "./props";
import { firstQuery, MORE_SAMPLES, MOST_SAMPLES, type Query, type Rule } from "./query";
import { Saving } from "./saving";
import { Count, RuleSentence, SamplingSentence } from "./sentence";
import { SampleTile } from "./tile";

const CHOICES: Choices<Verdict> = {
  group: "Samples",
  yes: { verdict: "accepted", verb: "Accept", done: "Accepted", keys: ["A", "C"] },
  no: { verdict: "discarded", verb: "Discard", done: "Discarded", keys: ["X"] },
};
const GESTURES = [
  ["Click", "Accept a sample, or take that back"],
  ["Right-click", "Discard a sample, or take that back"],
  ["Drag", "Judge a run of samples"],
] as const;

function startingQuery({ dataset, sources, presets, preset }: Props): Query {
  if (dataset) return { rule: dataset.rule, source: dataset.source, sampling: dataset.sampling };
  const query = firstQuery(sources.detector && !sources.best ? "detector" : "best");
  const named = presets.rules.find(({ name }) => name === preset);
  return named ? { ...query, rule: named.rule as Rule } : query;
}

function RuleScreen(props: Props) {
  const finder = useMemo(() => new Finder(props.project, startingQuery(props), props.dataset), []);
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
        <Count finder={finder} />
        <SamplingSentence finder={finder} {...props} />
        <Saving finder={finder} {...props} />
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
          <Empty finder={finder} {...props} />
        )}
      </div>
    </div>
  );
}

mount("rule", RuleScreen);
