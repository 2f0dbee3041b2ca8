import { api, type Schemas, unwrap } from "../../api/client";
import type { Range } from "../../model";
import type { PeriodChange } from "../../model/changes";
import { formatTime } from "../../player";
import { Preference } from "../../ui/preference";
import { counted } from "../../ui/words";
import { reasonOf } from "./assist/server";
import type { EditorState } from "./state";

export type Period = Schemas["VideoPeriod"];

export const [PERIOD_KEY, ANOTHER_PERIOD_KEY] = ["Shift+P", "Alt+P"];
const ROUTE = "/api/videos/{video_id}/periods/";
const USUAL_MINUTES = 60;
export const MAX_MINUTES = 100_000;

export const periodName = ({ name }: Period): string => name || "The period";

export const framesOf = ({ frames: [within] }: Period): Range => [within?.[0] ?? 0, within?.[1] ?? 0];

/** The period that a time is in, and of several the latest to start. Failing that, the nearest. */
export function nearestPeriod(periods: readonly Period[], seconds: number): Period | null {
  const away = ({ start, end }: Period) => Math.max(0, (start ?? 0) - seconds, seconds - (end ?? Infinity));
  return periods.toSorted((a, b) => away(a) - away(b) || (b.start ?? 0) - (a.start ?? 0))[0] ?? null;
}

/** The deployment's periods. A change to one is a step in the editor's history, and is sent at once. */
export class Periods {
  known: Schemas["VideoPeriods"];
  /** The length that the key gives a period. */
  readonly minutes: Preference<number>;
  /** The changes that the server has not answered yet. */
  private readonly pending: PeriodChange[] = [];
  private sending = Promise.resolve();

  constructor(private readonly editor: EditorState) {
    this.known = editor.props.periods;
    this.minutes = new Preference(`editor period minutes ${editor.props.userId}`, USUAL_MINUTES);
    editor.store.onEdit(({ period }) => {
      if (!period) return;
      this.pending.push(period);
      this.sending = this.sending.then(() => this.send(period));
    });
  }

  get all(): Period[] {
    return this.known.periods;
  }

  /** The period whose MaxN is shown, and which the key moves. */
  get current(): Period | null {
    const { frame, player } = this.editor;
    const holdsFrame = (period: Period) => framesOf(period)[0] <= frame && frame < framesOf(period)[1];
    const holding = this.all.filter(holdsFrame);
    return nearestPeriod(holding.length ? holding : this.all, this.known.offset + player.timeOf(frame));
  }

  /** Why this person cannot set a period here, or "" if they can. */
  get obstacle(): string {
    if (!this.editor.props.setsPeriods) return "Only an expert or an admin can set a period.";
    return this.known.unsorted ? "An unsorted video has no period. Put it in a deployment first." : "";
  }

  /** Start the current period on the frame on show. With `another`, or if there is none, add one. */
  startHere(another = false): void {
    const { editor, pending, current } = this;
    if (this.obstacle) {
      editor.say(this.obstacle);
      return;
    }
    if (another && pending.length) return; // a double press
    const unanswered = pending.at(-1);
    const after = { start: 0, end: this.minutes.value * 60, frame: editor.frame };
    let period: PeriodChange = { name: this.unusedName(), before: null, after };
    if (unanswered) period = { name: unanswered.name, before: unanswered.after, after };
    else if (current && !another)
      period = { name: current.name, before: { start: current.start, end: current.end }, after };
    editor.store.commit(period.before ? "Move the period" : "Add a period", { period });
    const when = formatTime(this.known.offset + editor.player.timeOf(editor.frame));
    const subject = period.name || "The period";
    editor.say(`${subject} starts here, at ${when}, and lasts ${counted(this.minutes.value, "minute")}.`);
  }

  private unusedName(): string {
    if (!this.all.length) return "";
    let number = this.all.length + 1;
    while (this.all.some(({ name }) => name === `Period ${number}`)) number++;
    return `Period ${number}`;
  }

  private async send(change: PeriodChange): Promise<void> {
    const { editor } = this;
    const params = { path: { video_id: editor.props.video.id } };
    try {
      const body = { ...change, known: this.all.length };
      this.known = await unwrap(api.POST(ROUTE, { params, body, keepalive: true }));
    } catch (error) {
      editor.say(`The period was not saved. ${reasonOf(error)}`);
      this.known = await unwrap(api.GET(ROUTE, { params })).catch(() => this.known);
    }
    this.pending.shift();
    editor.changed.emit();
  }
}
