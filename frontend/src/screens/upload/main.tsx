import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { reasonOf, type Schemas } from "../../api/client";
import type { Place, Proposal } from "../../campaign/plan";
import { type KnownDeployment, ProposalEditor } from "../../campaign/proposal";
import { formatBytes } from "../../ui/bytes";
import { chosenFiles, type Dropped, droppedFiles, useDrops } from "../../ui/drops";
import { useUpdates } from "../../ui/hooks";
import { mount } from "../../ui/mount";
import { Pack } from "../../ui/pack";
import { type Sendable, sendableFile } from "../../ui/sendable";
import { isZip, proposePlaces, sortDrop, type UploadItem, UploadQueue, type UploadState } from "./queue";

const BADGES: Record<UploadState, [label: string, tone: string]> = {
  interrupted: ["Interrupted", "warn"],
  waiting: ["Waiting", ""],
  sending: ["Uploading", "accent"],
  offline: ["No connection", "warn"],
  arrived: ["Not added yet", "warn"],
  done: ["Uploaded", "good"],
  failed: ["Not added", "bad"],
};

const NOTHING_TO_ADD = "There were no videos or pictures in that.";

function explainDrop(error: unknown): string {
  if (error instanceof DOMException)
    return "The folder cannot be read. Is its card or drive still connected?";
  return reasonOf(error);
}

function describe(item: UploadItem): string {
  const amount = `${formatBytes(item.sent)} of ${formatBytes(item.size)}`;
  switch (item.state) {
    case "interrupted":
      return `${amount} arrived. Drop or choose ${isZip(item.name) ? "the same pictures" : "this file"} again to carry on from there.`;
    case "offline":
      return `${amount}. The upload carries on by itself when the server can be reached.`;
    case "sending": {
      if (!item.bytesPerSecond) return amount;
      const seconds = (item.size - item.sent) / item.bytesPerSecond;
      return `${amount}, about ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
    }
    case "arrived":
      return `${formatBytes(item.size)} arrived. See what kind of pictures these are, and add them.`;
    case "done":
      if (item.video?.state === "ready") return "This video was already in the project.";
      return item.video?.warnings.join(" ") || formatBytes(item.size);
    case "failed":
      return item.error ?? "";
    case "waiting":
      return formatBytes(item.size);
  }
}

interface ListProps {
  queue: UploadQueue;
  picturesUrl: string;
}

function UploadRow({ item, queue, picturesUrl }: ListProps & { item: UploadItem }) {
  const [label, tone] = BADGES[item.state];
  const where =
    item.place?.deployment && [item.place.deployment, item.place.camera].filter(Boolean).join(" · ");
  const partway = ["interrupted", "sending", "offline"].includes(item.state);
  return (
    <li>
      <div class="row">
        <span class="grow wrap">
          {where && <span class="muted">{where} · </span>}
          {item.name.replace(/\.zip$/i, "")}
        </span>
        <span class={`badge ${tone}`}>{label}</span>
        {item.state === "failed" && (
          <button type="button" class="small" onClick={() => queue.retry(item)}>
            Retry
          </button>
        )}
        {item.state === "arrived" && (
          <a
            class="button small primary"
            href={`${picturesUrl}?upload=${item.uploadId}`}
            target={queue.busy ? "_blank" : undefined}
          >
            Look and add
          </a>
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
  picturesUrl: string;
  /** The stills that someone came to add more pictures to. */
  extending: Place | null;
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

function UploadList({ queue, videosUrl, picturesUrl }: ListProps & { videosUrl: string }) {
  const uploaded = queue.items.filter(({ state }) => state === "done" || state === "arrived").length;
  if (!queue.items.length) return null;
  return (
    <>
      <p class="row spread" role="status">
        <span class="muted">
          {uploaded} of {queue.items.length} uploaded{queue.busy && ". Keep this page open."}
        </span>
        {queue.items.some((item) => item.video) && (
          <a href={videosUrl} target={queue.busy ? "_blank" : undefined}>
            {queue.busy ? "Begin on them in another tab" : "See the videos"}
          </a>
        )}
      </p>
      <ul class="card flush uploads">
        {queue.items.map((item) => (
          <UploadRow key={item.key} item={item} queue={queue} picturesUrl={picturesUrl} />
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

/** What was left out of the last drop, and the pictures among that which can be added after all. */
interface LeftOut {
  notes: string[];
  snapshots: Pack[];
}

function Upload(props: Props) {
  const { projectId, maxBytes, suffixes, deployments, unfinished, videosUrl, picturesUrl, extending } = props;
  const queue = useMemo(() => new UploadQueue(projectId, unfinished), [projectId, unfinished]);
  useUpdates(queue.changed);
  const [destination, setDestination] = useState<Destination>({ deployment: "", camera: "" });
  // A drop made while another is being looked at waits its turn.
  const [pending, setPending] = useState<Pending[]>([]);
  const [fault, setFault] = useState("");

  const [leftOut, setLeftOut] = useState<LeftOut>();
  const [sorting, setSorting] = useState(0);
  const chosenPlace = destination.deployment
    ? { ...destination, counted: false, recording: "", name: "" }
    : undefined;

  function sendPictures(zips: Sendable[]): void {
    queue.add(zips.map((file) => ({ file, place: extending ?? chosenPlace })));
  }

  async function placeVideos(dropped: Dropped[]): Promise<void> {
    const proposal = await proposePlaces(projectId, dropped);
    if (proposal.files.some(({ path, place }) => path.includes("/") || place.camera)) {
      for (const { place } of proposal.files) place.camera ||= destination.camera;
      setPending((waiting) => [...waiting, { dropped, proposal }]);
    } else {
      queue.add(dropped.map(({ file }) => ({ file: sendableFile(file), place: chosenPlace })));
    }
  }

  async function sort(dropped: Dropped[]): Promise<void> {
    const { videos, zips, packs, snapshots, notes } = await sortDrop(projectId, dropped);
    const byPath = new Map(dropped.map((each) => [each.path, each]));
    const filesAt = (paths: string[]) => paths.flatMap((path) => byPath.get(path) ?? []);
    const packed = (folders: Record<string, string[]>) =>
      Object.entries(folders).map(([name, paths]) => new Pack(`${name || "Pictures"}.zip`, filesAt(paths)));
    const pictures = [...packed(packs), ...filesAt(zips).map(({ file }) => sendableFile(file))];
    setLeftOut({ notes, snapshots: packed(snapshots) });
    if (videos.length) await placeVideos(filesAt(videos));
    if (pictures.length) sendPictures(pictures);
    if (!videos.length && !pictures.length && !notes.length) setFault(NOTHING_TO_ADD);
  }

  async function receive(listing: Dropped[] | Promise<Dropped[]>): Promise<void> {
    setSorting((count) => count + 1);
    try {
      const dropped = await listing;
      setFault(dropped.length ? "" : NOTHING_TO_ADD);
      if (dropped.length) await sort(dropped);
    } catch (error) {
      setFault(explainDrop(error));
    }
    setSorting((count) => count - 1);
  }
  const over = useDrops((drop) => void receive(droppedFiles(drop, suffixes)));
  useEffect(() => {
    const warn = (event: BeforeUnloadEvent) => queue.busy && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [queue]);

  const [current] = pending;
  // With nothing else to see here, pictures that have just arrived lead straight on to their page.
  const [only, ...others] = queue.items.filter((item) => item.file);
  const isAlone = !others.length && !current && !sorting && !queue.busy && !leftOut?.notes.length;
  const justArrived = isAlone && only?.state === "arrived" ? only.uploadId : undefined;
  useEffect(() => {
    if (justArrived) location.assign(`${picturesUrl}?upload=${justArrived}`);
  }, [justArrived, picturesUrl]);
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
                  queue.add(
                    files.map(({ path, place }) => ({ file: sendableFile(byPath.get(path) as File), place })),
                  );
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
          {!extending && (
            <DestinationChoice deployments={deployments} value={destination} onChange={setDestination} />
          )}
          <div class={`empty drop-zone ${over ? "over" : ""}`}>
            <h2>
              {extending
                ? `Drop more pictures for ${extending.name} here`
                : "Drop videos, pictures or a folder here"}
            </h2>
            <p>
              Videos in MP4, MOV, MTS, AVI, MKV, FLV and more, up to {formatBytes(maxBytes)} each. Photographs
              and time-lapses, loose, in a folder or in a zip. You see what a folder holds before it is added.
            </p>
            <Choosers suffixes={suffixes} onChoose={receive} />
          </div>
        </>
      )}
      {sorting > 0 && (
        <p class="muted" role="status">
          Looking through the files…
        </p>
      )}
      {fault && <p class="notice warning">{fault}</p>}
      {leftOut && leftOut.notes.length > 0 && (
        <div class="notice row" role="status">
          <span class="grow wrap">{leftOut.notes.join(" ")}</span>
          {leftOut.snapshots.length > 0 && (
            <button
              type="button"
              class="small"
              onClick={() => {
                sendPictures(leftOut.snapshots);
                setLeftOut(undefined);
              }}
            >
              Add them too
            </button>
          )}
        </div>
      )}
      <UploadList queue={queue} videosUrl={videosUrl} picturesUrl={picturesUrl} />
    </div>
  );
}

mount("upload", Upload);
