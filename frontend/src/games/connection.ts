import { ApiError } from "../api/client";
import { Emitter } from "../ui/emitter";

const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [300, 3000];
const PATIENCE_MS = 8000;
const TOO_MANY_REQUESTS = 429;

const refused = (error: unknown) =>
  error instanceof ApiError && error.status < 500 && error.status !== TOO_MANY_REQUESTS;

/** Requests that outlast a bad network. Each must be harmless to repeat. */
export class RetryingConnection extends Emitter {
  private failing = 0;

  get down(): boolean {
    return this.failing > 0;
  }

  /** Tries until the server answers. Only its refusal is thrown. */
  async persist<T>(call: (signal: AbortSignal) => Promise<T>, patience = PATIENCE_MS): Promise<T> {
    let failures = 0;
    try {
      for (;;) {
        try {
          // The line may be slow and not dead, so later tries wait longer.
          return await call(AbortSignal.timeout(patience * (failures ? 2 : 1)));
        } catch (error) {
          if (refused(error)) throw error;
          if (failures++ === 0) this.count(1);
          const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * failures);
          await new Promise((resolve) => setTimeout(resolve, wait));
        }
      }
    } finally {
      if (failures) this.count(-1);
    }
  }

  private count(change: number): void {
    this.failing += change;
    this.emit();
  }
}
