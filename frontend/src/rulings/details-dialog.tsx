import { useState } from "preact/hooks";
import { valueText } from "../compare/details";
import { MAX_COUNT } from "../model";
import { Dialog } from "../ui/dialog";
import type { RulingSubject } from "./correction";
import { type AttributeRow, correctionsOf, formFor } from "./details";
import type { RulingScreen } from "./screen";
import { framesOf } from "./words";

const NEW_ROW: AttributeRow = { name: "", ofFish: true, text: "", given: [] };

/** Correct the count, occlusion and attributes of the fish in hand. */
export function DetailsDialog({ bench, subject }: { bench: RulingScreen; subject: RulingSubject }) {
  const { start, stop } = subject.place;
  const shown = bench.player.frame;
  const frame = start <= shown && shown < stop && subject.markAt(shown) ? shown : subject.place.frame;
  const [before] = useState(() => formFor(subject.markAt(frame) ?? {}, subject.peoplesMarksAt(frame)));
  const [form, setForm] = useState(before);
  const [wholeStretch, setWholeStretch] = useState(true);
  const corrections = correctionsOf(form, subject.asked);
  const setRow = (index: number, change: Partial<AttributeRow>) =>
    setForm({
      ...form,
      rows: form.rows.map((row, i) => (i === index ? { ...row, ...change, touched: true } : row)),
    });
  const onClose = () => bench.set({ dialog: null });
  const save = (event: Event) => {
    event.preventDefault();
    onClose();
    if (!Object.keys(corrections).length) return;
    bench.rule({
      verdict: "correct",
      ...corrections,
      ...(!wholeStretch && { start: frame, stop: frame + 1 }),
    });
  };
  return (
    <Dialog title="Count and attributes" onClose={onClose}>
      <form class="ruling-details" onSubmit={save}>
        <label>
          <span>Fish in this mark</span>
          <input
            type="number"
            required
            min={1}
            max={MAX_COUNT}
            defaultValue={before.count}
            onFocus={({ currentTarget }) => currentTarget.select()}
            onInput={({ currentTarget }) =>
              setForm({
                ...form,
                count: currentTarget.valueAsNumber,
                touched: { ...form.touched, count: true },
              })
            }
          />
        </label>
        <label>
          <span>Partly hidden</span>
          <input
            type="checkbox"
            checked={form.occluded}
            onChange={({ currentTarget }) =>
              setForm({
                ...form,
                occluded: currentTarget.checked,
                touched: { ...form.touched, occlusion: true },
              })
            }
          />
        </label>
        {form.rows.map((row, index) => (
          <div key={index}>
            {index < before.rows.length ? (
              <span class="wrap">{row.name}</span>
            ) : (
              <input
                aria-label="Name of the new attribute"
                placeholder="Name"
                required={!!row.text}
                value={row.name}
                onInput={({ currentTarget }) => setRow(index, { name: currentTarget.value })}
              />
            )}
            <input
              aria-label={row.name || "Value of the new attribute"}
              placeholder="No value"
              list={`given-${index}`}
              value={row.text}
              onInput={({ currentTarget }) => setRow(index, { text: currentTarget.value })}
            />
            <datalist id={`given-${index}`}>
              {[...new Set(row.given.map(valueText))].map((text) => (
                <option key={text} value={text} />
              ))}
            </datalist>
          </div>
        ))}
        {stop - start > 1 && (
          <label>
            <span>Applies to</span>
            <select onChange={({ currentTarget }) => setWholeStretch(currentTarget.selectedIndex === 0)}>
              <option>All of {framesOf(subject.place)}</option>
              <option>Frame {frame} only</option>
            </select>
          </label>
        )}
        <p class="row">
          <button type="button" onClick={() => setForm({ ...form, rows: [...form.rows, NEW_ROW] })}>
            Add an attribute
          </button>
          <span class="grow" />
          <button type="submit" class="primary">
            Save
          </button>
        </p>
      </form>
    </Dialog>
  );
}
