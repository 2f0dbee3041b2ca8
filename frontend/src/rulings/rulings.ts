import { ApiError, reasonOf } from "../api/client";
import { randomKey } from "../model";
import { Emitter } from "../ui/emitter";
import { Preference } from "../ui/preference";
import type { NewRuling, Ruling, RulingServer } from "./server";

export type RulingPlace = Pick<Ruling, "frame" | "box" | "start" | "stop" | "taxon">;

/** A ruling as it is shown. Its id is a string until the server has it. */
export type RulingEntry = Omit<Ruling, "id" | "video" | "created_at"> & { id: number | string };

/** A change that the server has not taken yet. */
export type UnsentRuling = { key: string; refusal?: string } & (
  | { body: NewRuling; entry: RulingEntry }
  | { takeBack: RulingEntry }
);

const LEFT_OVER = "Left unsent in this browser.";
const RETRY_MS = 3000;
/** Sending the same again cannot help. Being signed out is not among them: signing in does help. */
const REFUSED = [400, 404, 409, 413];

/** A video's rulings. A change shows at once, and is kept in the browser until the server has it. */
export class Rulings {
  readonly changed = new Emitter();
  /** There may be a new version: one that holds every change so far, or one that a refusal hints at. */
  readonly rebuilt = new Emitter();
  /** Why sending fails, while it is tried again. */
  problem: string | null = null;
  loaded = false;
  rebuilding = false;
  private unsent: UnsentRuling[];
  private standing: Ruling[] = [];
  /** Those made on this page, for undo. */
  private made: RulingEntry["id"][] = [];
  private sending = false;
  /** Rises with every change, so that a reply from before it can be dropped. */
  private epoch = 0;
  private job: number | null = null;

  constructor(
    private readonly server: RulingServer,
    private readonly shelf: string,
  ) {
    // They may be old, or another expert's, so they are offered and not sent.
    this.unsent = new Preference<UnsentRuling[]>(shelf, []).value.map((each) => ({
      ...each,
      refusal: LEFT_OVER,
    }));
    void this.send();
  }

  /** Those that stand or soon will, newest first. */
  get all(): RulingEntry[] {
    const { waiting } = this;
    const gone = new Set(waiting.flatMap((each) => ("takeBack" in each ? each.takeBack.id : [])));
    const fresh = waiting.flatMap((each) => ("entry" in each ? each.entry : [])).reverse();
    return [...fresh, ...this.standing].filter(({ id }) => !gone.has(id));
  }

  /** Whether anything has been changed on this page. */
  get touched(): boolean {
    return this.epoch > 0;
  }

  get waiting(): UnsentRuling[] {
    return this.unsent.filter(({ refusal }) => !refusal);
  }

  get refused(): UnsentRuling[] {
    return this.unsent.filter(({ refusal }) => refusal);
  }

  /** What undo would take back. */
  get last(): RulingEntry | undefined {
    return this.all.find(({ id }) => this.made.includes(id));
  }

  rule(body: NewRuling, { frame, box, start, stop, taxon }: RulingPlace): RulingEntry {
    const key = randomKey();
    const entry = {
      ...{ id: key, verdict: body.verdict, dispute: body.dispute ?? "", expert: "you", summary: "" },
      ...{ frame, box, start, stop, taxon: body.taxon === undefined ? taxon : body.taxon },
    };
    this.made.push(key);
    this.edit((unsent) => [...unsent, { key, body, entry }]);
    return entry;
  }

  /** One that is still unsent is sent all the same, and then taken back: a lost reply may hide that it arrived. */
  takeBack(entry: RulingEntry): void {
    const key = randomKey();
    this.edit((unsent) => [...unsent, { key, takeBack: entry }]);
  }

  /** Send again all that was refused or left over. */
  retry(): void {
    this.edit((unsent) => unsent.map((each) => ({ ...each, refusal: undefined })));
  }

  discard(...keys: string[]): void {
    this.edit((unsent) => unsent.filter(({ key }) => !keys.includes(key)));
  }

  private edit(change: (unsent: UnsentRuling[]) => UnsentRuling[]): void {
    this.epoch++;
    this.unsent = change(this.unsent);
    const kept = new Preference<UnsentRuling[]>(this.shelf, []); // read afresh: another tab may have added its own
    kept.value = change(kept.value);
    this.changed.emit();
    void this.send();
  }

  private async send(): Promise<void> {
    if (this.sending) return;
    this.sending = true;
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      const { key } = next;
      try {
        await this.deliver(next);
        this.problem = null;
      } catch (error) {
        if (error instanceof ApiError && REFUSED.includes(error.status)) {
          const refusal = error.message;
          this.problem = null;
          this.edit((unsent) => unsent.map((each) => (each.key === key ? { ...each, refusal } : each)));
          this.rebuilt.emit();
        } else {
          this.problem = reasonOf(error);
          this.changed.emit();
          await new Promise((wake) => setTimeout(wake, RETRY_MS));
        }
      }
    }
    this.sending = false;
    await this.catchUp(this.epoch);
  }

  private async deliver(next: UnsentRuling): Promise<void> {
    if ("takeBack" in next) {
      const { id } = next.takeBack;
      // Still a string: the ruling was refused, so the server has nothing to take back.
      if (typeof id === "string") this.discard(id);
      else this.job = (await this.server.takeBack(id)).job;
      this.standing = this.standing.filter((each) => each.id !== id);
      return this.discard(next.key);
    }
    const { ruling, job } = await this.server.rule(next.body);
    this.job = job;
    this.standing = [ruling, ...this.standing.filter(({ id }) => id !== ruling.id)];
    this.made.push(ruling.id);
    const known = (each: UnsentRuling) =>
      "takeBack" in each && each.takeBack.id === next.key ? { ...each, takeBack: ruling } : each;
    this.edit((unsent) => unsent.filter(({ key }) => key !== next.key).map(known));
  }

  /** Fetch what other experts have ruled, and wait for the new version, unless a change overtakes either. */
  private async catchUp(epoch: number): Promise<void> {
    const { job } = this;
    this.rebuilding = job !== null;
    this.changed.emit();
    try {
      const standing = await this.server.list();
      if (epoch !== this.epoch) return;
      Object.assign(this, { standing, loaded: true });
      this.changed.emit();
      if (job === null) return;
      await this.server.finished(job);
      if (epoch !== this.epoch) return;
      Object.assign(this, { job: null, rebuilding: false });
      this.rebuilt.emit();
      this.changed.emit();
    } catch {
      setTimeout(() => epoch === this.epoch && this.catchUp(epoch), RETRY_MS);
    }
  }
}
