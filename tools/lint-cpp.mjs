// Checks the format of the SDK's C++ and of the programs that use the SDK, and lints them. --write only formats.
import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

// popc's headers are laid out by hand, as tables of macros that clang-format garbles.
const FOLDERS = ["packages/sdk", "tools/bench/programs", "tools/release/test"];

const filesLike = (...patterns) =>
  execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard", ...patterns], {
    encoding: "utf8",
  })
    .split("\0")
    .filter(Boolean);

async function run(program, args) {
  await promisify(execFile)(program, args).catch(({ stdout, stderr, message }) => {
    console.error(stdout + stderr || message);
    process.exitCode = 1;
  });
}

async function lint(sources) {
  const { generateClient, readSources } = await import("../packages/sdk/dist/internal.js");
  const generated = mkdtempSync(join(tmpdir(), "emu-lint-"));
  const nowhere = { node: "", server: "", folder: "", digest: "" };
  for (const [name, text] of generateClient(readSources().include, nowhere))
    writeFileSync(join(generated, name), text);
  const flags = [
    "-std=c++17",
    "-Wall",
    ...[generated, "packages/sdk/client", "packages/sdk/include"].map((path) => `-I${resolve(path)}`),
  ];
  const queue = sources.filter((path) => path.endsWith(".cpp") && !path.endsWith("codelets.cpp"));
  const work = async () => {
    while (queue.length > 0) await run("clang-tidy-19", ["--quiet", queue.pop(), "--", ...flags]);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  rmSync(generated, { recursive: true });
}

const writes = process.argv.includes("--write");
const sources = filesLike(...FOLDERS.map((folder) => `${folder}/*.[ch]pp`));
await run("clang-format-19", [...(writes ? ["-i"] : ["--dry-run", "--Werror"]), ...sources]);
if (!writes) await lint(sources);
