import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { reasonOf } from "../../api/client";
import type { Painter } from "../../canvas/painter";
import { markWatched, type Store } from "../../model";
import { type Player, Stage, Transport, useFrameInAddress, ViewControls } from "../../player";
import { CommandButton, useKeys } from "../../ui/commands";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { SuggestedNames } from "./assist/names-bar";
import { editorCommands, toolbarOf } from "./commands";
import { drawCommentPins } from "./comments/drawing";
import { CommentCard, CommentNotices } from "./comments/parts";
import { Dialogs } from "./dialogs";
import type { Editor } from "./editor";
import { Hint, Welcome } from "./guidance";
import { Header } from "./header";
import { GLANCE_MS } from "./labelling";
import { LAYERS } from "./layers";
import { NumberToBeat } from "./maxn-panel";
import { Notices } from "./notices";
import { Recording } from "./recording/recording";
import { RecordingTimeline } from "./recording/timeline";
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

/** The address and the tab's title name the chapter on show, so that a reload or a link returns to it. */
function useChapterInAddress({ props, player }: Editor): void {
  const named = useRef(props.video.name);
  useLayoutEffect(() => {
    document.title = document.title.replace(named.current, () => props.video.name);
    named.current = props.video.name;
    if (location.pathname !== props.url)
      history.replaceState(history.state, "", `${props.url}?frame=${player.target}`);
  }, [props, player]);
  useFrameInAddress(player);
}

export function Workspace({ recording }: { recording: Recording }) {
  const { editor, commenting } = recording;
  const { player, viewport, store, session, tools, editable } = editor;
  useUpdates(recording.changed, editor.changed, player.changed);
  useChapterInAddress(editor);
  const commands = useMemo(() => editorCommands(editor, recording), [editor, recording]);
  useKeys(commands);
  // Leafing through a set says nothing of its fish.
  const watches = editable && player.linked;
  useLayoutEffect(() => (watches ? trackWatching(player, store) : undefined), [watches, player, store]);
  useLayoutEffect(() => player.shown.subscribe(() => tools.refresh()), [player, tools]);
  useLayoutEffect(() => store.subscribe(() => tools.refresh()), [store, tools]);
  const pointer = useMemo(() => commenting.pointerOver(tools), [commenting, tools]);
  const parts = { editor, commands, recording };
  const draw = (painter: Painter) => {
    if (editor.hidden) return;
    for (const layer of LAYERS) layer(painter, editor);
    drawCommentPins(painter, recording);
  };
  return (
    <div
      class="editor"
      data-kind={player.video.kind}
      data-video={player.video.id}
      data-loading={session.loading}
    >
      <Header {...parts} />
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
      <SuggestedNames {...parts} />
      <Stage
        player={player}
        draw={draw}
        pointer={pointer}
        cursor={commenting.isPlacing ? "cell" : tools.cursor}
      >
        <Notices editor={editor} session={recording.sessionToHeed}>
          <CommentNotices recording={recording} />
        </Notices>
        <CommentCard recording={recording} />
        <Welcome editor={editor} />
        <p class="editor-message" role="status">
          {editor.message}
        </p>
      </Stage>
      <Transport player={player}>
        {player.linked && <NumberToBeat recording={recording} />}
        <ViewControls viewport={viewport} />
      </Transport>
      {player.pictures && <Strip editor={editor} commands={commands} />}
      <RecordingTimeline recording={recording} />
      <Sidebar {...parts} />
      <Dialogs {...parts} />
    </div>
  );
}

function EditorScreen(props: EditorProps) {
  const [recording, setRecording] = useState<Recording | null>(null);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => {
    Recording.open(props).then(setRecording, (error) => setProblem(reasonOf(error)));
  }, [props]);
  if (recording) return <Workspace recording={recording} />;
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
