import type { Coverage } from "../../model";
import type { BenchProps } from "../../rulings/bench";

export interface BestProps extends BenchProps {
  reviewUrl: string;
  version: number;
  /** Those that are kept, the current one first. */
  versions: number[];
  stale: boolean;
  agreement: number | null;
  surveyed: number | null;
  /** Where somebody marked every fish. */
  coverage: Coverage;
  watched: Coverage;
}
