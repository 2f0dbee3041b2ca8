import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { MAX_COUNT } from "../model";
import { clamp } from "../player/video";
import { SpeciesSearch } from "../species/search";
import { type Command, CommandButton, commandById, KeysDialog } from "../ui/commands";
import { Field } from "../ui/field";
import { Icon } from "../ui/icons";
import { counted } from "../ui/words";
import { DetailsDialog } from "./details-dialog";
import type { RulingEntry } from "./rulings";
import type { RulingScreen } from "./screen";
import { framesOf, verdictOf } from "./words";

/** A wide button that shows its key. */
export function ChoiceButton({ command, children }: { command: Command; children?: ComponentChildren }) {
  return (
    <div class="ruling-choice">
      <CommandButton command={command}>
        <span class="grow truncate">{children ?? command.label}</span>
        {command.keys?.[0] && <kbd>{command.keys[0]}</kbd>}
      </CommandButton>
    </div>
  );
}

export function EditPanel({ bench, commands }: { bench: RulingScreen; commands: Command[] }) {
  const { correction, addition } = bench;
  const frames = correction?.keyframes.map(({ frame }) => frame) ?? [];
  const [start = 0, last = start] = [frames[0], frames.at(-1)];
  const stretch = frames.length > 0 && framesOf({ start, stop: last + 1 }, bench.player.video);
  const choice = (id: string, label?: string) => (
    <ChoiceButton command={commandById(commands, id)}>{label}</ChoiceButton>
  );
  const stepping = (
    <>
      step with <kbd>D</kbd> and <kbd>F</kbd> and drag again: frames in between follow.
    </>
  );
  if (!addition)
    return (
      <section aria-label="Edit">
        <h2>Edit the shape</h2>
        <p class="muted">
          Drag the white shape, a side or a vertex. {bench.player.linked && <>Then {stepping}</>}
        </p>
        <p>{stretch ? `This changes ${stretch}.` : "Nothing changed yet."}</p>
        {["save-edit", "pin", "undo-drag", "cancel-edit"].map((id) => choice(id))}
      </section>
    );
  return (
    <section aria-label="Add a fish">
      <h2>Add a missed fish</h2>
      <p class="muted">Drag a box round it. {bench.player.linked && <>To follow it, {stepping}</>}</p>
      <p class="row">
        <span class="grow">{stretch ? `On ${stretch}.` : "No box yet."}</span>×
        <Field
          label="Fish in this box"
          value={addition.count}
          onEnter={(count) => {
            addition.count = clamp(count, 1, MAX_COUNT);
            bench.changed.emit();
          }}
        />
      </p>
      {choice("save-edit", "Name it and save…")}
      {choice("undo-drag")}
      {choice("cancel-edit", "Cancel")}
    </section>
  );
}

export function RulingRow({ bench, entry }: { bench: RulingScreen; entry: RulingEntry }) {
  const verdict = verdictOf(entry, bench.species);
  return (
    <div class="ruling-row">
      <button type="button" class="tool grow" onClick={() => bench.show(entry)}>
        <span class="truncate" title={verdict}>
          {verdict}
        </span>
        <small class="truncate">
          {entry.expert} · {framesOf(entry, bench.player.video)}
          {typeof entry.id === "string" && " · not saved yet"}
        </small>
      </button>
      <button
        type="button"
        class="tool"
        title="Take this ruling back"
        aria-label={`Take back: ${verdict}, ${framesOf(entry, bench.player.video)}`}
        onClick={() => bench.takeBack(entry)}
      >
        <Icon name="undo" />
      </button>
    </div>
  );
}

/** What has not reached the server, and why. Leaving the page with any of it asks first. */
export function SaveNotices({ bench: { rulings, species, correction, player } }: { bench: RulingScreen }) {
  const { refused } = rulings;
  const unsafe = rulings.waiting.length > 0 || !!correction?.keyframes.length;
  useEffect(() => {
    if (!unsafe) return;
    const ask = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, [unsafe]);
  return (
    <div class="ruling-notices" role="alert">
      {rulings.problem && (
        <p class="notice error">
          {counted(rulings.waiting.length, "change")} not saved yet, and kept in this browser.{" "}
          {rulings.problem} Trying again…
        </p>
      )}
      {refused.length > 0 && (
        <div class="notice error">
          {refused.map((each) => {
            const entry = "entry" in each ? each.entry : each.takeBack;
            return (
              <p key={each.key}>
                Not {"entry" in each ? "saved" : "taken back"}: {verdictOf(entry, species)},{" "}
                {framesOf(entry, player.video)}. {each.refusal}
              </p>
            );
          })}
          <div class="row end">
            <button
              type="button"
              class="small"
              onClick={() => rulings.discard(...refused.map(({ key }) => key))}
            >
              Discard
            </button>
            <button type="button" class="small primary" onClick={() => rulings.retry()}>
              Send again
            </button>
          </div>
        </div>
      )}
    </div>
  );
}

export function SaveState({ bench: { rulings } }: { bench: RulingScreen }) {
  const failing = rulings.problem || rulings.refused.length > 0;
  const saved = rulings.rebuilding ? "Saved, merging…" : "Saved";
  return (
    <span class={failing ? "ruling-state badge bad" : "ruling-state muted"} role="status">
      {failing ? "Not saved" : rulings.waiting.length ? "Saving…" : rulings.touched && saved}
    </span>
  );
}

interface DialogsProps {
  bench: RulingScreen;
  commands: Command[];
  gestures: readonly (readonly [string, string])[];
}

export function RulingDialogs({ bench, commands, gestures }: DialogsProps) {
  const onClose = () => bench.set({ dialog: null });
  if (bench.dialog === "keys")
    return <KeysDialog commands={commands} gestures={gestures} onClose={onClose} />;
  if (bench.dialog === "details" && bench.subject)
    return <DetailsDialog bench={bench} subject={bench.subject} />;
  if (bench.dialog !== "species") return null;
  return (
    <SpeciesSearch
      title="Species of this fish"
      species={bench.species}
      onChoose={(taxon) => bench.name(taxon)}
      onClose={onClose}
    />
  );
}
