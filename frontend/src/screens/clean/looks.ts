import { IGNORED, type Look } from "../../grid/grid";
import type { Brush } from "./cleaning";

export const LOOKS: Record<Brush, Look> = {
  different: { tone: "red", icon: "close", word: "Different" },
  bad: { tone: "black", icon: "trash", word: "Bad image" },
  ignore: { ...IGNORED, word: "Ignore from here on" },
};
