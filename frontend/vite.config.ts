import { readdirSync } from "node:fs";
import { defineConfig } from "vite";

export const OLDEST_BROWSERS = { chrome: 111, firefox: 132, safari: 16 };

// Each folder under src/screens is one entry. SCREENS=editor,best rebuilds only those.
const chosen = process.env.SCREENS?.split(",");
const screens = chosen ?? readdirSync("src/screens");

export default defineConfig({
  base: "/static/dist/",
  build: {
    target: Object.entries(OLDEST_BROWSERS).map(([browser, version]) => `${browser}${version}`),
    outDir: "../annotator/static/dist",
    emptyOutDir: !chosen,
    modulePreload: false,
    rollupOptions: {
      input: Object.fromEntries(screens.map((name) => [name, `src/screens/${name}/main.tsx`])),
      output: { entryFileNames: "[name].js", chunkFileNames: "chunks/[name]-[hash].js" },
    },
  },
});
