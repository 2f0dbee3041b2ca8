import { useMemo, useState } from "preact/hooks";
import { leaveFor } from "../../api/client";
import { frameTotal, intersect, isDoubtful, presence, setCovered, subtract, union } from "../../model";
import { frameNoun } from "../../player";
import { SpeciesSearch } from "../../species/search";
import { DIGITS, type Taxon } from "../../species/species";
import { KeysDialog } from "../../ui/commands";
import { Dialog } from "../../ui/dialog";
import { counted } from "../../ui/words";
import { ScopeField } from "./coverage-panel";
import type { Editor, PanelProps } from "./editor";
import { EventDialog } from "./events/dialog";
import { doneWord } from "./labelling";
import type { PendingMerge } from "./state";
import { backLabel, FOOTAGE_NAMES, percentOf } from "./words";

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

function Figure({ value, name }: { value: number | string; name: string }) {
  return (
    <div>
      <b>{value.toLocaleString("en")}</b> {name}
    </div>
  );
}

export function SubmitDialog({ editor, onClose }: { editor: Editor; onClose: () => void }) {
  const { store, session } = editor;
  const { task, ceded } = editor.props;
  const { bounds, linked, video } = editor.player;
  const { start, stop } = bounds;
  const [noun, footage, done] = [frameNoun(video), FOOTAGE_NAMES[video.kind], doneWord(editor)];
  const [progress, setProgress] = useState<"asking" | "sending" | "done">("asking");
  const [problem, setProblem] = useState("");
  const tracks = store.tracks();
  const present = useMemo(() => tracks.flatMap(presence), [tracks]);
  const unnamed = tracks.filter(({ taxon }) => taxon === null).length;
  const doubtful = useMemo(
    () => tracks.flatMap(({ keyframes }) => keyframes.filter(isDoubtful)).length,
    [tracks],
  );
  const undecided = editor.review.open.length;
  const jumped = subtract(subtract(union(present, []), store.coverage), ceded);
  const unseen = subtract([[start, stop]], union(store.coverage, ceded));
  const leftOut = frameTotal(intersect(union(present, []), ceded));
  const busy = progress === "sending" || session.loading || editor.tracker.isRefitting;

  const submit = async (onward: boolean) => {
    setProgress("sending");
    try {
      await session.submit();
      if (task && onward) leaveFor(task.nextUrl);
      else setProgress("done");
    } catch (error) {
      setProblem(
        error instanceof TypeError
          ? "The server cannot be reached, so nothing was submitted."
          : (error as Error).message,
      );
      setProgress("asking");
    }
  };
  const showUnseen = () => {
    editor.player.goTo(unseen[0]?.[0] ?? start);
    onClose();
  };
  const markJumped = () =>
    store.transact("Mark as looked at", () => {
      for (const [start, stop] of jumped) setCovered(store, start, stop, true);
    });

  if (progress === "done")
    return (
      <Dialog title="Submitted" onClose={onClose}>
        <p>
          Your work now counts towards this {footage}'s best ground truth. You can still edit it and submit
          again.
        </p>
        <div class="row end">
          <button type="button" onClick={onClose}>
            Stay here
          </button>
          <a class="button primary" href={editor.props.backUrl}>
            {backLabel(editor.props)}
          </a>
        </div>
      </Dialog>
    );
  return (
    <Dialog title="Submit your work" onClose={onClose}>
      <div class="editor-figures">
        <Figure value={tracks.length} name="fish" />
        <Figure value={new Set(tracks.flatMap(({ taxon }) => taxon ?? [])).size} name="species" />
        {linked ? (
          <Figure value={frameTotal(present)} name="objects" />
        ) : (
          <Figure value={frameTotal(subtract(store.coverage, union(present, [])))} name="empty pictures" />
        )}
        <Figure value={percentOf(store.coverage, stop - start)} name={done} />
      </div>
      <div class="editor-form">
        <ScopeField editor={editor} />
        {unnamed > 0 && (
          <p>{counted(unnamed, "fish has", "fish have")} no species. Unnamed fish still count.</p>
        )}
        {undecided > 0 && (
          <p>
            {counted(undecided, "proposal is", "proposals are")} undecided, and will be left out. J goes to
            them.
          </p>
        )}
        {doubtful > 0 && (
          <p>
            {counted(doubtful, "propagated frame is", "propagated frames are")} doubtful. Shift+R goes to
            them.
          </p>
        )}
        {leftOut > 0 && (
          <p>
            Your marks on {counted(leftOut, noun)} will be left out:{" "}
            {task ? "they are outside this task." : `you did those ${noun}s as a task. Change them there.`}
          </p>
        )}
        {unseen[0] && (
          <>
            <p class={task ? "notice warning" : undefined}>
              You have not {done} {counted(frameTotal(unseen), noun)}. Having no mark there will not count as
              seeing no fish{task && ", and they will be handed out again"}.
            </p>
            <div class="row">
              <button type="button" onClick={() => setCovered(store, start, stop, true)}>
                {linked ? `I looked at the whole ${task ? "stretch" : footage}` : "They have no fish"}
              </button>
              <button type="button" onClick={showUnseen}>
                Go to them
              </button>
              {jumped.length > 0 && (
                <button type="button" onClick={markJumped}>
                  Add the {counted(frameTotal(jumped), noun)} with my fish
                </button>
              )}
            </div>
          </>
        )}
        {problem && (
          <p class="notice error" role="alert">
            {problem}
          </p>
        )}
      </div>
      <div class="row end">
        <button type="button" onClick={onClose}>
          Keep working
        </button>
        <button
          type="button"
          class={task ? undefined : "primary"}
          disabled={busy}
          onClick={() => submit(false)}
        >
          Submit
        </button>
        {task && (
          <button type="button" class="primary" disabled={busy} onClick={() => submit(true)}>
            Submit, next task
          </button>
        )}
      </div>
    </Dialog>
  );
}

const GESTURES = [
  ["Scroll", "Zoom the picture or timeline"],
  ["Right drag", "Pan with any tool"],
  ["Alt+click", "Delete a vertex"],
  ["Right click", "Remove a part of an outline"],
  ["Shift+drag", "Choose frames on the timeline"],
] as const;

export function Dialogs({ editor, commands }: PanelProps) {
  const onClose = () => editor.set({ dialog: null });
  if (editor.pendingMerge) return <MergeDialog editor={editor} merge={editor.pendingMerge} />;
  if (editor.marker.draft) return <EventDialog editor={editor} {...editor.marker.draft} />;
  if (editor.dialog === "keys")
    return <KeysDialog commands={commands} gestures={GESTURES} onClose={onClose} />;
  if (editor.dialog === "species") return <SpeciesDialog editor={editor} onClose={onClose} />;
  if (editor.dialog === "submit") return <SubmitDialog editor={editor} onClose={onClose} />;
  return null;
}
