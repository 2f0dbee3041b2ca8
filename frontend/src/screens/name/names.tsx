import type { RefObject } from "preact";
import { useState } from "preact/hooks";
import { type Choice, ChoiceList } from "../../grid/choices";
import { DIGITS } from "../../species/species";
import { BAD, type Naming, type NamingTurn, type Taxon, wordsFor } from "./naming";

const MOST_CHOICES = 40;

interface Props {
  naming: Naming;
  turn: NamingTurn;
  field: RefObject<HTMLInputElement>;
}

/** The cluster's name with its reference pictures, and the names to choose from. */
export function NameList({ naming, turn, field }: Props) {
  const [query, setQuery] = useState("");
  const { names, either, selected, sheet, marks, missing } = turn;
  const { below } = marks;
  const typed = query.trim();
  const offer = (name: string) => {
    turn.offer(name);
    setQuery("");
    field.current?.focus();
  };
  const onQuery = (text: string) => {
    const first = either ? undefined : text.match(/^(.+) or $/i)?.[1]?.trim();
    if (first) offer(naming.search(first)[0]?.name ?? first);
    else setQuery(text);
  };
  const choice = ({ name, common_name, rank, picture }: Taxon, i: number): Choice => ({
    name,
    note: [common_name, rank !== "species" && rank, sheet.suggestions.includes(name) && "suggested"]
      .filter(Boolean)
      .join(" · "),
    pictures: picture ? [picture] : [],
    shortcut: typed ? undefined : DIGITS[i],
    choose: () => turn.name(name),
    beside: !either && (
      <button type="button" class="tool" title={`${name} or another`} onClick={() => offer(name)}>
        or…
      </button>
    ),
  });
  const choices = naming.search(typed).slice(0, MOST_CHOICES).map(choice);
  if (typed && !naming.taxon(typed))
    choices.push({
      name: typed,
      note: "Add it to the species list",
      pictures: [],
      choose: () => turn.name(typed),
    });
  const subject = selected.length ? `the ${selected.length} selected` : "the cluster";
  return (
    <aside class="sorting-side" aria-label="Names">
      <div class="name-given">
        <h2>{names ? <i>{wordsFor(names)}</i> : "Not named yet"}</h2>
        <div>
          {!names && <p class="muted">The name shows here, with its reference picture if it has one.</p>}
          {names?.map((name) => {
            const picture = naming.taxon(name)?.picture;
            return picture && <img key={name} src={picture} alt={`Reference for ${name}`} />;
          })}
        </div>
      </div>
      <div class="row">
        <h2 class="grow" aria-live="polite">
          {either ? `${either} or…` : `${names && !selected.length ? "Rename" : "Name"} ${subject}`}
        </h2>
        <button type="button" class="small" onClick={() => (either ? turn.offer(null) : turn.give(BAD))}>
          {either ? "Cancel" : "Bad images"}
        </button>
      </div>
      <ChoiceList
        label="Species, genus or family"
        field={field}
        query={query}
        onQuery={onQuery}
        choices={choices}
      />
      {turn.complete && missing > 0 && (
        <p class="notice warning" role="alert">
          {missing === 1 ? "A picture has" : `${missing} pictures have`} not loaded. Wait, or skip this sheet.
        </p>
      )}
      <button
        type="button"
        class="primary"
        disabled={!turn.complete || (missing > 0 && !below)}
        onClick={() => naming.submit()}
      >
        <kbd>Enter</kbd> {turn.complete && below ? `See the other ${below}` : "Save and go on"}
      </button>
    </aside>
  );
}
