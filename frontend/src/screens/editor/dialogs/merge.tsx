import { useState } from "preact/hooks";
import { frameTotal } from "../../../model";
import { Dialog } from "../../../ui/dialog";
import { counted } from "../../../ui/words";
import type { Editor } from "../editor";
import type { PendingMerge } from "../state";

interface ChoiceProps<T> {
  question: string;
  options: readonly T[];
  nameOf: (option: T) => string;
  chosen: T | undefined;
  choose: (option: T) => void;
}

function Choice<T>({ question, options, nameOf, chosen, choose }: ChoiceProps<T>) {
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
          <Choice
            question="They are named as different species. Which is it?"
            options={species}
            nameOf={(id) => editor.species.nameOf(id)}
            chosen={taxon}
            choose={setTaxon}
          />
        )}
        {overlap && (
          <Choice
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
