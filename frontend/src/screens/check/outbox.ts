import { RequestOutbox } from "../../api/outbox";
import type { CheckServer, NewCheck } from "./server";

/** A check on its way to the server, or the taking back of one. */
export interface Answer {
  video: number;
  frameId: string;
  /** Says which frame it is, also on another sample's page. */
  title: string;
  check: NewCheck;
  takesBack?: boolean;
  refusal?: string;
}

export class CheckOutbox extends RequestOutbox<Answer> {
  constructor(server: CheckServer, shelf: string) {
    super(
      shelf,
      ({ video, check, takesBack }) =>
        takesBack ? server.takeBack(video, check.key) : server.check(video, check),
      (a, b) => a.check.key === b.check.key && a.takesBack === b.takesBack,
    );
  }
}
