import type { Command } from "./commands";
import { Dialog } from "./dialog";

interface Props {
  commands: readonly Command[];
  /** What the mouse does, as [gesture, effect]. */
  gestures: readonly (readonly [string, string])[];
  onClose: () => void;
}

/** Every key, read from the table that the keyboard itself uses. */
export function KeysDialog({ commands, gestures, onClose }: Props) {
  const keyed = commands.filter(({ keys }) => keys?.length);
  const shown = (keys: string[] = []) => (keys.length > 3 ? [`${keys[0]}–${keys.at(-1)}`] : keys);
  const line = (label: string, keys: string[]) => (
    <div key={label}>
      <dt>{label}</dt>
      <dd>
        {keys.map((key) => (
          <kbd key={key}>{key}</kbd>
        ))}
      </dd>
    </div>
  );
  return (
    <Dialog title="Keys" wide onClose={onClose}>
      <div class="key-groups">
        {[...new Set(keyed.map(({ group }) => group))].map((name) => (
          <section key={name}>
            <h3>{name}</h3>
            <dl>
              {keyed.filter(({ group }) => group === name).map(({ label, keys }) => line(label, shown(keys)))}
            </dl>
          </section>
        ))}
        <section>
          <h3>Mouse</h3>
          <dl>{gestures.map(([gesture, effect]) => line(effect, [gesture]))}</dl>
        </section>
      </div>
    </Dialog>
  );
}
