import { ApiError, api, type Schemas, unwrap } from "../../api/client";
import type { Place, Proposal } from "../../campaign/plan";
import type { Dropped } from "../../ui/drops";
import { Emitter } from "../../ui/emitter";
import type { Sendable } from "../../ui/sendable";
import { transfer, type UploadServer } from "./transfer";

export type Video = Schemas["Video"];

const GATEWAY_FAULTS = [408, 429, 502, 503, 504];
// A connection can die without a word. Generous, so that a slow link still gets its piece through.
const PIECE_TIMEOUT_MS = 10 * 60_000;

const upload = (id: number) => ({ path: { upload_id: id } });

/** A zip holds pictures, which someone looks at before they are added. Any other file is to be a video. */
export const isZip = (name: string): boolean => name.toLowerCase().endsWith(".zip");

/** Aborts with the signal, or when the time is up. Safari has `AbortSignal.any` only from 17.4. */
function withTimeout(signal: AbortSignal, ms: number): AbortSignal {
  const either = new AbortController();
  for (const each of [signal, AbortSignal.timeout(ms)]) {
    if (each.aborted) either.abort(each.reason);
    each.addEventListener("abort", () => either.abort(each.reason), { signal: either.signal });
  }
  return either.signal;
}

function uploadServer(
  projectId: number,
  { name, place }: UploadItem,
  signal: AbortSignal,
): UploadServer<Video | undefined> {
  return {
    async begin(file) {
      const body = { name: file.name, size: file.size, fingerprint: await file.fingerprint(), place };
      const params = { path: { project_id: projectId } };
      return unwrap(api.POST("/api/projects/{project_id}/uploads/", { params, body }));
    },
    send: (id, offset, piece) =>
      unwrap(
        api.PUT("/api/uploads/{upload_id}/", {
          params: { ...upload(id), query: { offset } },
          headers: { "Content-Type": "application/octet-stream" },
          body: "",
          bodySerializer: () => piece,
          signal: withTimeout(signal, PIECE_TIMEOUT_MS),
        }),
      ),
    finish: async (id) =>
      isZip(name) ? undefined : unwrap(api.POST("/api/uploads/{upload_id}/finish/", { params: upload(id) })),
    passing(error) {
      if (error instanceof ApiError) return GATEWAY_FAULTS.includes(error.status);
      return error instanceof TypeError || (error instanceof DOMException && error.name === "TimeoutError");
    },
  };
}

/** Which of the dropped files are videos, which pictures, and which only lie beside those. */
export function sortDrop(projectId: number, dropped: Dropped[]): Promise<Schemas["SortedDrop"]> {
  const form = new FormData();
  form.append("paths", new Blob([dropped.map(({ path }) => path).join("\0")]));
  const params = { path: { project_id: projectId } };
  return unwrap(
    api.POST("/api/projects/{project_id}/sorting/", {
      params,
      body: { paths: "" },
      bodySerializer: () => form,
    }),
  );
}

export function proposePlaces(projectId: number, dropped: Dropped[]): Promise<Proposal> {
  const files = dropped.map(({ path, file }) => ({ path, size: file.size }));
  const params = { path: { project_id: projectId } };
  return unwrap(api.POST("/api/projects/{project_id}/proposal/", { params, body: { files } }));
}

export async function discardUpload(id: number): Promise<void> {
  // If this is lost, the server drops the piece by itself after a week.
  await api.DELETE("/api/uploads/{upload_id}/", { params: upload(id) }).catch(() => {});
}

/**
 * `interrupted` is an upload from before a reload: a browser can only read its file if it is chosen again.
 * `arrived` is a whole zip that nobody has added yet.
 */
export type UploadState = "interrupted" | "waiting" | "sending" | "offline" | "arrived" | "done" | "failed";

export interface UploadItem {
  readonly key: number;
  readonly name: string;
  readonly size: number;
  readonly stop: AbortController;
  state: UploadState;
  sent: number;
  place?: Place;
  file?: Sendable;
  uploadId?: number;
  bytesPerSecond?: number;
  video?: Video;
  error?: string;
}

const LONGEST_WAIT_MS = 15_000;

/** Sends files one after another, so that the first can be annotated while the rest are on their way. */
export class UploadQueue {
  readonly changed = new Emitter();
  items: UploadItem[] = [];
  private keys = 0;
  private running = false;

  constructor(
    private readonly projectId: number,
    unfinished: Schemas["Upload"][],
  ) {
    for (const { id, name, size, received } of unfinished) {
      const state = isZip(name) && received === size ? "arrived" : "interrupted";
      this.push({ name, size, state, sent: received, uploadId: id });
    }
  }

  get busy(): boolean {
    return this.running;
  }

  add(files: { file: Sendable; place?: Place }[]): void {
    for (const { file, place } of files) {
      const { name, size } = file;
      // A folder that is dropped a second time is not sent twice.
      const isSame = (item: UploadItem) =>
        item.name === name && item.size === size && JSON.stringify(item.place) === JSON.stringify(place);
      if (place && this.items.some((item) => item.state === "waiting" && isSame(item))) continue;
      const stalled = (item: UploadItem) => ["interrupted", "failed", "arrived"].includes(item.state);
      this.items = this.items.filter(
        (item) =>
          !(stalled(item) && (isSame(item) || (!item.place && item.name === name && item.size === size))),
      );
      this.push({ name, size, state: "waiting", sent: 0, place, file });
    }
    void this.run();
  }

  retry(item: UploadItem): void {
    item.state = "waiting";
    void this.run();
  }

  cancel(item: UploadItem): void {
    item.stop.abort();
    this.items = this.items.filter((each) => each !== item);
    if (item.uploadId) void discardUpload(item.uploadId);
    this.changed.emit();
  }

  private push(item: Omit<UploadItem, "key" | "stop">): void {
    this.items.push({ ...item, key: this.keys++, stop: new AbortController() });
  }

  private async run(): Promise<void> {
    this.changed.emit();
    if (this.running) return;
    this.running = true;
    for (;;) {
      const item = this.items.find((each) => each.state === "waiting");
      if (!item?.file) break;
      await this.send(item, item.file);
    }
    this.running = false;
    this.changed.emit();
  }

  private async send(item: UploadItem, file: Sendable): Promise<void> {
    const update = (changes: Partial<UploadItem>) => {
      Object.assign(item, changes);
      this.changed.emit();
    };
    const { signal } = item.stop;
    let since: { time: number; sent: number } | undefined;
    update({ state: "sending" });
    try {
      const video = await transfer(file, uploadServer(this.projectId, item, signal), {
        signal,
        progress({ id, received }) {
          since ??= { time: Date.now(), sent: received };
          const bytesPerSecond = (1000 * (received - since.sent)) / (Date.now() - since.time);
          update({ state: "sending", uploadId: id, sent: received, bytesPerSecond });
        },
        wait(attempt) {
          since = undefined;
          update({ state: "offline" });
          return new Promise((done) => setTimeout(done, Math.min(500 * 2 ** attempt, LONGEST_WAIT_MS)));
        },
      });
      this.items = this.items.filter((each) => video || each === item || each.uploadId !== item.uploadId);
      update({ state: video ? "done" : "arrived", video });
    } catch (error) {
      update({ state: "failed", error: explain(error) });
    }
  }
}

function explain(error: unknown): string {
  if (!(error instanceof ApiError)) return "The file cannot be read. Is its card or drive still connected?";
  return error.status === 401 ? "You were signed out. Sign in from another tab, then retry." : error.message;
}
