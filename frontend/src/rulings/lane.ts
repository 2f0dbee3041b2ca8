import { MUTED, TEXT } from "../canvas/colours";
import type { Lane } from "../player";
import type { RulingScreen } from "./screen";

/** Where experts have ruled, striped for a rejection. During an edit, its keyframes instead. */
export function rulingsLane({ rulings, correction }: RulingScreen): Lane {
  return {
    id: "rulings",
    label: correction ? "Your edit" : "Rulings",
    draw(painter) {
      for (const { frame } of correction?.keyframes ?? []) painter.diamond(frame, TEXT);
      for (const { start, stop, verdict } of correction ? [] : rulings.all) {
        painter.bar(start, stop, MUTED, 8);
        if (verdict === "reject") painter.hatch(start, stop, 8);
      }
    },
  };
}
