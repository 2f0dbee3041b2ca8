import { byMachine, isDoubtful, keyframeAt, Origin, setCount, stateAt, type Track } from "../../../model";
import { CommandButton } from "../../../ui/command-button";
import { commandById } from "../../../ui/commands";
import { Field } from "../../../ui/field";
import { Icon } from "../../../ui/icons";
import type { PanelProps } from "./panel";

function standing(track: Track, frame: number): string {
  const keyframe = keyframeAt(track, frame);
  if (!stateAt(track, frame)) return "not in view";
  if (!keyframe) return "interpolated";
  if (!byMachine(keyframe)) return "keyframe";
  if (isDoubtful(keyframe)) return "doubtful";
  return keyframe.origin === Origin.accepted ? "accepted" : "propagated";
}

/** The selected fish on this frame. It keeps its height when empty, so that the lists below never move. */
export function SelectedFish({ editor, commands }: PanelProps) {
  const { track, frame, store, editable } = editor;
  const button = (id: string, caption?: string) => (
    <CommandButton command={commandById(commands, id)}>{caption}</CommandButton>
  );
  const state = track && stateAt(track, frame);
  const proposed = editor.review.current !== null;
  const taxon = track ? track.taxon : (editor.review.current?.track.taxon ?? editor.nextTaxon);
  return (
    <section class="editor-selected" aria-label="Selected fish">
      <div class="row">
        {track && <span class="editor-swatch" style={{ background: editor.colourOf(track.key) }} />}
        <h2>{track ? editor.nameOf(track.key) : proposed ? "Proposal" : "No fish selected"}</h2>
        {track && <span class="muted">{standing(track, frame)}</span>}
        <span class="grow" />
        {button("previous-keyframe")}
        {button("next-keyframe")}
      </div>
      <div class="row">
        <button
          type="button"
          class="editor-species"
          title="Search all species (Ctrl+K)"
          disabled={!editable && !track}
          onClick={() => editable && editor.set({ dialog: "species" })}
        >
          <Icon name="tag" />
          <span>
            {!track && (proposed ? "Accept as: " : "New fish: ")}
            {taxon === null ? "Unnamed" : <i>{editor.species.nameOf(taxon)}</i>}
          </span>
        </button>
        <span class="editor-count" title="How many fish this mark stands for, until the next keyframe">
          ×
          <Field
            label="Count"
            value={state?.count ?? 1}
            disabled={!state || !editable}
            onFocus={() => editor.player.pause()}
            onEnter={(count) =>
              track &&
              count !== state?.count &&
              editor.attempt(() => setCount(store, track.key, frame, count))
            }
          />
        </span>
      </div>
      {editable && (
        <div class="editor-actions">
          {button("follow", "Follow")}
          {button("keyframe", "Keyframe")}
          {button("outside", "Outside")}
          {button("occluded", "Occluded")}
        </div>
      )}
    </section>
  );
}
