import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import type { Painter } from "../../canvas/painter";
import { markWatched, type Store } from "../../model";
import { type Player, Stage, Timeline, Transport, usePlayer, ViewControls } from "../../player";
import { openGroundTruth } from "../../sync";
import { CommandButton, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { editorCommands, toolbarOf } from "./commands";
import { Dialogs } from "./dialogs";
import { Editor } from "./editor";
import { Hint, Welcome } from "./guidance";
import { Header } from "./header";
import { GLANCE_MS } from "./labelling";
import { useLanes } from "./lanes";
import { LAYERS } from "./layers";
import { Notices } from "./notices";
import { Sidebar } from "./sidebar";
import type { EditorProps } from "./state";
import { Strip } from "./strip";

/** Mark frames as looked at when they are played, stepped through or rested on. Returns a function that stops it. */
export function trackWatching(player: Player, store: Store): () => void {
  let previous = player.frame;
  let timer = 0;
  const mark = (start: number, stop: number) => document.hidden || markWatched(store, start, stop);
  const onShown = (start: number, stop: number) => {
    clearTimeout(timer);
    const stepped = Math.abs(start - previous) === 1;
    if (player.playing || stepped) mark(stepped ? Math.min(start, previous) : start, stop);
    else timer = window.setTimeout(() => mark(start, stop), GLANCE_MS);
    previous = stop - 1;
  };
  if (player.ready) onShown(player.frame, player.frame + 1);
  const stopListening = player.shown.subscribe(onShown);
  return () => {
    stopListening();
    clearTimeout(timer);
  };
}

export function Workspace({ editor }: { editor: Editor }) {
  const { player, viewport, store, session, tools, editable } = editor;
  useUpdates(editor.changed, player.changed, store, session);
  const commands = useMemo(() => editorCommands(editor), [editor]);
  useKeys(commands);
  // Leafing through a set says nothing of its fish.
  const watches = editable && player.linked;
  useLayoutEffect(() => (watches ? trackWatching(player, store) : undefined), [watches, player, store]);
  useLayoutEffect(() => player.shown.subscribe(() => tools.refresh()), [player, tools]);
  useLayoutEffect(() => store.subscribe(() => tools.refresh()), [store, tools]);
  const { pinned, lanes } = useLanes(editor);
  const draw = (painter: Painter) => {
    if (!editor.hidden) for (const layer of LAYERS) layer(painter, editor);
  };
  return (
    <div class="editor" data-kind={player.video.kind} data-loading={session.loading}>
      <Header editor={editor} commands={commands} />
      <div class="editor-toolbar" role="toolbar" aria-label="Tools" aria-orientation="vertical">
        {toolbarOf(commands).map((group) => (
          <div key={group[0]?.id}>
            {group.map((command) => (
              <CommandButton key={command.id} command={command} />
            ))}
          </div>
        ))}
      </div>
      <Hint editor={editor} />
      <Stage player={player} draw={draw} pointer={tools} cursor={tools.cursor}>
        <Notices editor={editor} />
        <Welcome editor={editor} />
        <p class="editor-message" role="status">
          {editor.message}
        </p>
      </Stage>
      <Transport player={player}>
        <ViewControls viewport={viewport} />
      </Transport>
      {player.pictures && <Strip editor={editor} commands={commands} />}
      <Timeline
        player={player}
        pinned={pinned}
        lanes={lanes}
        range={editor.marker.range ?? editor.range}
        onRange={editable ? (range) => editor.set({ range }) : undefined}
      >
        {player.linked && "Each fish appears here as a bar, with its keyframes as diamonds."}
      </Timeline>
      <Sidebar editor={editor} commands={commands} />
      <Dialogs editor={editor} commands={commands} />
    </div>
  );
}

function EditorScreen(props: EditorProps) {
  const player = usePlayer(props.video, props.task ?? undefined); // made first, so that the video loads beside the tracks
  const [editor, setEditor] = useState<Editor | null>(null);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => {
    openGroundTruth(props.groundTruth).then(
      (session) => setEditor(new Editor(props, session, player)),
      (error) => setProblem(error instanceof ApiError ? error.message : "The server cannot be reached."),
    );
  }, [props, player]);
  if (editor) return <Workspace editor={editor} />;
  return (
    <div class="editor editor-opening">
      <p role="status">{problem || "Opening…"}</p>
      {problem && (
        <button type="button" class="primary" onClick={() => location.reload()}>
          Try again
        </button>
      )}
    </div>
  );
}

mount("editor", EditorScreen);
