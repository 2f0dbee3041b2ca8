/** Giving a fish a value of one of the project's attributes. */
import { EditError } from "./changes";
import { replaceTracks, requireTrack, setState } from "./operations";
import type { Store } from "./store";
import { type Attributes, type Keyframe, stateAt } from "./track";

/** The server's limit on the JSON of one track's or object's attributes. */
const MAX_CHARACTERS = 2000;

export interface AttributeSlot {
  readonly key: string;
  readonly name: string;
  readonly applies_to: "track" | "object";
}

function withValue(attributes: Attributes | null, key: string, value: unknown): Attributes {
  const others = Object.entries(attributes ?? {}).filter(([name]) => name !== key);
  if (value === null) return Object.fromEntries(others);
  const changed = Object.fromEntries([...others, [key, value]]);
  if (JSON.stringify(changed).length > MAX_CHARACTERS)
    throw new EditError("That is more text than a fish can hold. Shorten it.");
  return changed;
}

function keyframeWithValue(keyframe: Keyframe, key: string, value: unknown): Keyframe {
  if ((keyframe.attributes?.[key] ?? null) === value) return keyframe;
  const attributes = withValue(keyframe.attributes, key, value);
  return { ...keyframe, attributes: Object.keys(attributes).length ? attributes : null };
}

/**
 * A value of null takes it away. A track's replaces any that its frames had. An object's holds from `frame` until
 * the next keyframe that a person made.
 */
export function setAttribute(
  store: Store,
  fish: string,
  frame: number,
  { key, name, applies_to }: AttributeSlot,
  value: unknown,
): void {
  const [track, label] = [requireTrack(store, fish), `Set ${name}`];
  const whole = track.attributes[key] ?? null;
  const rewrite = (onTrack: unknown, onKeyframe: (keyframe: Keyframe) => unknown) => {
    const keyframes = track.keyframes.map((each) => keyframeWithValue(each, key, onKeyframe(each)));
    const moved = keyframes.some((keyframe, i) => keyframe !== track.keyframes[i]);
    if (!moved && onTrack === whole) return;
    const attributes = onTrack === whole ? track.attributes : withValue(track.attributes, key, onTrack);
    replaceTracks(store, label, {
      [fish]: { ...track, attributes, keyframes: moved ? keyframes : track.keyframes },
    });
  };
  if (applies_to === "track") {
    rewrite(value, () => null);
    return;
  }
  const state = stateAt(track, frame);
  if (state && (state.attributes?.[key] ?? whole) === value) return;
  store.transact(label, () => {
    // A value on the track would show through wherever a frame has none.
    if (whole !== null) rewrite(null, ({ attributes }) => attributes?.[key] ?? whole);
    setState(store, label, fish, frame, (keyframe) => keyframeWithValue(keyframe, key, value));
  });
}
