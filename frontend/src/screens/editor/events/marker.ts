import { findFish, type MarkedEvent, randomKey, type Track } from "../../../model";
import type { FrameWindow } from "../../../player";
import type { EditorState } from "../state";

export const EVENT_KEY = "Shift+B";

/** Marking events: the one that has been started, and the one in the dialog. */
export class EventMarker {
  /** The frame on which the event being marked began. */
  from: number | null = null;
  /** The event in the dialog, with the keys of the fish that are ticked at first. */
  draft: { event: MarkedEvent; chosen: string[] } | null = null;
  private picked = new Set<string>();
  private found = { version: -1, fish: new Map<MarkedEvent, Track[]>() };

  constructor(private readonly editor: EditorState) {
    editor.changed.subscribe(() => this.from !== null && this.pick());
  }

  /** The person's own events and the confirmed detections, in order. */
  get all(): MarkedEvent[] {
    const { store, session } = this.editor;
    return [...store.events, ...session.confirmed].sort((a, b) => a.start - b.start || a.stop - b.stop);
  }

  /** This ground truth's labels, and then the project's. */
  get labels(): string[] {
    const { store, session } = this.editor;
    return [...new Set([...store.events.map(({ label }) => label), ...session.labels])];
  }

  /** From where the event being marked began, to the frame on show. */
  get range(): FrameWindow | null {
    const [from, { frame }] = [this.from, this.editor];
    return from === null ? null : { start: Math.min(from, frame), stop: Math.max(from, frame) + 1 };
  }

  isDetected(event: MarkedEvent): boolean {
    return this.editor.session.confirmed.includes(event);
  }

  fishOf(event: MarkedEvent): Track[] {
    const { store } = this.editor;
    if (this.found.version !== store.version) this.found = { version: store.version, fish: new Map() };
    const fish = this.found.fish.get(event) ?? [
      ...new Set(event.fish.flatMap((one) => findFish(store, one))),
    ];
    this.found.fish.set(event, fish);
    return fish;
  }

  /** Start an event on this frame or end it here. A range chosen on the timeline is both at once. */
  toggle(): void {
    const { editor } = this;
    if (this.from === null) this.picked.clear();
    this.pick();
    const range = this.range ?? editor.range;
    this.from = range ? null : editor.frame;
    if (range) this.open({ key: randomKey(), ...range, label: "", fish: [] }, [...this.picked]);
    editor.set({ range: null });
  }

  open(event: MarkedEvent, chosen = this.fishOf(event).map(({ key }) => key)): void {
    this.editor.player.pause();
    this.draft = { event, chosen };
    this.editor.changed.emit();
  }

  close(): void {
    [this.from, this.draft] = [null, null];
    this.editor.changed.emit();
  }

  private pick(): void {
    if (this.editor.selected !== null) this.picked.add(this.editor.selected);
  }
}
