import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The first browsers with light-dark().
    target: ["chrome123", "firefox120", "safari17.5"],
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    license: { fileName: "assets/licenses.txt" },
    // Libraries mark their files "use client", which only matters to pages that a server renders.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
