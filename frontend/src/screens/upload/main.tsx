import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { droppedFiles, useDrops } from "../../ui/drops";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { UploadQueue } from "./queue";
import { formatBytes, Row } from "./row";

interface Props {
  projectId: number;
  maxBytes: number;
  suffixes: string[];
  deployments: { id: number; name: string }[];
  unfinished: Schemas["Upload"][];
  videosUrl: string;
}

function Upload({ projectId, maxBytes, suffixes, deployments, unfinished, videosUrl }: Props) {
  const queue = useMemo(() => new UploadQueue(projectId, unfinished), [projectId, unfinished]);
  useUpdates(queue.changed);
  const [deployment, setDeployment] = useState<number | null>(null);
  const [foundNothing, setFoundNothing] = useState(false);
  const chooser = useRef<HTMLInputElement>(null);
  const add = (files: File[]) => {
    setFoundNothing(!files.length);
    queue.add(files, deployment);
  };
  const over = useDrops(
    (drop) => void droppedFiles(drop, suffixes).then((found) => add(found.map(({ file }) => file))),
  );
  useEffect(() => {
    const warn = (event: BeforeUnloadEvent) => queue.busy && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [queue]);
  const done = queue.items.filter((item) => item.state === "done").length;

  return (
    <div class="stack">
      {deployments.length > 0 && (
        <label class="row">
          Add to the deployment
          <select onChange={(event) => setDeployment(Number(event.currentTarget.value) || null)}>
            <option value="">Decide later</option>
            {deployments.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        </label>
      )}
      <div class={`empty drop-zone ${over ? "over" : ""}`}>
        <h2>Drop video files or a folder here</h2>
        <p>MP4, MOV, MTS, AVI, MKV, FLV and more, up to {formatBytes(maxBytes)} each.</p>
        <button type="button" class="primary" onClick={() => chooser.current?.click()}>
          Choose files
        </button>
        <input
          ref={chooser}
          type="file"
          hidden
          multiple
          accept={["video/*", ...suffixes].join()}
          onChange={({ currentTarget }) => {
            add([...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
      </div>
      {foundNothing && <p class="notice warning">There were no video files in that.</p>}
      {queue.items.length > 0 && (
        <>
          <p class="row spread" role="status">
            <span class="muted">
              {done} of {queue.items.length} uploaded{queue.busy && ". Keep this page open."}
            </span>
            {done > 0 && !queue.busy && <a href={videosUrl}>See the videos</a>}
          </p>
          <ul class="card flush uploads">
            {queue.items.map((item) => (
              <Row key={item.key} item={item} queue={queue} />
            ))}
          </ul>
        </>
      )}
    </div>
  );
}

mount("upload", Upload);
