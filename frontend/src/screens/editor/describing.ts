/** The attributes of fish in the editor: setting them, the values that new fish get, and the filter. */
import {
  type Attribute,
  type AttributeFilter,
  attributeValue,
  filtersOf,
  offeredValues,
  passesFilter,
  trackPassesFilter,
  valueText,
} from "../../attributes/attributes";
import {
  type FrameObject,
  nearestSighting,
  requireTrack,
  setAttribute,
  stateAt,
  type Track,
} from "../../model";
import type { Command } from "../../ui/commands";
import type { EditorState } from "./state";

export const attributeFieldId = (position: number): string => `attribute-${position}`;

export const shortcutName = (digit: string): string => `Shift+${digit}`;

export class FishDescribing {
  readonly attributes: readonly Attribute[];
  readonly filters: readonly AttributeFilter[];
  filter: AttributeFilter | null = null;
  /** What new fish get, by the attribute's key. */
  inHand: ReadonlyMap<string, unknown> = new Map();
  private listed: { inputs: unknown[]; tracks: readonly Track[] } = { inputs: [], tracks: [] };

  constructor(private readonly editor: EditorState) {
    const isText = ({ kind }: Attribute) => Number(kind === "text");
    this.attributes = editor.props.attributes.toSorted((a, b) => isText(a) - isText(b));
    this.filters = this.attributes.flatMap(filtersOf);
  }

  /** The selected fish's value on this frame, or else the one that new fish get. */
  valueOf(attribute: Attribute): unknown {
    const { track, frame } = this.editor;
    if (!track) return this.inHand.get(attribute.key) ?? null;
    return attributeValue(attribute, { track, attributes: stateAt(track, frame)?.attributes });
  }

  /** A measurement or a remark is about one fish, so new fish never get one. */
  canSet(attribute: Attribute): boolean {
    const { editable, track, frame } = this.editor;
    if (!editable) return false;
    if (!track) return offeredValues(attribute).length > 0;
    return attribute.applies_to === "track" || stateAt(track, frame) !== null;
  }

  /** What sets the attribute of the fish and frame of this moment, even if it is called once they have changed. */
  setterOf(attribute: Attribute): (value: unknown) => void {
    const { editor } = this;
    const { store, selected, frame } = editor;
    return (value) =>
      editor.attempt(() => {
        if (selected !== null) setAttribute(store, selected, frame, attribute, value);
        else this.inHand = new Map(this.inHand).set(attribute.key, value);
      });
  }

  /** Run `create`, and give the fish whose key it returns those values in hand that it lacks, as one step to undo. */
  describeNew(create: () => string, label = "New fish"): string {
    const { store } = this.editor;
    const given = this.attributes.filter(({ key }) => (this.inHand.get(key) ?? null) !== null);
    if (!given.length) return create();
    return store.transact(label, () => {
      const fish = create();
      const track = requireTrack(store, fish);
      const { frame = 0, attributes } = nearestSighting(track, 0) ?? {};
      for (const attribute of given.filter((each) => attributeValue(each, { track, attributes }) === null))
        setAttribute(store, fish, frame, attribute, this.inHand.get(attribute.key));
      return fish;
    });
  }

  /** What to tell of merging `other` into `track`, where they differ and only one value can stay. */
  describeClashes(track: Track, other: Track): string {
    const clashes = this.attributes.flatMap((attribute) => {
      const [kept, lost] = [track, other].map((each) =>
        valueText(attributeValue(attribute, { track: each }), attribute),
      );
      return kept && lost && kept !== lost ? ` ${attribute.name} stays ${kept}, not ${lost}.` : [];
    });
    return clashes.join("");
  }

  /** Carry on from the editor of another chapter. */
  takeOver({ inHand, filter }: FishDescribing): void {
    this.inHand = inHand;
    this.filter = this.filters.find(({ label }) => label === filter?.label) ?? null;
  }

  setFilter(filter: AttributeFilter | null): void {
    this.filter = filter;
    this.editor.changed.emit();
  }

  /** The selected fish always passes, so that it does not vanish as it is described. */
  passes(object: FrameObject): boolean {
    return !this.filter || object.track.key === this.editor.selected || passesFilter(this.filter, object);
  }

  /** The fish that pass the filter on some frame. */
  get tracks(): readonly Track[] {
    const { filter } = this;
    const { store, selected } = this.editor;
    const all = store.tracks();
    if (!filter) return all;
    const inputs = [all, filter, selected];
    if (inputs.some((input, i) => input !== this.listed.inputs[i])) {
      const tracks = all.filter((track) => track.key === selected || trackPassesFilter(filter, track));
      this.listed = { inputs, tracks };
    }
    return this.listed.tracks;
  }

  get commands(): Command[] {
    const { editor } = this;
    const command = (digit: string, label: string, run: () => void): Command => ({
      ...{ id: `attribute-${digit}`, label, group: "Attributes", keys: [shortcutName(digit)] },
      enabled: () => editor.editable,
      run,
    });
    return this.attributes.flatMap((attribute, position) => {
      const { name, kind, shortcut, choices } = attribute;
      const set = (value: unknown) => {
        this.setterOf(attribute)(value);
        if (!editor.track) editor.say(`New fish get ${name}: ${valueText(value, attribute)}.`);
      };
      if (kind === "choice")
        return choices.flatMap(({ shortcut: digit, label, value }) =>
          digit ? command(digit, `${name}: ${label}`, () => set(value)) : [],
        );
      if (!shortcut) return [];
      if (kind === "yes_no")
        return command(shortcut, `${name}: yes, or no`, () => set(this.valueOf(attribute) !== true));
      return command(shortcut, `Type ${name}`, () => {
        if (this.canSet(attribute)) document.getElementById(attributeFieldId(position))?.focus();
        else editor.say(`Select a fish that is in view to give its ${name}.`);
      });
    });
  }
}
