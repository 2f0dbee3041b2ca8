import type { Command } from "../../../ui/commands";
import type { Editor } from "../editor";

export interface PanelProps {
  editor: Editor;
  commands: Command[];
}
