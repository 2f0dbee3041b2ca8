import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Painter } from "../../canvas/painter";
import { Stage, Timeline, Transport, ViewControls } from "../../player";
import { CommandButton } from "../../ui/command-button";
import { commandById, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { editorCommands, TOOLBAR } from "./commands";
import { Dialogs } from "./dialogs";
import type { Editor } from "./editor";
import { Hint, Welcome } from "./guidance";
import { Header } from "./header";
import { useLanes } from "./lanes";
import { LAYERS } from "./layers";
import { Notices } from "./notices";
import { Sidebar } from "./panels";
import { trackWatching } from "./watching";

export function Workspace({ editor }: { editor: Editor }) {
  const { player, viewport, store, session, tools, editable } = editor;
  useUpdates(editor.changed, player.changed, store, session);
  const commands = useMemo(() => editorCommands(editor), [editor]);
  useKeys(commands);
  useLayoutEffect(() => (editable ? trackWatching(player, store) : undefined), [editable, player, store]);
  useLayoutEffect(() => player.shown.subscribe(() => tools.refresh()), [player, tools]);
  useLayoutEffect(() => store.subscribe(() => tools.refresh()), [store, tools]);
  const { pinned, lanes } = useLanes(editor);
  const draw = (painter: Painter) => {
    if (!editor.hidden) for (const layer of LAYERS) layer(painter, editor);
  };
  return (
    <div class="editor" data-loading={session.loading}>
      <Header editor={editor} commands={commands} />
      <div class="editor-toolbar" role="toolbar" aria-label="Tools" aria-orientation="vertical">
        {TOOLBAR.map((group) => (
          <div key={group[0]}>
            {group.map((id) => (
              <CommandButton key={id} command={commandById(commands, id)} />
            ))}
          </div>
        ))}
      </div>
      <Hint editor={editor} />
      <Stage player={player} viewport={viewport} draw={draw} pointer={tools} cursor={tools.cursor}>
        <Notices editor={editor} />
        <Welcome editor={editor} />
        <p class="editor-message" role="status">
          {editor.message}
        </p>
      </Stage>
      <Transport player={player}>
        <ViewControls viewport={viewport} />
      </Transport>
      <Timeline
        player={player}
        pinned={pinned}
        lanes={lanes}
        range={editor.marker.range ?? editor.range}
        onRange={editable ? (range) => editor.set({ range }) : undefined}
      >
        Each fish appears here as a bar, with its keyframes as diamonds.
      </Timeline>
      <Sidebar editor={editor} commands={commands} />
      <Dialogs editor={editor} commands={commands} />
    </div>
  );
}
