import type { ComponentChild } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Dialog } from "../ui/dialog";
import type { SpeciesList, Taxon } from "./species";

const MOST_RESULTS = 50;

interface Props {
  title: string;
  species: SpeciesList;
  /** Null leaves the fish unnamed. */
  onChoose: (taxon: number | null) => void;
  /** For those who may add a species that is not in the list. */
  onAdd?: (name: string) => void;
  onClose: () => void;
  /** A control at the end of each row. */
  beside?: (taxon: Taxon) => ComponentChild;
}

/** Type a few letters, and choose a species with the arrows and Enter. */
export function SpeciesSearch({ title, species, onChoose, onAdd, onClose, beside }: Props) {
  const [query, setQuery] = useState("");
  const [index, setIndex] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => void list.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index]);
  const found = species.search(query).slice(0, MOST_RESULTS);
  const choose = (taxon: number | null) => {
    onClose();
    onChoose(taxon);
  };
  const typed = query.trim();
  const isNew = onAdd && typed && !species.all.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
  const add = () => {
    onClose();
    onAdd?.(typed);
  };
  const rows = found.length + (isNew ? 1 : 0);
  const onKey = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const taxon = found[index];
    if (!rows || (!by && event.key !== "Enter")) return;
    event.preventDefault();
    if (by) setIndex((index + by + rows) % rows);
    else if (taxon) choose(taxon.id);
    else add();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <input
        aria-label="Search species"
        placeholder="Scientific or common name"
        autocomplete="off"
        value={query}
        onInput={({ currentTarget }) => {
          setQuery(currentTarget.value);
          setIndex(0);
        }}
        onKeyDown={onKey}
      />
      <ul class="species-results" ref={list}>
        {found.map((taxon, i) => (
          <li key={taxon.id}>
            <button type="button" class="tool" aria-pressed={i === index} onClick={() => choose(taxon.id)}>
              <i>{taxon.name}</i>
              <span class="muted">{taxon.commonName}</span>
            </button>
            {beside?.(taxon)}
          </li>
        ))}
        {isNew && (
          <li>
            <button type="button" class="tool" aria-pressed={index === found.length} onClick={add}>
              <i>{typed}</i>
              <span class="muted">Add it to the species list</span>
            </button>
          </li>
        )}
        {!rows && (
          <li class="muted">
            {onAdd
              ? "The species list is empty. Type a name to add the first."
              : "No species matches. Leave the fish unnamed, or ask an admin to add it."}
          </li>
        )}
      </ul>
      <div class="row end">
        <button type="button" onClick={() => choose(null)}>
          Leave unnamed
        </button>
      </div>
    </Dialog>
  );
}
