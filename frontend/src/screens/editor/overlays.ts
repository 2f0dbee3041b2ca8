import type { Store } from "../../model";
import { openGroundTruth } from "../../sync";
import type { EditorState, SharedGroundTruth } from "./state";

export interface Overlay extends SharedGroundTruth {
  store: Store;
}

/** Other people's shared ground truths, each fetched when it is first shown. */
export class Overlays {
  private readonly wanted = new Set<number>();
  private readonly opened = new Map<number, Overlay | "loading">();

  constructor(private readonly editor: Pick<EditorState, "changed" | "say">) {}

  has(id: number): boolean {
    return this.wanted.has(id);
  }

  get shown(): Overlay[] {
    return [...this.wanted].map((id) => this.opened.get(id)).filter((overlay) => typeof overlay === "object");
  }

  async toggle(other: SharedGroundTruth): Promise<void> {
    const { changed } = this.editor;
    if (!this.wanted.delete(other.id)) this.wanted.add(other.id);
    changed.emit();
    if (this.opened.has(other.id)) return;
    this.opened.set(other.id, "loading");
    try {
      const { store } = await openGroundTruth(other.id);
      store.subscribe(() => changed.emit());
      this.opened.set(other.id, { ...other, store });
      changed.emit();
    } catch {
      this.opened.delete(other.id);
      this.wanted.delete(other.id);
      this.editor.say(`The work of ${other.label} could not be loaded.`);
    }
  }
}
