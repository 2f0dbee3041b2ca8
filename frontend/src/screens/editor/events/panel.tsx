import { deleteEvent, type MarkedEvent } from "../../../model";
import { CommandButton, commandById } from "../../../ui/commands";
import { Icon } from "../../../ui/icons";
import { VirtualList } from "../../../ui/virtual-list";
import type { PanelProps } from "../editor";
import { frameSpan } from "../words";
import { EVENT_KEY } from "./marker";

const ROW_HEIGHT = 40;
const MOST_ROWS = 4;

export function EventsPanel({ editor, commands }: PanelProps) {
  const { marker, store, frame, editable } = editor;
  const events = marker.all;
  const isNow = ({ start, stop }: MarkedEvent) => start <= frame && frame < stop;
  const fishOf = (event: MarkedEvent) => {
    const numbers = marker.fishOf(event).map(({ key }) => store.numberOf(key));
    if (numbers.length) return `Fish ${numbers.sort((a, b) => a - b).join(", ")}`;
    return event.fish.length ? `${event.fish.length} fish, untracked` : "No fish";
  };
  const action = (label: string, icon: "redraw" | "trash", run: () => void) => (
    <CommandButton command={{ id: icon, label, icon, group: "Edit", run }} />
  );
  const row = (event: MarkedEvent) => (
    <div key={event.key} class="editor-event">
      <button type="button" class="tool" title={event.label} onClick={() => editor.player.goTo(event.start)}>
        <span>
          <b>{event.label}</b>
          <span class="muted">
            {frameSpan(event.start, event.stop - 1)} · {fishOf(event)}
          </span>
        </span>
        {isNow(event) && <Icon name="eye" />}
      </button>
      {marker.isDetected(event) ? (
        <span class="badge">detected</span>
      ) : (
        editable && (
          <>
            {action(`Change ${event.label}`, "redraw", () => marker.open(event))}
            {action(`Delete ${event.label}`, "trash", () => deleteEvent(store, event))}
          </>
        )
      )}
    </div>
  );
  const starting = editor.range ? "Mark the chosen frames" : "Start an event here";
  return (
    <>
      {events.length ? (
        <div class="editor-events" style={{ height: `${Math.min(events.length, MOST_ROWS) * ROW_HEIGHT}px` }}>
          <VirtualList items={events} rowHeight={ROW_HEIGHT} reveal={events.findIndex(isNow)} row={row} />
        </div>
      ) : (
        <p class="editor-empty">
          {editable
            ? `No events yet. Press ${EVENT_KEY} where a behaviour starts, and again where it ends.`
            : "No events are marked here."}
        </p>
      )}
      {editable && (
        <div class="editor-quick">
          <CommandButton command={commandById(commands, "event")}>
            {marker.from === null ? starting : "End the event here"}
            <kbd>{EVENT_KEY}</kbd>
          </CommandButton>
        </div>
      )}
    </>
  );
}
