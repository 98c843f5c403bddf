import { defineConfig } from "vitest/config";

export default defineConfig({
  build: {
    outDir: "../src/moorage/hub/static",
    emptyOutDir: true,
    // The content security policy allows no data: fonts or scripts.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000,
  },
  test: { include: ["src/**/*.test.ts"] },
});
