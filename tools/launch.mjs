// Runs a program of the workspace, building its package first: `node tools/launch.mjs FILE [arguments…]`.
// A build that succeeds prints nothing, so stdout holds only the program's results.
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";

const root = new URL("../", import.meta.url);
const [program] = process.argv.splice(2, 1);
const folder = program.split("/").slice(0, 2).join("/");
const turbo = createRequire(import.meta.url).resolve("turbo/bin/turbo");
const build = spawnSync(
  process.execPath,
  [turbo, "run", "build", `--filter=./${folder}`, "--output-logs=errors-only"],
  { cwd: root, encoding: "utf8", env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1" } },
);
if (build.status !== 0) {
  console.error(build.error?.message ?? build.stdout + build.stderr);
  process.exit(1);
}

// pnpm runs a script in the workspace's root, but the user's paths start from where they typed the command.
process.chdir(process.env.INIT_CWD ?? ".");
// pnpm also passes on the `--` that npm's users put before a script's arguments.
if (process.argv[2] === "--") process.argv.splice(2, 1);
await import(new URL(program, root));
