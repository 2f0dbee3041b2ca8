import { ApiError, reasonOf } from "../../api/client";
import { Emitter } from "../../ui/emitter";
import { Preference } from "../../ui/preference";
import type { CheckServer, NewCheck } from "./server";

/** A check on its way to the server, or the taking back of one. */
export interface Answer {
  video: number;
  frameId: string;
  /** Says which frame it is, also on another sample's page. */
  title: string;
  check: NewCheck;
  takesBack?: boolean;
  refusal?: string;
}

const RETRY_MS = 3000;
/** Sending the same again cannot help. Being signed out is not among them: signing in does help. */
const REFUSED = [400, 404, 413];

const isSame = (a: Answer, b: Answer) => a.check.key === b.check.key && a.takesBack === b.takesBack;

/** One person's answers, in order, each kept in this browser until the server has it. Any tab may send one. */
export class CheckOutbox {
  readonly changed = new Emitter();
  /** The server has taken an answer, or refused it. */
  readonly answered = new Emitter<[answer: Answer, taken: boolean]>();
  /** Why sending fails, while it is tried again. */
  problem: string | null = null;
  private answers: Answer[];
  private sending = false;

  constructor(
    private readonly server: CheckServer,
    private readonly shelf: string,
  ) {
    this.answers = new Preference<Answer[]>(shelf, []).value;
    void this.send();
  }

  get waiting(): Answer[] {
    return this.answers.filter(({ refusal }) => !refusal);
  }

  get refused(): Answer[] {
    return this.answers.filter(({ refusal }) => refusal);
  }

  add(answer: Answer): void {
    this.edit((answers) => [...answers, answer]);
    void this.send();
  }

  discard(answer: Answer): void {
    this.edit((answers) => answers.filter((each) => !isSame(each, answer)));
  }

  private edit(change: (answers: Answer[]) => Answer[]): void {
    this.answers = change(this.answers);
    const kept = new Preference<Answer[]>(this.shelf, []); // read afresh: another tab may have added its own
    kept.value = change(kept.value);
    this.changed.emit();
  }

  private async send(): Promise<void> {
    if (this.sending) return;
    this.sending = true;
    for (let next = this.waiting[0]; next; next = this.waiting[0]) await this.deliver(next);
    this.sending = false;
  }

  private async deliver(answer: Answer): Promise<void> {
    const { video, check, takesBack } = answer;
    try {
      await (takesBack ? this.server.takeBack(video, check.key) : this.server.check(video, check));
      this.problem = null;
      this.discard(answer);
      this.answered.emit(answer, true);
    } catch (error) {
      if (error instanceof ApiError && REFUSED.includes(error.status)) {
        const refusal = reasonOf(error);
        this.problem = null;
        this.edit((answers) => answers.map((each) => (isSame(each, answer) ? { ...each, refusal } : each)));
        this.answered.emit(answer, false);
        return;
      }
      this.problem = reasonOf(error);
      this.changed.emit();
      await new Promise((wake) => setTimeout(wake, RETRY_MS));
    }
  }
}
