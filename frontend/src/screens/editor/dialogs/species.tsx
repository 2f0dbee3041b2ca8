import { SpeciesSearch } from "../../../species/search";
import { DIGITS, type Taxon } from "../../../species/species";
import type { Editor } from "../editor";

export function SpeciesDialog({ editor, onClose }: { editor: Editor; onClose: () => void }) {
  const { species, selected } = editor;
  const unselected = editor.review.current ? "this proposal" : "new fish";
  const keyPicker = (taxon: Taxon) => (
    <select
      aria-label={`Key for ${taxon.name}`}
      title="Put this species on a number key"
      value={species.quick.indexOf(taxon)}
      onChange={({ currentTarget }) => {
        species.assign(taxon.id, Number(currentTarget.value));
        editor.changed.emit();
      }}
    >
      <option value={-1} disabled>
        No key
      </option>
      {species.quick.map(({ id }, slot) => (
        <option key={id} value={slot}>
          Key {DIGITS[slot]}
        </option>
      ))}
    </select>
  );
  return (
    <SpeciesSearch
      title={`Species of ${selected === null ? unselected : editor.nameOf(selected).toLowerCase()}`}
      species={species}
      onChoose={(taxon) => editor.name(taxon)}
      onClose={onClose}
      beside={keyPicker}
    />
  );
}
