import { useRef, useState } from "preact/hooks";
import { api, type Schemas, unwrap } from "../../api/client";
import { type Dropped, droppedFiles, useDrops } from "../../ui/drops";
import { mount } from "../../ui/mount";
import { inParts, sendPart } from "./sending";

interface Props {
  projectId: number;
  suffixes: string[];
  maxFiles: number;
}

type Folders = Schemas["CropBatch"]["folders"];

const FOLDERS: [Folders, string, string][] = [
  ["ignored", "Not labels", "The pictures start with no label."],
  ["hints", "Labels to check", "They count as weak votes, which anybody's answer outweighs."],
  ["trusted", "Labels that I trust", "They count as gold until an expert says otherwise."],
];

function nameOf(files: Dropped[]): string {
  const tops = [...new Set(files.map(({ path }) => path.split("/")[0] ?? ""))];
  return `${tops[0]?.slice(0, 200)}${tops.length > 1 ? ` and ${tops.length - 1} more` : ""}`;
}

function Crops({ projectId, suffixes, maxFiles }: Props) {
  const [files, setFiles] = useState<Dropped[]>([]);
  const [folders, setFolders] = useState<Folders>("ignored");
  const [sent, setSent] = useState<number | null>(null);
  const [error, setError] = useState("");
  const folderChooser = useRef<HTMLInputElement>(null);
  const fileChooser = useRef<HTMLInputElement>(null);
  const wanted = [...suffixes, ".zip"];

  const choose = (found: Dropped[]) => {
    if (sent !== null) return;
    const kept = found.filter(({ path }) => wanted.some((suffix) => path.toLowerCase().endsWith(suffix)));
    const tooMany = kept.length > maxFiles;
    setFiles(tooMany ? [] : kept);
    if (tooMany) setError(`That is more than ${maxFiles.toLocaleString()} files. Upload it in pieces.`);
    else setError(kept.length ? "" : "There were no pictures or zips in that.");
  };
  const over = useDrops((drop) => void droppedFiles(drop, wanted).then(choose));
  const picked = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    choose(
      [...(currentTarget.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name })),
    );
    currentTarget.value = "";
  };

  const send = async () => {
    const sending = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), sending);
    setError("");
    setSent(0);
    try {
      const batch = await unwrap(
        api.POST("/api/projects/{project_id}/crop-batches/", {
          params: { path: { project_id: projectId } },
          body: { name: nameOf(files), folders },
        }),
      );
      for (const [number, part] of inParts(files).entries()) {
        await sendPart(batch.id, number, part);
        setSent((count) => (count ?? 0) + part.length);
      }
      await unwrap(
        api.POST("/api/crop-batches/{batch_id}/finish/", { params: { path: { batch_id: batch.id } } }),
      );
      sending.abort();
      location.assign(batch.page);
    } catch (failure) {
      sending.abort();
      setError(
        failure instanceof TypeError ? "The connection was lost. Try again." : (failure as Error).message,
      );
      setSent(null);
    }
  };

  return (
    <div class="stack">
      <div class={`empty drop-zone ${over ? "over" : ""}`}>
        <h2>{files.length ? nameOf(files) : "Drop a folder, a zip or pictures here"}</h2>
        <p role="status">
          {files.length > 0 && `${files.length.toLocaleString()} file${files.length > 1 ? "s" : ""} chosen`}
        </p>
        <button type="button" disabled={sent !== null} onClick={() => folderChooser.current?.click()}>
          Choose a folder
        </button>{" "}
        <button type="button" disabled={sent !== null} onClick={() => fileChooser.current?.click()}>
          Choose a zip or pictures
        </button>
        <input ref={folderChooser} type="file" hidden {...{ webkitdirectory: true }} onChange={picked} />
        <input ref={fileChooser} type="file" hidden multiple accept={wanted.join()} onChange={picked} />
      </div>
      <fieldset class="field" disabled={sent !== null}>
        <legend>The names of the folders that hold the pictures are</legend>
        {FOLDERS.map(([value, title, meaning]) => (
          <label key={value}>
            <input
              type="radio"
              name="folders"
              checked={folders === value}
              onChange={() => setFolders(value)}
            />{" "}
            {title} <span class="muted small">{meaning}</span>
          </label>
        ))}
      </fieldset>
      {error && (
        <p class="notice error" role="alert">
          {error}
        </p>
      )}
      <div class="row">
        <button type="button" class="primary" disabled={!files.length || sent !== null} onClick={send}>
          Upload
        </button>
        {sent !== null && <span class="muted">Uploading. Keep this page open.</span>}
      </div>
      {sent !== null && (
        <progress aria-label="Upload" max={files.length} {...(sent ? { value: sent } : {})} />
      )}
    </div>
  );
}

mount("crops", Crops);
