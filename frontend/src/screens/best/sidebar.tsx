import type { BestMark } from "../../compare/data";
import { detailsText, withCount } from "../../compare/details";
import { BEST_COLOUR, LineSample, UNNAMED } from "../../compare/people";
import { covers } from "../../model";
import { frameNoun } from "../../player";
import { ChoiceButton, EditPanel, RulingRow } from "../../rulings/parts";
import { type Command, commandById } from "../../ui/commands";
import { percent } from "../../ui/words";
import type { Comparison, PersonLayer } from "./comparison";
import { wayOfWorking, whyNoVote } from "./words";

/** Rule on the selected fish, disputed or not, and see what has been ruled on this frame. */
export function RulingPanel({ comparison, commands }: { comparison: Comparison; commands: Command[] }) {
  const { correction, subject, rulings, player } = comparison;
  if (correction) return <EditPanel bench={comparison} commands={commands} />;
  const here = rulings.all.filter(({ start, stop }) => start <= player.frame && player.frame < stop);
  const choice = (id: string, label?: string) => (
    <ChoiceButton command={commandById(commands, id)}>{label}</ChoiceButton>
  );
  return (
    <>
      {subject && (
        <section aria-label="Rule">
          <h2>Rule on this fish</h2>
          {choice("accept", "Right as it is")}
          {choice("reject", "Not a fish")}
          {choice("edit")}
          {choice("species", "Another species…")}
          {choice("details", "Count and attributes…")}
        </section>
      )}
      {comparison.canRule && <section aria-label="Missed fish">{choice("add")}</section>}
      {here.length > 0 && (
        <section aria-label="Rulings">
          <h2>Rulings on this {frameNoun(player.video)}</h2>
          {here.map((entry) => (
            <RulingRow key={entry.id} bench={comparison} entry={entry} />
          ))}
        </section>
      )}
    </>
  );
}

export function Sidebar({ comparison, commands }: { comparison: Comparison; commands: Command[] }) {
  const { selectedMark } = comparison;
  return (
    <aside class="best-sidebar">
      {!comparison.correction && <Shown comparison={comparison} />}
      {selectedMark && !comparison.correction && <Selected comparison={comparison} mark={selectedMark} />}
      <RulingPanel comparison={comparison} commands={commands} />
      <OnThisFrame comparison={comparison} />
    </aside>
  );
}

function Shown({ comparison }: { comparison: Comparison }) {
  return (
    <section aria-label="Show">
      <h2>Show</h2>
      <label class="best-row">
        <input
          type="checkbox"
          checked={comparison.bestShown}
          onChange={() =>
            comparison.update(() => Object.assign(comparison, { bestShown: !comparison.bestShown }))
          }
        />
        <LineSample colour={BEST_COLOUR} />
        <span class="grow">Best ground truth</span>
        <kbd>B</kbd>
      </label>
      {comparison.layers.map((layer, index) => (
        <label key={layer.id} class="best-row" title={layer.name}>
          <input type="checkbox" checked={layer.shown} onChange={() => comparison.toggle(layer)} />
          <LineSample colour={layer.colour} dash={layer.dash} />
          <span class="grow wrap">
            {layer.label} <small>{wayOfWorking(layer, comparison.species)}</small>
          </span>
          {index < 9 && <kbd>{index + 1}</kbd>}
        </label>
      ))}
    </section>
  );
}

function Selected({ comparison, mark }: { comparison: Comparison; mark: BestMark }) {
  const { selectedFish, props } = comparison;
  const share = selectedFish?.taxonShare ?? 1;
  const voted = detailsText(mark, props.attributes);
  const said = (layer: PersonLayer) => {
    const source = mark.sources.find(({ ground_truth }) => ground_truth === layer.id);
    if (!source) {
      const reason = whyNoVote(layer, mark.frame, props.taxa.find(({ name }) => name === mark.taxon)?.id);
      return reason ? `– ${reason}` : "✗ Did not mark it";
    }
    const name = props.taxa.find(({ id }) => id === source.taxon)?.name;
    const details = comparison
      .sourcesOf(mark, layer)
      .map((each) => detailsText(each, props.attributes))
      .find(Boolean);
    const { number } =
      selectedFish?.sources.find((each) => each.ground_truth === layer.id && each.track === source.track) ??
      {};
    return (
      <>
        ✓ {name ? <i>{name}</i> : "Marked it, with no name"}
        {details && `, ${details}`}
        {number && number !== selectedFish?.number ? ` (their fish ${number})` : ""}
      </>
    );
  };
  return (
    <section aria-label="Selected fish">
      <h2>Fish {selectedFish?.number}</h2>
      <p class="best-name wrap">{mark.taxon ? <i>{mark.taxon}</i> : UNNAMED}</p>
      {voted && <p class="wrap">{voted}</p>}
      {covers(selectedFish?.detailsDiffer ?? [], mark.frame) && (
        <p class="best-doubt">People’s counts or attributes differ.</p>
      )}
      {mark.ruled && <p>✓ An expert has ruled on it.</p>}
      {share < 1 && !mark.ruled && <p class="best-doubt">Names differ: {percent(share)} chose this one.</p>}
      <p>
        {mark.support ? `Marked by ${mark.support} of ${mark.looked} who looked` : "Nobody else marked it"}
      </p>
      <label class="best-confidence">
        Confidence <progress value={mark.confidence} /> {percent(mark.confidence)}
      </label>
      <ul>
        {comparison.layers.map((layer) => (
          <li key={layer.id} class="best-row">
            <LineSample colour={layer.colour} dash={layer.dash} />
            <span class="grow wrap">
              {layer.label} <small>{said(layer)}</small>
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function OnThisFrame({ comparison }: { comparison: Comparison }) {
  const { here, selected, props, player } = comparison;
  const noun = frameNoun(player.video);
  const unmarked = covers(props.watched, player.frame)
    ? `This ${noun} was watched, but its fish were not marked.`
    : `Nobody has looked at this ${noun}.`;
  const nothing = covers(props.coverage, player.frame) ? "No fish." : unmarked;
  return (
    <section aria-label={`On this ${noun}`}>
      <h2>On this {noun}</h2>
      {!here?.length && <p class="muted">{here ? nothing : "Loading…"}</p>}
      {here?.map(({ track, taxon, support, looked, ruled, count }) => (
        <button
          key={track}
          type="button"
          class="tool best-fish"
          aria-pressed={track === selected}
          onClick={() => comparison.select(track === selected ? null : track)}
        >
          <span class="muted">{comparison.numberOf(track)}</span>
          <span class="grow truncate">{taxon ? <i>{taxon}</i> : UNNAMED}</span>
          {withCount("", { count })}
          {ruled && <span class="badge good">Ruled</span>}
          <span class={support < looked && !ruled ? "best-doubt" : ""}>
            {support > 0 && `${support}/${looked}`}
          </span>
        </button>
      ))}
      {!!here?.length && !comparison.selectedMark && <p class="muted">Select a fish to see who marked it.</p>}
    </section>
  );
}
