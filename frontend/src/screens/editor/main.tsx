import { useLayoutEffect, useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import { usePlayer } from "../../player";
import { openGroundTruth } from "../../sync";
import { mount } from "../../ui/mount";
import { Editor } from "./editor";
import type { EditorProps } from "./props";
import { Workspace } from "./workspace";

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
