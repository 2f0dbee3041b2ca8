import { frameNoun, type VideoInfo } from "../player/video";
import type { SpeciesList } from "../species/species";
import type { RulingEntry } from "./rulings";

const DONE = { accept: "Accepted", reject: "Rejected", edit: "Edited", correct: "Corrected" };

export function verdictOf({ verdict, taxon, summary }: RulingEntry, species: SpeciesList): string {
  if (verdict === "rename") return taxon === null ? "Left unnamed" : `Named ${species.nameOf(taxon)}`;
  const done = summary || DONE[verdict];
  return taxon === null ? done : `${done}: ${species.nameOf(taxon)}`;
}

export function framesOf({ start, stop }: { start: number; stop: number }, video: VideoInfo): string {
  const noun = frameNoun(video);
  return stop - start === 1 ? `${noun} ${start}` : `${noun}s ${start}–${stop - 1}`;
}
