// Builds the package in the current folder and the layers below it, as in a fresh clone that pnpm made for a git URL.
// turbo runs the workspace's own pnpm, so `npm pack` works too.
import { execSync } from "node:child_process";

execSync("turbo run build --output-logs=errors-only", {
  env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1" },
  // Standard output is left to the package manager, which may be printing JSON.
  stdio: ["ignore", process.stderr, process.stderr],
});
