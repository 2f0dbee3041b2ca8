import type { Store, UndoStep } from "../../../model";

/** The order in which steps were made in several stores, each of which keeps its own. */
export class JointHistory {
  private readonly done: { store: Store; step: UndoStep }[] = [];
  private undone: Store[] = [];

  watch(store: Store): void {
    store.onStep((step) => {
      this.done.push({ store, step });
      this.undone = [];
    });
  }

  /** The store that undo would change. */
  get toUndo(): Store | null {
    return this.done[this.lastStanding]?.store ?? null;
  }

  get toRedo(): Store | null {
    return this.undone.findLast((store) => store.redoLabel !== null) ?? null;
  }

  undo(): UndoStep | null {
    const store = this.toUndo;
    if (!store) return null;
    this.done.length = this.lastStanding;
    this.undone.push(store);
    return store.undo();
  }

  redo(): UndoStep | null {
    const store = this.toRedo;
    if (!store) return null;
    this.undone.length = this.undone.lastIndexOf(store);
    const step = store.redo();
    if (step) this.done.push({ store, step });
    return step;
  }

  /** A step may have been overtaken by another tab. */
  private get lastStanding(): number {
    return this.done.findLastIndex(({ store, step }) => store.stands(step));
  }
}
