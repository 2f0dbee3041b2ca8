import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { droppedFiles, useDrops } from "../../ui/drops";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { type UploadItem, UploadQueue, type UploadState } from "./queue";

const BADGES: Record<UploadState, [label: string, tone: string]> = {
  interrupted: ["Interrupted", "warn"],
  waiting: ["Waiting", ""],
  sending: ["Uploading", "accent"],
  offline: ["No connection", "warn"],
  done: ["Uploaded", "good"],
  failed: ["Not added", "bad"],
};

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["bytes", "KB", "MB", "GB", "TB"][power]}`;
}

function describe(item: UploadItem): string {
  const amount = `${formatBytes(item.sent)} of ${formatBytes(item.size)}`;
  switch (item.state) {
    case "interrupted":
      return `${amount} arrived. Drop or choose this file again to carry on from there.`;
    case "offline":
      return `${amount}. The upload carries on by itself when the server can be reached.`;
    case "sending": {
      if (!item.bytesPerSecond) return amount;
      const seconds = (item.size - item.sent) / item.bytesPerSecond;
      return `${amount}, about ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
    }
    case "done":
      if (item.video?.state === "ready") return "This video was already in the project.";
      return item.video?.warnings.join(" ") || formatBytes(item.size);
    case "failed":
      return item.error ?? "";
    case "waiting":
      return formatBytes(item.size);
  }
}

export function UploadRow({ item, queue }: { item: UploadItem; queue: UploadQueue }) {
  const [label, tone] = BADGES[item.state];
  const partway = ["interrupted", "sending", "offline"].includes(item.state);
  return (
    <li>
      <div class="row">
        <span class="grow wrap">{item.name}</span>
        <span class={`badge ${tone}`}>{label}</span>
        {item.state === "failed" && (
          <button type="button" class="small" onClick={() => queue.retry(item)}>
            Retry
          </button>
        )}
        {item.video ? (
          <a
            class="button small"
            href={`/videos/${item.video.id}/`}
            target={queue.busy ? "_blank" : undefined}
          >
            Open
          </a>
        ) : (
          <button type="button" class="quiet small" onClick={() => queue.cancel(item)}>
            {item.state === "failed" ? "Dismiss" : "Cancel"}
          </button>
        )}
      </div>
      {partway && <progress max={item.size} value={item.sent} aria-label={`Upload of ${item.name}`} />}
      <span class="small muted wrap" role={item.state === "failed" ? "alert" : undefined}>
        {describe(item)}
      </span>
    </li>
  );
}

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
              <UploadRow key={item.key} item={item} queue={queue} />
            ))}
          </ul>
        </>
      )}
    </div>
  );
}

mount("upload", Upload);
