import { defineConfig } from "vitest/config";
import { bundleBoxFont } from "./tools/boxFont.ts";
import { bundleThemes } from "./tools/themes.ts";

export default defineConfig({
  plugins: [bundleThemes(), bundleBoxFont()],
  build: {
    outDir: "../src/moorage/hub/static",
    emptyOutDir: true,
    // The content security policy allows no data: fonts or scripts.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 2000,
  },
  test: { include: ["src/**/*.test.ts"] },
});
