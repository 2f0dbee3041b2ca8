import { useState } from "preact/hooks";
import { frameTotal } from "../../model";
import { SpeciesSearch } from "../../species/search";
import { DIGITS, type Taxon } from "../../species/species";
import { KeysDialog } from "../../ui/commands";
import { Dialog } from "../../ui/dialog";
import { counted } from "../../ui/words";
import type { Editor } from "./editor";
import { EventDialog } from "./events/dialog";
import type { RecordingProps } from "./recording/recording";
import type { PendingMerge } from "./state";
import { SubmitDialog } from "./submit-dialog";

interface RadioQuestionProps<T> {
  question: string;
  options: readonly T[];
  nameOf: (option: T) => string;
  chosen: T | undefined;
  choose: (option: T) => void;
}

function RadioQuestion<T>({ question, options, nameOf, chosen, choose }: RadioQuestionProps<T>) {
  return (
    <fieldset>
      <legend>{question}</legend>
      {options.map((option) => (
        <label key={option}>
          <input type="radio" name={question} checked={option === chosen} onChange={() => choose(option)} />
          {nameOf(option)}
        </label>
      ))}
    </fieldset>
  );
}

export function MergeDialog({ editor, merge }: { editor: Editor; merge: PendingMerge }) {
  const { key, otherKey, species, overlap } = merge;
  const [taxon, setTaxon] = useState(species?.[0]);
  const [prefer, setPrefer] = useState(key);
  const close = () => editor.set({ pendingMerge: null });
  const title = `Merge ${editor.nameOf(key).toLowerCase()} and ${editor.nameOf(otherKey).toLowerCase()}?`;
  return (
    <Dialog title={title} onClose={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          editor.merge(key, otherKey, { taxon, prefer });
        }}
      >
        {species && (
          <RadioQuestion
            question="They are named as different species. Which is it?"
            options={species}
            nameOf={(id) => editor.species.nameOf(id)}
            chosen={taxon}
            choose={setTaxon}
          />
        )}
        {overlap && (
          <RadioQuestion
            question={`Both are in view on ${counted(frameTotal(overlap), "frame")}, from frame ${overlap[0]?.[0]}. Whose shapes are kept there?`}
            options={[key, otherKey]}
            nameOf={(option) => editor.nameOf(option)}
            chosen={prefer}
            choose={setPrefer}
          />
        )}
        <div class="row end">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button type="submit" class="primary">
            Merge
          </button>
        </div>
      </form>
    </Dialog>
  );
}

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
      {species.quick.map((_, slot) => (
        <option key={DIGITS[slot]} value={slot}>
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

const GESTURES = [
  ["Scroll", "Zoom the picture or timeline"],
  ["Right drag", "Pan with any tool"],
  ["Alt+click", "Delete a vertex"],
  ["Right click", "Remove a dot, or a part of an outline"],
  ["Shift+click", "Put a dot on top of another"],
  ["Shift+drag", "Choose frames on the timeline"],
] as const;

export function Dialogs({ editor, commands, recording }: RecordingProps) {
  const onClose = () => editor.set({ dialog: null });
  if (editor.pendingMerge) return <MergeDialog editor={editor} merge={editor.pendingMerge} />;
  if (editor.marker.draft) return <EventDialog editor={editor} {...editor.marker.draft} />;
  if (editor.dialog === "keys")
    return <KeysDialog commands={commands} gestures={GESTURES} onClose={onClose} />;
  if (editor.dialog === "species") return <SpeciesDialog editor={editor} onClose={onClose} />;
  if (editor.dialog === "submit") return <SubmitDialog recording={recording} onClose={onClose} />;
  return null;
}
