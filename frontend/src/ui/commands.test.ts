import { expect, it } from "vitest";
import { describeKeyPress } from "./commands";

const NONE = { code: "", ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };

it.each([
  [{ key: " " }, "Space"],
  [{ key: "F" }, "F"],
  [{ key: "?", shiftKey: true }, "?"],
  [{ key: "z", metaKey: true, shiftKey: true }, "Ctrl+Shift+Z"],
  [{ key: "µ", code: "KeyM", altKey: true }, "Alt+M"],
  [{ key: "а", code: "KeyF" }, "F"],
  [{ key: "1", code: "Digit1", shiftKey: true }, "1"],
  [{ key: "ArrowLeft", shiftKey: true }, "Shift+←"],
])("reads %o as %s", (press, name) => expect(describeKeyPress({ ...NONE, ...press })).toBe(name));
