import { KeysDialog } from "../../../ui/keys-dialog";
import { EventDialog } from "../events/dialog";
import type { PanelProps } from "../panels/panel";
import { MergeDialog } from "./merge";
import { SpeciesDialog } from "./species";
import { SubmitDialog } from "./submit";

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
