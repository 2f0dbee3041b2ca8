import { useState } from "preact/hooks";
import { offeredValues, valueText } from "../attributes/attributes";
import { MAX_COUNT } from "../model";
import { Dialog } from "../ui/dialog";
import type { RulingSubject } from "./correction";
import { type AttributeRow, correctionsOf, formFor } from "./details";
import type { RulingScreen } from "./screen";
import { framesOf } from "./words";

function ValueInput({
  row,
  list,
  onText,
}: {
  row: AttributeRow;
  list: string;
  onText: (text: string) => void;
}) {
  const { attribute, given, text } = row;
  const name = attribute?.name ?? row.key;
  const offered = attribute ? offeredValues(attribute) : [];
  const texts = new Set([...offered, ...given].map((value) => valueText(value, attribute)));
  const options = [...texts].map((each) => (
    <option key={each} value={each}>
      {each}
    </option>
  ));
  if (offered.length)
    return (
      <select aria-label={name} value={text} onChange={({ currentTarget }) => onText(currentTarget.value)}>
        <option value="">No value</option>
        {options}
      </select>
    );
  return (
    <>
      <input
        {...(attribute?.kind === "number" && { type: "number", step: "any" })}
        aria-label={name}
        placeholder="No value"
        list={list}
        defaultValue={text}
        onInput={({ currentTarget }) => onText(currentTarget.value)}
      />
      <datalist id={list}>{options}</datalist>
    </>
  );
}

/** Correct the count, occlusion and attributes of the fish in hand. */
export function DetailsDialog({ bench, subject }: { bench: RulingScreen; subject: RulingSubject }) {
  const { start, stop } = subject.place;
  const shown = bench.player.frame;
  const frame = start <= shown && shown < stop && subject.markAt(shown) ? shown : subject.place.frame;
  const [before] = useState(() =>
    formFor(subject.markAt(frame) ?? {}, subject.peoplesMarksAt(frame), bench.props.attributes),
  );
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
            <span class="wrap">{row.attribute?.name ?? row.key}</span>
            <ValueInput row={row} list={`given-${index}`} onText={(text) => setRow(index, { text })} />
          </div>
        ))}
        {stop - start > 1 && (
          <label>
            <span>Applies to</span>
            <select onChange={({ currentTarget }) => setWholeStretch(currentTarget.selectedIndex === 0)}>
              <option>All of {framesOf(subject.place, bench.player.video)}</option>
              <option>Frame {frame} only</option>
            </select>
          </label>
        )}
        <p class="row">
          <span class="grow" />
          <button type="submit" class="primary">
            Save
          </button>
        </p>
      </form>
    </Dialog>
  );
}
