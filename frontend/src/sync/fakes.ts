/** For tests: a server that keeps the plain part of the edit protocol in memory, and a shelf. */
import { ApiError } from "../api/client";
import { type Coverage, subtract, union } from "../model";
import type { Shelf, Unsent } from "./outbox";
import type { GroundTruthServer, TrackQuery } from "./server";
import {
  type Edit,
  readRanges,
  type Summary,
  type TrackEdit,
  type WireEvent,
  type WireTrack,
  writeRanges,
} from "./wire";

interface Row {
  track: WireTrack;
  deleted: boolean;
  revision: number;
}

export const UNKNOWN_TAXON = 404;

export class FakeServer implements GroundTruthServer {
  rows = new Map<string, Row>();
  marked = new Map<string, WireEvent>();
  revision = 0;
  frameCount = 100_000;
  submitted: number | null = null;
  coverage: Coverage = [];
  /** Runs before each request is handled, and may throw or wait. */
  before: (request: string) => unknown = () => {};
  /** Runs after edits are applied, to lose or delay the reply. */
  after: () => unknown = () => {};
  private sequences = new Map<string, number>();

  async summary(): Promise<Summary> {
    await this.before("summary");
    const { revision, submitted, frameCount } = this;
    const coverage = writeRanges(this.coverage);
    const state = submitted === revision ? "submitted" : "draft";
    const fixed = { created_at: "", frame_count: frameCount, editable: true, shared: false, scope_taxa: [] };
    const free = { task_start: null, task_stop: null, last_number: this.rows.size };
    return {
      ...fixed,
      ...free,
      scope: "all",
      marking: "unstated",
      revision,
      coverage,
      state,
      submitted_revision: submitted,
    };
  }

  /** One track a page. */
  async tracks({ after = "0", since = -1 }: TrackQuery) {
    const news = [...this.rows.values()].filter((row) => row.revision > since);
    const [at, page] = [Number(after), structuredClone(news.slice(Number(after), Number(after) + 1))];
    await this.before("tracks");
    return {
      tracks: page.filter((row) => !row.deleted).map((row) => row.track),
      deleted: page.filter((row) => row.deleted).map((row) => row.track.key),
      next: at + 1 < news.length ? String(at + 1) : null,
      complete_until: 0,
    };
  }

  events = async () => ({ marked: structuredClone([...this.marked.values()]), confirmed: [], labels: [] });

  rejections = async () => ({ rejected: [] });

  async send(client: string, edits: Edit[]) {
    await this.before("send");
    if (edits.some(({ tracks }) => tracks?.some(({ taxon }) => taxon === UNKNOWN_TAXON)))
      throw new ApiError("No such species.", 400);
    for (const edit of edits.filter(({ sequence }) => sequence > (this.sequences.get(client) ?? 0))) {
      this.sequences.set(client, edit.sequence);
      this.revision++;
      const added = union(readRanges(edit.cover), readRanges(edit.watched));
      this.coverage = union(subtract(this.coverage, readRanges(edit.uncover)), added);
      for (const key of edit.remove_events ?? []) this.marked.delete(key);
      for (const event of edit.put_events ?? []) this.marked.set(event.key, event);
      for (const change of edit.tracks ?? []) this.apply(client, edit.base_revision, change);
    }
    const { revision } = this;
    await this.after();
    return { revision, state: "draft", conflicts: [], unlisted_taxa: [] };
  }

  async submit() {
    this.submitted = this.revision;
    return this.summary();
  }

  share = () => this.summary();

  private apply(
    client: string,
    base: number,
    { put = [], remove = [], delete: deleted = false, ...fields }: TrackEdit,
  ) {
    const row = this.rows.get(fields.key);
    const blank = { taxon: null, attributes: {}, lineage: "", conflict_of: "", sides: null, keyframes: [] };
    const conflict = row && row.revision > base && row.track.client !== client;
    const from = row && (conflict || !row.deleted) ? row.track : blank;
    const replaced = new Set([...remove, ...put.map(({ frame }) => frame)]);
    const keyframes = [...from.keyframes.filter(({ frame }) => !replaced.has(frame)), ...put];
    const given = { client, number: row && !conflict ? row.track.number : this.rows.size + 1 };
    const track = { ...from, ...fields, ...given, keyframes: keyframes.sort((a, b) => a.frame - b.frame) };
    if (conflict) Object.assign(track, { key: `${track.key} copy`, conflict_of: track.key });
    this.rows.set(track.key, { track, deleted, revision: this.revision });
  }
}

export class FakeShelf implements Shelf {
  items: Unsent[] = [];

  list = async () => structuredClone(this.items);

  async put(unsent: Unsent) {
    this.items.push(structuredClone(unsent));
  }

  async remove(sent: Unsent[]) {
    const same = (a: Unsent, b: Unsent) => a.client === b.client && a.edit.sequence === b.edit.sequence;
    this.items = this.items.filter((item) => !sent.some((other) => same(item, other)));
  }
}
