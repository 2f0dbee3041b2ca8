import { useState } from "preact/hooks";
import {
  anchorOf,
  appearsIn,
  EditError,
  findFish,
  MAX_LABEL,
  type MarkedEvent,
  putEvent,
} from "../../../model";
import { clamp } from "../../../player/video";
import { Dialog } from "../../../ui/dialog";
import { Field } from "../../../ui/field";
import type { Editor } from "../editor";

const LABEL_BUTTONS = 8;

interface EventDialogProps {
  editor: Editor;
  event: MarkedEvent;
  chosen: string[];
}

export function EventDialog({ editor, event, chosen }: EventDialogProps) {
  const { store, player, marker } = editor;
  const [label, setLabel] = useState(event.label);
  const [{ start, stop }, setRange] = useState({ start: event.start, stop: event.stop });
  const [ticked, setTicked] = useState(chosen);
  const [keepLost, setKeepLost] = useState(true);
  const [problem, setProblem] = useState("");
  const inView = store.tracksWithin(start, stop).filter((track) => appearsIn(track, start, stop));
  const lost = event.fish.filter((anchor) => !findFish(store, anchor).length);
  const { labels } = marker;
  const inside = (frame: number) => clamp(frame, player.bounds.start, player.last);
  const choose = (first: number, last: number) => setRange({ start: inside(first), stop: inside(last) + 1 });
  const toggle = (key: string) =>
    setTicked(ticked.includes(key) ? ticked.filter((other) => other !== key) : [...ticked, key]);
  const save = (submission: Event) => {
    submission.preventDefault();
    const anchors = inView.filter(({ key }) => ticked.includes(key)).map((one) => anchorOf(one, start, stop));
    // "feeding" and "Feeding" would be two behaviours in an export. Changing only the case is meant, though.
    const same = (other: string) => other.toLowerCase() === label.trim().toLowerCase();
    const spelt = same(event.label) ? label : (labels.find(same) ?? label);
    try {
      putEvent(store, { ...event, start, stop, label: spelt, fish: [...anchors, ...(keepLost ? lost : [])] });
      marker.close();
    } catch (error) {
      if (!(error instanceof EditError)) throw error;
      setProblem(error.message);
    }
  };
  return (
    <Dialog title={event.label ? "Change the event" : "Mark an event"} onClose={() => marker.close()}>
      <form class="editor-form editor-event-form" onSubmit={save}>
        <label>
          Label
          <input
            list="event-labels"
            placeholder="Such as feeding"
            autocomplete="off"
            required
            maxLength={MAX_LABEL}
            value={label}
            onInput={({ currentTarget }) => setLabel(currentTarget.value)}
          />
        </label>
        <datalist id="event-labels">
          {labels.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
        {labels.length > 0 && (
          <div class="row">
            {labels.slice(0, LABEL_BUTTONS).map((each) => (
              <button key={each} type="button" aria-pressed={each === label} onClick={() => setLabel(each)}>
                {each}
              </button>
            ))}
          </div>
        )}
        <div class="row">
          Frames
          <Field
            label="Starts on"
            value={start}
            onEnter={(first) => choose(first, Math.max(first, stop - 1))}
          />
          to
          <Field label="Ends on" value={stop - 1} onEnter={(last) => choose(Math.min(start, last), last)} />
        </div>
        <p class="muted">
          {inView.length
            ? "Tick the fish that take part, if any."
            : "No fish are marked on these frames. An event needs none."}
        </p>
        <div class="editor-checks">
          {inView.map(({ key, taxon }) => (
            <label key={key}>
              <input type="checkbox" checked={ticked.includes(key)} onChange={() => toggle(key)} />
              <span class="editor-swatch" style={{ background: editor.colourOf(key) }} />
              {editor.nameOf(key)} {taxon !== null && <i>{editor.species.nameOf(taxon)}</i>}
            </label>
          ))}
          {lost.length > 0 && (
            <label>
              <input type="checkbox" checked={keepLost} onChange={() => setKeepLost(!keepLost)} />
              {lost.length} fish that no track follows any more
            </label>
          )}
        </div>
        {problem && <p role="alert">{problem}</p>}
        <div class="row">
          <button type="submit" class="primary">
            Save event
          </button>
          <button type="button" onClick={() => marker.close()}>
            Cancel
          </button>
        </div>
      </form>
    </Dialog>
  );
}
