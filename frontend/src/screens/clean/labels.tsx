import type { RefObject } from "preact";
import { useState } from "preact/hooks";
import { type Choice, ChoiceList } from "../../grid/choices";
import { IGNORED, type Look, Tag } from "../../grid/grid";
import { DIGITS, SpeciesList } from "../../species/species";
import { Icon } from "../../ui/icons";
import type { Brush, Cleaning, CleaningTurn } from "./cleaning";

export const LOOKS: Record<Brush, Look> = {
  different: { tone: "red", icon: "close", word: "Different" },
  bad: { tone: "black", icon: "trash", word: "Bad image" },
  ignore: { ...IGNORED, word: "Ignore from here on" },
};

interface Props {
  cleaning: Cleaning;
  turn: CleaningTurn;
  field: RefObject<HTMLInputElement>;
}

function choicesFor(cleaning: Cleaning, turn: CleaningTurn, query: string): Choice[] {
  const { labels, proposed } = turn.screen;
  const found = new SpeciesList(labels.map((label) => ({ ...label, commonName: "" }))).search(query);
  const choices = found.map(
    ({ id, name, pictures }, i): Choice => ({
      name,
      pictures,
      proposed: id === proposed,
      shortcut: query ? undefined : id === proposed ? "Enter" : DIGITS[i],
      choose: () => cleaning.link(id),
    }),
  );
  if (!query || found.some(({ name }) => name.toLowerCase() === query.toLowerCase())) return choices;
  return [...choices, { name: `New label “${query}”`, pictures: [], choose: () => cleaning.link(query) }];
}

/** The representative, and the labels to link it to. */
export function Labels({ cleaning, turn, field }: Props) {
  const [query, setQuery] = useState("");
  const { representative, labels } = turn.screen;
  const { kept, badRepresentative } = turn;
  return (
    <aside class="sorting-side" aria-label="Labels">
      <div class="row">
        <h2 class="grow">Representative</h2>
        {representative.moment && (
          <a
            class="tool"
            href={representative.moment}
            target="_blank"
            rel="noopener"
            title="See it in its video"
          >
            <Icon name="play" />
          </a>
        )}
        <button
          type="button"
          class="small"
          title="The representative is a bad image (Shift+X)"
          aria-pressed={badRepresentative}
          onClick={() => turn.toggleRepresentative()}
        >
          Bad image
        </button>
      </div>
      <div
        class="tile clean-representative"
        data-id={representative.id}
        data-tone={badRepresentative ? "black" : undefined}
      >
        <img
          src={representative.url}
          alt="The representative"
          onLoad={() => turn.marks.arrive(representative.id)}
        />
        {badRepresentative && <Tag look={LOOKS.bad} />}
      </div>
      {kept ? (
        <>
          <h2>{kept === 1 ? "Choose a label for this fish" : `Choose a label for these ${kept} fish`}</h2>
          <ChoiceList
            label="Search or name a label"
            field={field}
            query={query}
            onQuery={setQuery}
            choices={choicesFor(cleaning, turn, query.trim())}
          />
          {!labels.length && <p class="muted">No labels yet. Make the first: it needs no name.</p>}
          <button
            type="button"
            class={labels.length ? "" : "primary"}
            onClick={() => cleaning.link(query.trim())}
          >
            <kbd>N</kbd> {labels.length ? "None of these: new label" : "New label"}
          </button>
        </>
      ) : turn.waiting ? (
        <p class="muted">Waiting for the pictures…</p>
      ) : (
        <button type="button" class="primary" onClick={() => cleaning.link("")}>
          <kbd>Enter</kbd> Save the marks
        </button>
      )}
    </aside>
  );
}
