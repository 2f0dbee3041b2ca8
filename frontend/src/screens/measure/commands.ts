import { type ImagePoint, imagePoint, screenPoint } from "../../geometry";
import { type Player, playerCommands, viewCommands } from "../../player";
import { clamp } from "../../player/video";
import { DIGITS } from "../../species/species";
import { type Command, listKeysCommand } from "../../ui/commands";
import type { Measuring, View } from "./measuring";
import type { Peak } from "./server";

export type Players = { main: Player; other: Player | null };
export type DialogName = "keys" | "species";

export const GESTURES = [
  ["Click", "Put the snout, and then the tail"],
  ["Drag", "Move a point, under the magnifier"],
  ["Wheel", "Zoom"],
  ["Right drag", "Move the picture"],
] as const;

const NUDGES: Record<string, [number, number]> = { I: [0, -1], J: [-1, 0], K: [0, 1], L: [1, 0] };
const LONG_NUDGE = 10;
const group = "Measure";

export const insidePicture = ({ x, y }: ImagePoint, { picture }: Player): ImagePoint =>
  imagePoint(clamp(x, 0, picture.width), clamp(y, 0, picture.height));

export function measurePeak(work: Measuring, { video, frame, taxon, url }: Peak): void {
  if (video === work.props.video.id) void work.walkThrough(frame, taxon);
  else location.assign(`${url}&taxon=${taxon ?? ""}`);
}

/** The MaxN frame after the one that is being measured, or else this video's first. */
export function nextPeak({ props, walk }: Measuring): Peak | undefined {
  const here = (peak: Peak) => peak.video === props.video.id;
  const at = props.peaks.findIndex(
    (peak) => here(peak) && peak.frame === walk?.frame && peak.taxon === walk.fish[0]?.taxon,
  );
  return at >= 0 ? props.peaks[at + 1] : (props.peaks.find(here) ?? props.peaks[0]);
}

/** Points by keyboard. A run of nudges is one step of undo, and ends when the key is let go. */
function pointCommands(work: Measuring, players: Players): Command[] {
  const viewOf = (place: number): View => (work.isStereo && place > 1 ? "other" : "main");
  const hasPoints = () => work.draft?.frame === work.frame && !!work.draft?.points.length;
  return [
    {
      ...{ id: "put", label: "Put the next point in the middle of the view", group, keys: ["A"] },
      enabled: () => work.missing === "points",
      run() {
        const view = viewOf(work.draft?.points.length ?? 0);
        const { viewport } = players[view] ?? players.main;
        const middle = viewport.toImage(screenPoint(viewport.width / 2, viewport.height / 2));
        if (work.press(view, middle, -1)) work.release();
      },
    },
    {
      ...{ id: "point", label: "Choose the next point", group, keys: ["S"], enabled: hasPoints },
      run: () => work.set({ active: (work.active + 1) % (work.draft?.points.length ?? 1) }),
    },
    ...["", "Shift+"].map(
      (shift): Command => ({
        ...{ id: `${shift}nudge`, label: `Move it by ${shift ? "ten pixels" : "a pixel"}`, group },
        ...{ keys: Object.keys(NUDGES).map((key) => shift + key), repeats: true, enabled: hasPoints },
        run({ key, held }) {
          const [point, player] = [work.draft?.points[work.active], players[viewOf(work.active)]];
          const [x = 0, y = 0] = (NUDGES[key.slice(-1)] ?? []).map((way) => way * (shift ? LONG_NUDGE : 1));
          if (!point || !player) return;
          work.drag(insidePicture(imagePoint(point.x + x, point.y + y), player));
          if (!held) addEventListener("keyup", () => work.release(), { once: true });
        },
      }),
    ),
  ];
}

function walkCommands(work: Measuring): Command[] {
  const step = (id: string, label: string, by: number, key: string): Command => {
    const frame = work.walk?.frame ?? work.frame ?? 0;
    const fish = work.walk?.fish ?? work.factsOf(work.frame)?.fish ?? [];
    const at = (work.walk?.at ?? -1) + by;
    return {
      ...{ id, label, group, icon: by > 0 ? "nextKey" : "previousKey", keys: [key] },
      enabled: () => at in fish,
      run: () => work.aimAt(frame, fish, at),
    };
  };
  const peak = nextPeak(work);
  return [
    step("next-fish", "Next marked fish", 1, "R"),
    step("previous-fish", "Previous marked fish", -1, "E"),
    {
      ...{ id: "peak", label: work.walk ? "Next MaxN frame" : "Measure the MaxN frame", group },
      ...{ icon: "onward", keys: ["M"], enabled: () => peak !== undefined },
      run: () => peak && measurePeak(work, peak),
    },
  ];
}

export function measureCommands(
  work: Measuring,
  players: Players,
  open: (dialog: DialogName) => void,
): Command[] {
  const names = work.species.quick.flatMap((taxon, slot): Command[] =>
    taxon
      ? [
          {
            ...{ id: `name-${taxon.id}`, label: taxon.name, group: "Species" },
            keys: DIGITS.slice(slot, slot + 1),
            run: () => work.describe({ taxon: taxon.id }),
          },
        ]
      : [],
  );
  const views = viewCommands(players.main.viewport).map((command, place): Command => {
    const twin = players.other && viewCommands(players.other.viewport)[place];
    const run: Command["run"] = (press) => {
      command.run(press);
      twin?.run(press);
    };
    return { ...command, run };
  });
  return [
    {
      ...{ id: "accept", label: "Keep it, and go on", group, icon: "check", keys: ["Enter", "Y"] },
      enabled: () => !work.missing,
      run: () => work.finish(),
    },
    {
      ...{ id: "drop", label: "Let go of this fish", group, keys: ["Esc"] },
      run() {
        if (work.isDragging) work.cancelDrag();
        else if (work.draft || work.viewed) work.drop();
        else work.set({ walk: null, notice: "" });
      },
    },
    {
      ...{ id: "remove", label: "Remove this length", group, icon: "trash", keys: ["Del", "Backspace", "X"] },
      enabled: () => work.draft !== null,
      run: () => work.remove(),
    },
    {
      ...{ id: "undo", label: "Undo", group, icon: "undo", keys: ["Ctrl+Z"] },
      enabled: () => work.canUndo,
      run: () => work.undo(),
    },
    {
      ...{ id: "redo", label: "Redo", group, icon: "redo", keys: ["Ctrl+Shift+Z", "Ctrl+Y"] },
      enabled: () => work.ledger.canRedo,
      run: () => work.redo(),
    },
    ...walkCommands(work),
    ...pointCommands(work, players),
    listKeysCommand(group, () => open("keys")),
    ...names,
    { id: "species", label: "Choose…", group: "Species", keys: ["Ctrl+K"], run: () => open("species") },
    ...playerCommands(players.main),
    ...views,
  ];
}
