import { CommandButton } from "../ui/command-button";
import { type Command, commandById } from "../ui/commands";
import { useUpdates } from "../ui/hooks";
import { Icon } from "../ui/icons";
import type { Viewport } from "./viewport";

const ZOOM_STEP = 1.4;

export function viewCommands(viewport: Viewport): Command[] {
  const shared = { group: "View", repeats: true };
  const zoom = (factor: number) => () => viewport.zoomBy(factor);
  return [
    { ...shared, id: "zoom-in", label: "Zoom in", icon: "plus", keys: ["+", "="], run: zoom(ZOOM_STEP) },
    { ...shared, id: "zoom-out", label: "Zoom out", icon: "minus", keys: ["-"], run: zoom(1 / ZOOM_STEP) },
    { ...shared, id: "fit", label: "Fit the picture", icon: "fit", keys: ["0"], run: () => viewport.fit() },
  ];
}

/** Zoom, fit, brightness and contrast. */
export function ViewControls({ viewport }: { viewport: Viewport }) {
  useUpdates(viewport.changed);
  const commands = viewCommands(viewport);
  const slider = (name: "brightness" | "contrast", label: string) => (
    <label>
      {label}
      <input
        type="range"
        min={0.4}
        max={3}
        step={0.05}
        value={viewport[name]}
        onInput={({ currentTarget }) => viewport.light({ [name]: currentTarget.valueAsNumber })}
      />
    </label>
  );
  return (
    <div class="view-controls">
      <CommandButton command={commandById(commands, "zoom-out")} />
      <span class="view-zoom">{Math.round(viewport.zoom * 100)}%</span>
      <CommandButton command={commandById(commands, "zoom-in")} />
      <CommandButton command={commandById(commands, "fit")} />
      <details class="view-light">
        <summary class="tool" title="Brightness and contrast" aria-label="Brightness and contrast">
          <Icon name="sun" />
        </summary>
        <div>
          {slider("brightness", "Brightness")}
          {slider("contrast", "Contrast")}
          <button type="button" class="tool" onClick={() => viewport.light({ brightness: 1, contrast: 1 })}>
            Reset
          </button>
        </div>
      </details>
    </div>
  );
}
