import type { PanelProps } from "./panel";

export function Compare({ editor }: PanelProps) {
  const { overlays, props, session } = editor;
  const share = (shared: boolean) =>
    session.share(shared).catch(() => editor.say("Sharing could not be changed. Try again in a moment."));
  return (
    <div class="editor-form">
      <p class="muted">
        {props.others.length
          ? "Lay shared work over this, in dashed white."
          : "Nobody has shared their work on this video. When someone does, you can lay it over this here."}
      </p>
      {props.others.map((other) => (
        <label key={other.id}>
          <input type="checkbox" checked={overlays.has(other.id)} onChange={() => overlays.toggle(other)} />
          {other.label}
        </label>
      ))}
      {editor.editable && (
        <label>
          <input
            type="checkbox"
            checked={session.shared}
            onChange={({ currentTarget }) => share(currentTarget.checked)}
          />
          Let others see my work
        </label>
      )}
    </div>
  );
}
