import { api, type Schemas, unwrap } from "../../api/client";
import type { Range } from "../../model";
import { type PeriodChange, periodCountAfter } from "../../model/changes";
import { formatTime } from "../../player";
import { Preference } from "../../ui/preference";
import { counted } from "../../ui/words";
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

/** The deployment's periods. A change to one is an edit like any other. */
export class Periods {
  known: Schemas["VideoPeriods"];
  /** The length that the key gives a period. */
  readonly minutes: Preference<number>;
  /** The changes that `known` does not show yet. */
  private readonly pending: PeriodChange[] = [];
  private seenArrivals = 0;
  private isReading = false;

  constructor(private readonly editor: EditorState) {
    this.known = editor.props.periods;
    this.minutes = new Preference(`editor period minutes ${editor.props.userId}`, USUAL_MINUTES);
    editor.store.onEdit(({ period }) => period && this.pending.push(period));
    editor.session.subscribe(() => void this.refresh());
    void this.refresh();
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
    const unanswered = pending.at(-1);
    if (another && unanswered?.after?.frame === editor.frame) return; // a double press
    const after = { start: 0, end: this.minutes.value * 60, frame: editor.frame };
    const known = unanswered ? periodCountAfter(unanswered) : this.all.length;
    let period: PeriodChange = { name: this.unusedName(known), before: null, after, known };
    if (unanswered && !another) period = { ...period, name: unanswered.name, before: unanswered.after };
    else if (current && !another)
      period = { ...period, name: current.name, before: { start: current.start, end: current.end } };
    editor.store.commit(period.before ? "Move the period" : "Add a period", { period });
    const when = formatTime(this.known.offset + editor.player.timeOf(editor.frame));
    const subject = period.name || "The period";
    editor.say(`${subject} starts here, at ${when}, and lasts ${counted(this.minutes.value, "minute")}.`);
  }

  private unusedName(count: number): string {
    if (!count) return "";
    let number = count + 1;
    while ([...this.all, ...this.pending].some(({ name }) => name === `Period ${number}`)) number++;
    return `Period ${number}`;
  }

  /** Read the periods again once this page's changes are saved, or another page's edits have arrived. */
  private async refresh(): Promise<void> {
    const { editor, pending } = this;
    const [{ arrivals, unsaved }, saved] = [editor.session, pending.length];
    if (this.isReading || unsaved || (!saved && arrivals === this.seenArrivals)) return;
    this.isReading = true;
    const params = { path: { video_id: editor.props.video.id } };
    const known = await unwrap(api.GET(ROUTE, { params })).catch(() => null);
    this.isReading = false;
    if (!known) return; // the session's next news tries again
    [this.known, this.seenArrivals] = [known, arrivals];
    pending.splice(0, saved);
    editor.changed.emit();
    await this.refresh();
  }
}
