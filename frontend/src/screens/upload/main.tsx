import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { ApiError, type Schemas } from "../../api/client";
import type { Proposal } from "../../campaign/plan";
import { type KnownDeployment, ProposalEditor } from "../../campaign/proposal";
import { formatBytes } from "../../ui/bytes";
import { chosenFiles, type Dropped, droppedFiles, useDrops } from "../../ui/drops";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { proposePlaces, type UploadItem, UploadQueue, type UploadState } from "./queue";

const BADGES: Record<UploadState, [label: string, tone: string]> = {
  interrupted: ["Interrupted", "warn"],
  waiting: ["Waiting", ""],
  sending: ["Uploading", "accent"],
  offline: ["No connection", "warn"],
  done: ["Uploaded", "good"],
  failed: ["Not added", "bad"],
};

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
  const where =
    item.place?.deployment && [item.place.deployment, item.place.camera].filter(Boolean).join(" · ");
  const partway = ["interrupted", "sending", "offline"].includes(item.state);
  return (
    <li>
      <div class="row">
        <span class="grow wrap">
          {where && <span class="muted">{where} · </span>}
          {item.name}
        </span>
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
  deployments: KnownDeployment[];
  unfinished: Schemas["Upload"][];
  videosUrl: string;
}

interface Destination {
  deployment: string;
  camera: string;
}

function DestinationChoice(props: {
  deployments: KnownDeployment[];
  value: Destination;
  onChange(value: Destination): void;
}) {
  const { deployments, value, onChange } = props;
  const cameras = deployments.find(({ name }) => name === value.deployment)?.cameras ?? [];
  if (!deployments.length) return null;
  return (
    <div class="row">
      <label class="row">
        Add to the deployment
        <select
          value={value.deployment}
          onChange={(event) => onChange({ deployment: event.currentTarget.value, camera: "" })}
        >
          <option value="">Decide later</option>
          {deployments.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </label>
      {cameras.length > 1 && (
        <label class="row">
          Camera
          <select
            value={value.camera}
            onChange={(event) => onChange({ ...value, camera: event.currentTarget.value })}
          >
            {cameras.map((name, index) => (
              <option key={name} value={index ? name : ""}>
                {index ? name : `${name} (counted)`}
              </option>
            ))}
          </select>
        </label>
      )}
    </div>
  );
}

function Choosers({ suffixes, onChoose }: { suffixes: string[]; onChoose(files: Dropped[]): void }) {
  const chooser = useRef<HTMLInputElement>(null);
  const open = (folder: boolean) => {
    if (!chooser.current) return;
    chooser.current.webkitdirectory = folder;
    chooser.current.click();
  };
  return (
    <div class="row">
      <button type="button" class="primary" onClick={() => open(false)}>
        Choose files
      </button>
      <button type="button" onClick={() => open(true)}>
        Choose a folder
      </button>
      <input
        ref={chooser}
        type="file"
        hidden
        multiple
        accept={["video/*", ...suffixes].join()}
        onChange={({ currentTarget }) => {
          onChoose(chosenFiles([...(currentTarget.files ?? [])], suffixes));
          currentTarget.value = "";
        }}
      />
    </div>
  );
}

function UploadList({ queue, videosUrl }: { queue: UploadQueue; videosUrl: string }) {
  const done = queue.items.filter((item) => item.state === "done").length;
  if (!queue.items.length) return null;
  return (
    <>
      <p class="row spread" role="status">
        <span class="muted">
          {done} of {queue.items.length} uploaded{queue.busy && ". Keep this page open."}
        </span>
        {done > 0 && (
          <a href={videosUrl} target={queue.busy ? "_blank" : undefined}>
            {queue.busy ? "Begin on them in another tab" : "See the videos"}
          </a>
        )}
      </p>
      <ul class="card flush uploads">
        {queue.items.map((item) => (
          <UploadRow key={item.key} item={item} queue={queue} />
        ))}
      </ul>
    </>
  );
}

/** Files that wait for someone to look at where they are to go. */
interface Pending {
  dropped: Dropped[];
  proposal: Proposal;
}

function Upload({ projectId, maxBytes, suffixes, deployments, unfinished, videosUrl }: Props) {
  const queue = useMemo(() => new UploadQueue(projectId, unfinished), [projectId, unfinished]);
  useUpdates(queue.changed);
  const [destination, setDestination] = useState<Destination>({ deployment: "", camera: "" });
  // A drop made while another is being looked at waits its turn.
  const [pending, setPending] = useState<Pending[]>([]);
  const [fault, setFault] = useState("");

  async function receive(dropped: Dropped[]): Promise<void> {
    setFault(dropped.length ? "" : "There were no video files in that.");
    if (!dropped.length) return;
    try {
      const proposal = await proposePlaces(projectId, dropped);
      if (proposal.files.some(({ path, place }) => path.includes("/") || place.camera)) {
        for (const { place } of proposal.files) place.camera ||= destination.camera;
        setPending((waiting) => [...waiting, { dropped, proposal }]);
      } else {
        const place = { ...destination, counted: false, recording: "", name: "" };
        queue.add(dropped.map(({ file }) => ({ file, place: destination.deployment ? place : undefined })));
      }
    } catch (error) {
      setFault(error instanceof ApiError ? error.message : "The server cannot be reached. Try again.");
    }
  }
  const over = useDrops((drop) => void droppedFiles(drop, suffixes).then(receive));
  useEffect(() => {
    const warn = (event: BeforeUnloadEvent) => queue.busy && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [queue]);

  const [current] = pending;
  const close = () => setPending((waiting) => waiting.filter((each) => each !== current));
  return (
    <div class="stack">
      {current ? (
        <ProposalEditor
          key={current}
          proposal={current.proposal}
          known={deployments}
          chosen={destination.deployment || null}
          actions={(files, label) => (
            <>
              <button type="button" class="quiet" onClick={close}>
                Cancel
              </button>
              <button
                type="button"
                class="primary"
                disabled={!files.length}
                onClick={() => {
                  const byPath = new Map(current.dropped.map(({ path, file }) => [path, file]));
                  queue.add(files.map(({ path, place }) => ({ file: byPath.get(path) as File, place })));
                  close();
                }}
              >
                {label}
              </button>
            </>
          )}
        />
      ) : (
        <>
          <DestinationChoice deployments={deployments} value={destination} onChange={setDestination} />
          <div class={`empty drop-zone ${over ? "over" : ""}`}>
            <h2>Drop video files or a campaign's folder here</h2>
            <p>
              MP4, MOV, MTS, AVI, MKV, FLV and more, up to {formatBytes(maxBytes)} each. You see a folder's
              deployments and cameras before anything is stored.
            </p>
            <Choosers suffixes={suffixes} onChoose={receive} />
          </div>
        </>
      )}
      {fault && <p class="notice warning">{fault}</p>}
      <UploadList queue={queue} videosUrl={videosUrl} />
    </div>
  );
}

mount("upload", Upload);
