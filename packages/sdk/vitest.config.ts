import { defineConfig } from "vitest/config";
import shared from "../../vitest.shared.js";

// Writing an SDK takes a while, and vitest sets up only the projects whose files run.
const project = (name, options) => ({ test: { ...shared.test, name, ...options } });

export default defineConfig({
  test: {
    reporters: shared.test.reporters,
    projects: [
      project("quick", { include: ["test/*.test.ts"] }),
      project("slow", {
        include: ["test/slow/*.test.ts"],
        globalSetup: [shared.test.globalSetup, "test/slow/setup.ts"],
      }),
    ],
  },
});
