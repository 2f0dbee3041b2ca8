import { type Scope, setCovered, setScope } from "../../model";
import { clamp, frameNoun } from "../../player/video";
import { Field } from "../../ui/field";
import { capitalised } from "../../ui/words";
import type { Editor, PanelProps } from "./editor";
import { doneWord } from "./labelling";
import { MARKING_NAMES, SCOPE_NAMES } from "./words";

export function CoveragePanel({ editor }: PanelProps) {
  const { store, player } = editor;
  if (!editor.editable)
    return <p class="editor-empty">Looked for: {SCOPE_NAMES[store.scope.kind].toLowerCase()}.</p>;
  const { start, stop } =
    editor.range ?? (player.linked ? player.bounds : { start: player.frame, stop: player.frame + 1 });
  const noun = frameNoun(player.video);
  const inside = (frame: number) => clamp(frame, player.bounds.start, player.last);
  const choose = (first: number, last: number) =>
    editor.set({ range: { start: inside(first), stop: inside(last) + 1 } });
  const mark = (covered: boolean) => () => {
    setCovered(store, start, stop, covered);
    editor.set({ range: null });
  };
  return (
    <div class="editor-form">
      <p class="muted">
        {player.linked
          ? "Frames you play or step through count as looked at. If you mark only MaxN frames, the others are not taken to be empty."
          : "A picture is labelled once you mark a fish on it, or say that it has none. The others are not taken to be empty."}{" "}
        Shift+drag on the timeline chooses a stretch.
      </p>
      <div class="row">
        {capitalised(noun)}s
        <Field
          label={`First ${noun}`}
          value={start}
          onEnter={(first) => choose(first, Math.max(first, stop - 1))}
        />
        to
        <Field
          label={`Last ${noun}`}
          value={stop - 1}
          onEnter={(last) => choose(Math.min(start, last), last)}
        />
      </div>
      <div class="row">
        <button type="button" onClick={mark(true)}>
          Mark {doneWord(editor)}
        </button>
        <button type="button" onClick={mark(false)}>
          Unmark
        </button>
      </div>
      <ScopeField editor={editor} />
    </div>
  );
}

export function ScopeField({ editor }: { editor: Editor }) {
  const { store, species } = editor;
  const { kind, taxa, marking } = store.scope;
  const toggle = (id: number) =>
    setScope(store, {
      ...store.scope,
      taxa: taxa.includes(id) ? taxa.filter((listed) => listed !== id) : [...taxa, id],
    });
  const chooseKind = (chosen: Scope["kind"]) => {
    const named = new Set(store.tracks().flatMap(({ taxon }) => taxon ?? []));
    setScope(store, { marking, kind: chosen, taxa: chosen === "listed" ? [...named] : [] });
  };
  return (
    <>
      <label class="editor-scope">
        I looked for
        <select
          value={kind}
          onChange={({ currentTarget }) => chooseKind(currentTarget.value as Scope["kind"])}
        >
          {Object.entries(SCOPE_NAMES).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      </label>
      {kind === "listed" && (
        <div class="editor-checks">
          {species.all.map(({ id, name }) => (
            <label key={id}>
              <input type="checkbox" checked={taxa.includes(id)} onChange={() => toggle(id)} />
              <i>{name}</i>
            </label>
          ))}
        </div>
      )}
      {editor.player.linked && (
        <label class="editor-scope">
          I marked them
          <select
            value={marking}
            onChange={({ currentTarget }) =>
              setScope(store, { ...store.scope, marking: currentTarget.value as Scope["marking"] })
            }
          >
            {Object.entries(MARKING_NAMES)
              .filter(([value]) => value !== "pictures" || value === marking)
              .map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
          </select>
        </label>
      )}
    </>
  );
}
