import { useRef, useState } from "preact/hooks";
import { api, reasonOf, type Schemas, unwrap } from "../../api/client";
import { type Dropped, droppedFiles, useDrops } from "../../ui/drops";
import { mount } from "../../ui/mount";

const PART_FILES = 200;
const PART_BYTES = 16 * 1024 ** 2;
const TRIES = 3;

export const isZip = (path: string) => path.toLowerCase().endsWith(".zip");

/** Each zip goes alone, and pictures go a few hundred to a request. */
export function inParts(files: Dropped[]): Dropped[][] {
  const parts = files.filter(({ path }) => isZip(path)).map((zip) => [zip]);
  let part: Dropped[] = [];
  let bytes = 0;
  for (const each of files.filter(({ path }) => !isZip(path))) {
    if (!part.length || part.length === PART_FILES || bytes > PART_BYTES) {
      part = [];
      bytes = 0;
      parts.push(part);
    }
    part.push(each);
    bytes += each.file.size;
  }
  return parts;
}

export async function sendPart(batchId: number, part: number, files: Dropped[]): Promise<void> {
  const form = new FormData();
  form.set("part", String(part));
  for (const { file, path } of files) {
    form.append("files", file, "file");
    form.append("paths", path);
  }
  for (let tries = 1; ; tries++) {
    try {
      const params = { path: { batch_id: batchId } };
      return await unwrap(api.POST("/api/crop-batches/{batch_id}/parts/", { params, body: form as never }));
    } catch (error) {
      // A TypeError is a lost connection. A refusal would only be repeated.
      if (!(error instanceof TypeError) || tries === TRIES) throw error;
      await new Promise((done) => setTimeout(done, 1000 * tries));
    }
  }
}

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
      setError(failure instanceof TypeError ? "The connection was lost. Try again." : reasonOf(failure));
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
