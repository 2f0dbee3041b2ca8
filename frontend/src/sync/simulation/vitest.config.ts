import { defineConfig } from "vitest/config";

/** The simulation needs a server, so tests/groundtruth/test_simulated_tabs.py runs it, and `npm test` does not. */
export default defineConfig({ test: { include: ["src/sync/simulation/run.ts"], testTimeout: 600_000 } });
