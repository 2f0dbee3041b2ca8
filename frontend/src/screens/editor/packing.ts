import { firstFrame, lastFrame, type Track } from "../../model";

/** Tracks in as few rows as hold them with no two overlapping. Each row is in order of time. */
export function packRows(tracks: readonly Track[]): Track[][] {
  const rows: Track[][] = [];
  const ends: number[] = [];
  for (const track of tracks.toSorted((a, b) => firstFrame(a) - firstFrame(b))) {
    const free = ends.findIndex((end) => end < firstFrame(track));
    const index = free < 0 ? rows.push([]) - 1 : free;
    rows[index]?.push(track);
    ends[index] = lastFrame(track);
  }
  return rows;
}
