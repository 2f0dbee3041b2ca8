import { playerCommands, viewCommands } from "../../player";
import { rulingCommands } from "../../rulings/commands";
import { DIGITS } from "../../species/species";
import type { Command } from "../../ui/commands";
import { answerOf, isDetail, namesProposed } from "./question";
import type { DisputeReview } from "./review";

const group = "Disputes";

export const GESTURES = [
  ["Drag", "Pan, or move the shape being edited"],
  ["Wheel", "Zoom"],
  ["Shift+drag", "Choose a stretch on the timeline"],
] as const;

/** The answers that people have proposed, on the number keys. Those that the question is about come first. */
export function answerCommands(review: DisputeReview): Command[] {
  const { versions, current, species } = review;
  const names = namesProposed(versions).map(({ taxon }) => ({
    id: `name-${taxon}`,
    label: species.nameOf(taxon),
    icon: "tag" as const,
    run: () => review.rule({ verdict: "rename", taxon }),
  }));
  const shapes = versions
    .filter(({ marked }) => marked)
    .map(({ ground_truth, author, marks }) => ({
      id: `take-${ground_truth}`,
      label:
        current && isDetail(current.kind)
          ? `As ${author} said: ${answerOf(current, marks, review.props.attributes)}`
          : `Take ${author}’s version`,
      icon: "box" as const,
      run: () => review.rule({ verdict: "edit", ground_truth }),
    }));
  const namesFirst = current?.kind === "presence" || current?.kind === "species";
  const others = current && isDetail(current.kind) ? [] : names;
  return (namesFirst ? [...names, ...shapes] : [...shapes, ...others]).map((each, index) => ({
    ...each,
    group,
    keys: DIGITS.slice(index, index + 1),
  }));
}

export function reviewCommands(review: DisputeReview): Command[] {
  const { player, viewport, excerpt, rulings, props } = review;
  const free = () => !!review.disputes && !review.correction;
  const inHand = () => !!review.current;
  const showNext = () => {
    const ids = review.versions.map(({ ground_truth }) => ground_truth);
    review.set({ alone: ids[ids.indexOf(review.alone ?? -1) + 1] ?? null, hidden: false });
  };
  return [
    ...rulingCommands(review),
    {
      ...{ id: "proposal", label: "A proposed name, or a person’s version", group: "Rule", keys: DIGITS },
      enabled: free,
      run: (press) => answerCommands(review)[DIGITS.indexOf(press.key)]?.run(press),
    },
    {
      ...{ id: "skip", label: "Skip to the next open dispute", group, icon: "nextKey", keys: ["R", "J"] },
      enabled: () => free() && (inHand() || review.open.length > 0),
      run: () => review.next(),
    },
    {
      ...{ id: "back", label: "Go back", group, icon: "previousKey", keys: ["E", "Shift+J"] },
      enabled: () => free() && review.canGoBack,
      run: () => review.back(),
    },
    {
      ...{ id: "next-video", label: "Next video with disputes", group, icon: "forward", keys: ["N"] },
      enabled: () => free() && !!props.nextUrl && !rulings.waiting.length,
      run: () => props.nextUrl && location.assign(props.nextUrl),
    },
    {
      ...{ id: "gold", label: "Mark a stretch as gold", group, icon: "keyframe", keys: ["Shift+G"] },
      enabled: free,
      run: () => review.set({ dialog: "gold" }),
    },
    {
      ...{ id: "loop", label: "Loop the excerpt", group: "Play", icon: "redo", keys: ["L"] },
      enabled: () => inHand() && player.linked,
      active: () => excerpt.looping,
      run: () => excerpt.toggleLoop(),
    },
    ...playerCommands(player),
    { id: "alone", label: "Show each person alone, in turn", group: "View", keys: ["A"], run: showNext },
    {
      ...{
        id: "focus",
        label: "Back to the fish",
        group: "View",
        icon: "search",
        keys: ["Z"],
        enabled: inHand,
      },
      run: () => excerpt.focus(),
    },
    {
      ...{ id: "hide", label: "Hide the marks", group: "View", icon: "eye", keys: ["H"] },
      active: () => review.hidden,
      run: () => review.set({ hidden: !review.hidden }),
    },
    {
      ...{ id: "escape", label: "Show everybody; drop the stretch", group: "View", keys: ["Esc"] },
      run: () => review.set({ alone: null, range: null, hidden: false }),
    },
    ...viewCommands(viewport),
  ];
}
