import { basename, join } from "node:path";
import { defineConfig } from "vitest/config";

// .ci/run sets this to a folder, and adds up the files that it finds there.
const results = process.env.EMU_TEST_RESULTS;
const outputFile = results && join(results, `${basename(process.cwd())}-${process.pid}.json`);

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    reporters: outputFile ? ["default", ["json", { outputFile }]] : ["default"],
    globalSetup: join(import.meta.dirname, "tools", "test-cache.mjs"),
    setupFiles: [join(import.meta.dirname, "tools", "test-stacks.mjs")],
    // Test files share a process, and with it the compiled kernels.
    isolate: false,
    maxWorkers: 1,
    // Tests run much code a few times each, so V8's inlining and small young heap cost more than they save.
    execArgv: ["--no-turbo-inlining", "--min-semi-space-size=32", "--max-semi-space-size=64"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Built packages run as they do for users: by Node itself, with no transform.
    server: { deps: { external: [/[\\/](packages|tools)[\\/][^\\/]+[\\/]dist[\\/]/] } },
  },
});
