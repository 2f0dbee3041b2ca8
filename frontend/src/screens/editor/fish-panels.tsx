/** The sidebar's panels about fish: the selected one, the species keys and the list. */

import { useMemo, useState } from "preact/hooks";
import {
  byMachine,
  firstFrame,
  isDoubtful,
  keyframeAt,
  lastFrame,
  Origin,
  setCount,
  stateAt,
  type Track,
} from "../../model";
import { frameNoun } from "../../player";
import { DIGITS } from "../../species/species";
import { CommandButton, commandById } from "../../ui/commands";
import { Field } from "../../ui/field";
import { Icon } from "../../ui/icons";
import { VirtualList } from "../../ui/virtual-list";
import { countsHere, useSpeciesMet } from "./counting";
import type { PanelProps } from "./editor";
import { frameSpan } from "./words";

function describeFrameState(track: Track, frame: number): string {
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
  const { linked } = editor.player;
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
        {track && linked && <span class="muted">{describeFrameState(track, frame)}</span>}
        <span class="grow" />
        {linked && button("previous-keyframe")}
        {linked && button("next-keyframe")}
        {!linked && button("occluded", "Occluded")}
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
        <span
          class="editor-count"
          title={`How many fish this mark stands for${linked ? ", until the next keyframe" : ""}`}
        >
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
      {editable && linked && (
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

export function QuickSpecies({ editor, commands }: PanelProps) {
  const { species, track } = editor;
  const current = track ? track.taxon : editor.nextTaxon;
  const [met, here] = [useSpeciesMet(editor), countsHere(editor)];
  const unnames = !editor.review.current && !editor.tools.isCounting;
  const row = (id: number, digit?: string) => (
    <button
      key={id}
      type="button"
      class="tool"
      title={species.all.find((taxon) => taxon.id === id)?.commonName}
      aria-pressed={id === current}
      onClick={() => editor.name(id === current && unnames ? null : id)}
    >
      <kbd aria-hidden={!digit}>{digit ?? 0}</kbd>
      <i>{species.nameOf(id)}</i>
      {editor.tools.isCounting && here.has(id) && <b title="On this frame">{here.get(id)}</b>}
    </button>
  );
  if (!species.all.length)
    return (
      <p class="editor-empty">
        This project lists no species yet. An admin or expert can add them on its Species page.
      </p>
    );
  return (
    <div class="editor-quick">
      {species.quick.map((taxon, i) => taxon && row(taxon.id, DIGITS[i]))}
      {met.map((id) => row(id))}
      <CommandButton command={commandById(commands, "species")}>
        Search all {species.all.length} <kbd>Ctrl+K</kbd>
      </CommandButton>
    </div>
  );
}

const ROW_HEIGHT = 26;

export function FishList({ editor }: PanelProps) {
  const { store, frame, track: selected } = editor;
  const [filter, setFilter] = useState<"All" | "In view" | "Unnamed">(
    editor.player.linked ? "All" : "In view",
  );
  const { describing } = editor;
  const all = describing.tracks;
  const kept = useMemo(
    () => (filter === "Unnamed" ? all.filter(({ taxon }) => taxon === null) : all),
    [all, filter],
  );
  const tracks =
    filter === "In view"
      ? store.objectsAt(frame).flatMap((object) => (describing.passes(object) ? object.track : []))
      : kept;
  const row = (track: Track) => (
    <button
      key={track.key}
      type="button"
      class="tool editor-fish"
      aria-pressed={track === selected}
      onClick={() => editor.reveal(track)}
    >
      <span class="editor-swatch" style={{ background: editor.colourOf(track.key) }} />
      <b>{store.numberOf(track.key)}</b>
      <span class="editor-fish-name">
        {track.taxon === null ? "Unnamed" : <i>{editor.species.nameOf(track.taxon)}</i>}
      </span>
      {track.conflictOf ? <Icon name="warning" /> : stateAt(track, frame) && <Icon name="eye" />}
      <span class="muted">{frameSpan(firstFrame(track), lastFrame(track))}</span>
    </button>
  );
  const empty = {
    All: editor.editable
      ? "No fish yet. Press S and click the first one you see, or N to draw it."
      : "No fish are marked here.",
    "In view": `No fish on this ${frameNoun(editor.player.video)}. Choose All to see the others.`,
    Unnamed: "Every fish has a species.",
  };
  return (
    <>
      <div class="editor-filters">
        {(["All", "In view", "Unnamed"] as const).map((name) => (
          <button
            key={name}
            type="button"
            class="tool"
            aria-pressed={filter === name}
            onClick={() => setFilter(name)}
          >
            {name}
          </button>
        ))}
      </div>
      {tracks.length ? (
        <VirtualList
          items={tracks}
          rowHeight={ROW_HEIGHT}
          reveal={selected ? tracks.indexOf(selected) : -1}
          row={row}
        />
      ) : (
        <p class="editor-empty">
          {describing.filter && !all.length
            ? `No fish has ${describing.filter.label}.`
            : empty[all.length ? filter : "All"]}
        </p>
      )}
    </>
  );
}
