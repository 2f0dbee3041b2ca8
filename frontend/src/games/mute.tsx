import { useUpdates } from "../ui/hooks";
import { sound } from "./sound";

const SPEAKER = "M4 9.5v5h3.5l5 4v-13l-5 4z";

export function MuteButton() {
  useUpdates(sound);
  const sign = sound.muted ? "M16.5 9.5l5 5M21.5 9.5l-5 5" : "M16 9a4 4 0 010 6M18.5 6a8 8 0 010 12";
  return (
    <button
      type="button"
      class="round"
      aria-label="Mute"
      aria-pressed={sound.muted}
      onClick={() => sound.toggle()}
    >
      <svg class="glyph" viewBox="0 0 24 24" aria-hidden="true">
        <path d={SPEAKER + sign} />
      </svg>
    </button>
  );
}
