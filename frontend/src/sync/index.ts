import type { Track } from "../model";
import { browserShelf } from "./outbox";
import { httpServer } from "./server";
import { Session } from "./session";
import { readTrack } from "./wire";

export type { SaveStatus, Session } from "./session";

/** Every track of a ground truth that will not change. */
export async function readTracks(id: number): Promise<Track[]> {
  const server = httpServer(id);
  const pages = [await server.tracks({})];
  for (let after = pages[0]?.next; after; after = pages.at(-1)?.next)
    pages.push(await server.tracks({ after }));
  return pages.flatMap((page) => page.tracks.map(readTrack));
}

/** Open a ground truth, with autosave if it is this user's own. Edits left by an earlier page are sent first. */
export async function openGroundTruth(id: number): Promise<Session> {
  // A new installation at the same address uses the same ids again, but not the same times.
  const session = await Session.open(httpServer(id), ({ created_at }) => browserShelf(`${id} ${created_at}`));
  const tabs = new BroadcastChannel(`ground-truth ${id}`);
  session.onSaved = () => tabs.postMessage("saved");
  tabs.onmessage = () => session.sync();
  if (session.arrivals) session.onSaved(); // it has sent what an earlier page left
  addEventListener("pageshow", ({ persisted }) => persisted && session.sync());
  addEventListener("online", () => session.sync());
  addEventListener("focus", () => session.sync());
  addEventListener("pagehide", () => {
    session.shelve();
    if (session.unsaved) tabs.postMessage("left"); // any other tab takes over what is unsent
  });
  addEventListener("beforeunload", (event) => {
    session.shelve();
    // Shelved edits survive, but nobody else sees them until this ground truth is opened here again.
    if (session.unsaved && (!session.durable || session.status !== "saving")) event.preventDefault();
  });
  return session;
}
