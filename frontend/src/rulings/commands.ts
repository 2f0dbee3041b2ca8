import { type Command, listKeysCommand } from "../ui/commands";
import { FishAddition, FishCorrection } from "./correction";
import type { RulingScreen } from "./screen";

const group = "Rule";

/** Y and X are the editor's keys for a proposal, and G, K and Ctrl+K its keys for a fish. */
export function rulingCommands(bench: RulingScreen): Command[] {
  const enabled = () => !!bench.subject && !bench.correction;
  const editing = () => !!bench.correction;
  const edited = () => !!bench.correction?.keyframes.length;
  const undo = () => {
    const { last } = bench.rulings;
    if (last) bench.takeBack(last);
  };
  const edit = () => {
    const { subject } = bench;
    bench.player.pause();
    if (subject) bench.set({ correction: new FishCorrection(bench, subject) });
  };
  const add = () => {
    bench.player.pause();
    bench.set({ correction: new FishAddition(bench) });
  };
  const correct = () => {
    bench.player.pause();
    bench.set({ dialog: "details" });
  };
  const save = () =>
    bench.addition
      ? bench.set({ dialog: "species" })
      : bench.rule({ verdict: "edit", keyframes: bench.correction?.wire });
  return [
    {
      ...{ id: "accept", label: "Accept", group, icon: "check", keys: ["Y"], enabled },
      run: () => bench.rule({ verdict: "accept" }),
    },
    {
      ...{ id: "reject", label: "Reject", group, icon: "close", keys: ["X"], enabled },
      run: () => bench.rule({ verdict: "reject" }),
    },
    { id: "edit", label: "Edit the shape", group, icon: "redraw", keys: ["G"], enabled, run: edit },
    {
      ...{ id: "species", label: "Search all species", group, icon: "search", keys: ["Ctrl+K"], enabled },
      run: () => bench.set({ dialog: "species" }),
    },
    {
      ...{ id: "details", label: "Correct the count or attributes", group, icon: "tag", keys: ["Q"] },
      enabled: () => enabled() && !!bench.subject?.markAt(bench.subject.place.frame),
      run: correct,
    },
    {
      ...{ id: "add", label: "Add a missed fish", group, icon: "plus", keys: ["M"], run: add },
      enabled: () => bench.canRule && !editing(),
    },
    {
      ...{ id: "undo", label: "Undo your last ruling", group, icon: "undo", keys: ["Ctrl+Z"], run: undo },
      enabled: () => !editing() && !!bench.rulings.last,
    },
    {
      ...{ id: "save-edit", label: "Save the edit", group: "Edit", icon: "check", keys: ["Enter", "Y"] },
      enabled: edited,
      run: save,
    },
    {
      ...{ id: "pin", label: "Keep this frame as it is", group: "Edit", icon: "keyframe", keys: ["K"] },
      enabled: editing,
      run: () => bench.correction?.pin(),
    },
    {
      ...{ id: "undo-drag", label: "Undo the last drag", group: "Edit", icon: "undo", keys: ["Ctrl+Z"] },
      enabled: edited,
      run: () => bench.correction?.undo(),
    },
    {
      ...{ id: "cancel-edit", label: "Drop the edit", group: "Edit", icon: "close", keys: ["Esc"] },
      enabled: editing,
      run: () => bench.set({ correction: null }),
    },
    { ...listKeysCommand("View", () => bench.set({ dialog: "keys" })), icon: "help" },
  ];
}
