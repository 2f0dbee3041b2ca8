import { isDot } from "../../geometry";
import {
  byMachine,
  deleteTrack,
  EditError,
  firstFrame,
  keyframeAt,
  nearestOwnKeyframe,
  nextKeyframe,
  previousKeyframe,
  removeKeyframe,
  setKeyframe,
  setOccluded,
  setOutside,
  splitTrack,
  stateAt,
  type Track,
} from "../../model";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import type { Editor } from "./editor";

interface FishCommand extends Pick<Command, "id" | "label" | "keys" | "icon" | "repeats"> {
  /** It changes nothing, and so works in a read-only ground truth. */
  looksOnly?: boolean;
  active?: (track: Track, frame: number) => unknown;
  run: (track: Track, frame: number) => void;
}

const isOutside = (track: Track, frame: number) =>
  !stateAt(track, frame) && Boolean(previousKeyframe(track, frame + 1)?.outside);

function hasOwnKeyframe(track: Track, frame: number): boolean {
  const keyframe = keyframeAt(track, frame);
  return keyframe !== null && !byMachine(keyframe);
}

/** The commands that act on the selected fish, on the frame shown. */
export function fishCommands(editor: Editor): Command[] {
  const { store, player, tools } = editor;
  const table: FishCommand[] = [
    {
      id: "follow",
      label: "Follow: redraw this fish on other frames",
      keys: ["G", "Shift+N"],
      icon: "redraw",
      active: () => editor.mode === "follow",
      run: (track, frame) => {
        if (editor.mode === "follow") return tools.use("select");
        const wouldShrink = tools.lastDrawing === "dot" && !track.keyframes.every(isDot);
        tools.use(wouldShrink ? "box" : tools.lastDrawing, "follow");
        if (keyframeAt(track, frame) && !nextKeyframe(track, frame)) player.step(editor.stride.value);
      },
    },
    {
      id: "keyframe",
      label: "Add or remove a keyframe",
      keys: ["K"],
      icon: "keyframe",
      active: hasOwnKeyframe,
      run: (track, frame) => {
        if (!hasOwnKeyframe(track, frame)) return setKeyframe(store, track.key, frame);
        if (track.keyframes.every((keyframe) => keyframe.outside || keyframe.frame === frame))
          throw new EditError("This is the fish's only sighting. Press Del to delete the fish.");
        removeKeyframe(store, track.key, frame);
      },
    },
    {
      id: "outside",
      label: "Outside: out of view from this frame",
      keys: ["O"],
      icon: "outside",
      active: isOutside,
      run: (track, frame) => {
        if (frame < firstFrame(track)) throw new EditError("The fish has not appeared yet on this frame.");
        setOutside(store, track.key, frame, !isOutside(track, frame));
        if (editor.mode === "follow") tools.use("select");
      },
    },
    {
      id: "occluded",
      label: `Occluded: partly hidden${player.linked ? " from this frame" : ""}`,
      keys: ["Q"],
      icon: "occluded",
      active: (track, frame) => stateAt(track, frame)?.occluded,
      run: (track, frame) => setOccluded(store, track.key, frame, !stateAt(track, frame)?.occluded),
    },
    {
      id: "previous-keyframe",
      label: "Previous keyframe",
      keys: ["E"],
      icon: "previousKey",
      looksOnly: true,
      repeats: true,
      run: (track) => player.goTo(nearestOwnKeyframe(track, player.target, -1)?.frame ?? player.target),
    },
    {
      id: "next-keyframe",
      label: "Next keyframe",
      keys: ["R"],
      icon: "nextKey",
      looksOnly: true,
      repeats: true,
      run: (track) => player.goTo(nearestOwnKeyframe(track, player.target, 1)?.frame ?? player.target),
    },
    {
      id: "merge",
      label: "Merge with another fish",
      keys: ["M"],
      icon: "merge",
      active: () => editor.mode === "merge",
      run: () => tools.use("select", editor.mode === "merge" ? "edit" : "merge"),
    },
    {
      id: "split",
      label: "Split: another fish from this frame",
      keys: ["Alt+M"],
      icon: "split",
      run: (track, frame) => {
        const key = splitTrack(store, track.key, frame);
        tools.use("select");
        editor.select(key);
        editor.say(`From frame ${frame} this is ${editor.nameOf(key).toLowerCase()}.`);
      },
    },
    {
      id: "delete",
      label: "Delete the fish",
      keys: ["Del", "Backspace"],
      icon: "trash",
      run: ({ key }) => {
        deleteTrack(store, key);
        editor.say(`${editor.nameOf(key)} is deleted. Ctrl+Z brings it back.`);
      },
    },
  ];
  return table.map(({ looksOnly, active, run, ...command }) => ({
    ...command,
    group: "Selected fish",
    enabled: () => editor.track !== null && (looksOnly || editor.editable),
    active: active && (() => Boolean(editor.track && active(editor.track, editor.frame))),
    run: ({ key }) => {
      // One Backspace too many, while taking back vertices, must not cost the fish.
      if (key === "Backspace" && tools.drawing?.back) return;
      player.pause();
      editor.tracker.stop();
      tools.current.cancel();
      editor.attempt(() => editor.track && run(editor.track, editor.frame));
    },
  }));
}

export function speciesCommands(editor: Editor): Command[] {
  const shared = { group: "Species", enabled: () => editor.editable };
  return [
    {
      ...shared,
      id: "quick-species",
      label: "Set the species on that key",
      keys: DIGITS,
      run: ({ key }) => {
        const taxon = editor.species.quick[DIGITS.indexOf(key)];
        if (taxon) editor.name(taxon.id);
      },
    },
    {
      ...shared,
      id: "species",
      label: "Search all species",
      keys: ["Ctrl+K"],
      icon: "search",
      run: () => editor.set({ dialog: "species" }),
    },
  ];
}
