import { Preference } from "../../../ui/preference";
import type { EditorState } from "../state";
import { sendVerdicts } from "./server";

const RETRY_MS = 5000;

/** Saves rejections and their undoing. Those not yet sent wait in the browser, and survive a reload. */
export class Verdicts {
  /** Whether each lineage is rejected. */
  private readonly unsent: Preference<Record<string, boolean>>;
  private sending = false;

  constructor(
    private readonly editor: EditorState,
    saved: readonly string[],
  ) {
    const { store, props } = editor;
    this.unsent = new Preference(`unsent verdicts ${props.groundTruth}`, {});
    for (const lineage of [...saved, ...this.waiting(true)]) store.rejected.add(lineage);
    for (const lineage of this.waiting(false)) store.rejected.delete(lineage);
    store.onEdit(({ verdict }) => {
      if (!verdict) return;
      this.unsent.value = { ...this.unsent.value, [verdict.lineage]: verdict.rejected };
      void this.send();
    });
    void this.send();
  }

  private waiting(rejected: boolean): string[] {
    return Object.keys(this.unsent.value).filter((lineage) => this.unsent.value[lineage] === rejected);
  }

  private async send(): Promise<void> {
    if (this.sending) return;
    this.sending = true;
    try {
      while (Object.keys(this.unsent.value).length) {
        const sent = this.unsent.value;
        await sendVerdicts(this.editor.props.groundTruth, this.waiting(true), this.waiting(false));
        const since = Object.entries(this.unsent.value).filter(
          ([lineage, rejected]) => sent[lineage] !== rejected,
        );
        this.unsent.value = Object.fromEntries(since);
      }
    } catch {
      setTimeout(() => this.send(), RETRY_MS);
    }
    this.sending = false;
  }
}
