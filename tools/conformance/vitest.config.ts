import { defineConfig } from "vitest/config";
import shared from "../../vitest.shared.js";

export default defineConfig(({ mode }) => ({
  test: {
    ...shared.test,
    name: mode === "shared" ? "shared" : "own",
    include: [mode === "shared" ? "test/shared/*.test.ts" : "test/*.test.ts"],
    globalSetup: "test/announce.ts",
  },
}));
