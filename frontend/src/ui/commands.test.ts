import { expect, it } from "vitest";
import { describeKeyPress, describeShiftedDigit } from "./commands";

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

it.each([
  [{ key: "!", code: "Digit1", shiftKey: true }, "Shift+1"],
  [{ key: "§", code: "Digit3", shiftKey: true }, "Shift+3"],
  [{ key: "é", code: "Digit2" }, "Shift+2"],
  [{ key: "2", code: "Digit2", shiftKey: true }, null],
  [{ key: "[", code: "Digit8", ctrlKey: true, altKey: true }, null],
])("reads %o as the shifted digit %s", (press, name) =>
  expect(describeShiftedDigit({ ...NONE, ...press })).toBe(name),
);
