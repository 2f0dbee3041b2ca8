import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { DIGITS } from "../../../species/species";
import { Dialog } from "../../../ui/dialog";
import type { Editor } from "../editor";

const MOST_RESULTS = 50;

export function SpeciesDialog({ editor, onClose }: { editor: Editor; onClose: () => void }) {
  const { species, selected } = editor;
  const [query, setQuery] = useState("");
  const [index, setIndex] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => void list.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index]);
  const found = species.search(query).slice(0, MOST_RESULTS);
  const { quick } = species;
  const choose = (taxon: number | null) => {
    editor.name(taxon);
    onClose();
  };
  const onKey = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const taxon = found[index];
    if (!taxon || (!by && event.key !== "Enter")) return;
    event.preventDefault();
    if (by) setIndex((index + by + found.length) % found.length);
    else choose(taxon.id);
  };
  return (
    <Dialog
      title={`Species of ${selected === null ? (editor.review.current ? "this proposal" : "new fish") : editor.nameOf(selected).toLowerCase()}`}
      onClose={onClose}
    >
      <input
        class="editor-search"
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
      <ul class="editor-results" ref={list}>
        {found.map((taxon, i) => (
          <li key={taxon.id}>
            <button type="button" class="tool" aria-pressed={i === index} onClick={() => choose(taxon.id)}>
              <i>{taxon.name}</i>
              <span class="muted">{taxon.commonName}</span>
            </button>
            <select
              aria-label={`Key for ${taxon.name}`}
              title="Put this species on a number key"
              value={quick.indexOf(taxon)}
              onChange={({ currentTarget }) => {
                species.assign(taxon.id, Number(currentTarget.value));
                editor.changed.emit();
              }}
            >
              <option value={-1} disabled>
                No key
              </option>
              {quick.map(({ id }, slot) => (
                <option key={id} value={slot}>
                  Key {DIGITS[slot]}
                </option>
              ))}
            </select>
          </li>
        ))}
        {!found.length && (
          <li class="editor-empty">No species matches. Leave the fish unnamed, or ask an admin to add it.</li>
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
