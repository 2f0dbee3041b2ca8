import { Follow } from "./follow";
import { Match } from "./match";
import type { BonusProps } from "./parts";

/** One bonus level, from loading to its result. `onDone` gets the points, which the server has already added. */
export function Bonus({ kind, ...props }: BonusProps & { kind: "follow" | "match" }) {
  return kind === "follow" ? <Follow {...props} /> : <Match {...props} />;
}
