import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { hasCompiler } from "@emu/popc";
import { beforeAll, describe, expect, inject, test } from "vitest";

const root = inject("root");
export const SDK = join(root, "sdk");
export const PROGRAMS = fileURLToPath(new URL("programs", import.meta.url));

export const newFolder = () => mkdtempSync(join(root, "case "));

/** A suite that needs a C++ compiler, and perhaps clang for codelets. */
export function describeWithSdk(title, suite, { codelets = false } = {}) {
  const missing = !existsSync(join(SDK, "include", "poplar"))
    ? "C++ compiler"
    : codelets && !hasCompiler() && "clang for WebAssembly";
  describe.runIf(!missing)(missing ? `${title} (skipped: there is no ${missing})` : title, suite);
}

/** The arguments of `spawn` for a command in a shell that has sourced an SDK's enable.sh. */
export const enabled = (words, sdk = SDK) => [
  "sh",
  ["-c", '. "$0" && exec "$@"', join(sdk, "enable.sh"), ...words],
];

export function run(words, { env = {}, cwd = PROGRAMS, sdk = SDK } = {}) {
  return spawnSync(...enabled(words, sdk), {
    cwd,
    env: { ...process.env, EMU_CACHE_DIR: join(root, "cache"), ...env },
    encoding: "utf8",
    timeout: 150_000,
  });
}

/** Builds a file of `programs` as the oldest C++ that the headers serve, and returns the program's path. */
export function build(file, flags = []) {
  const program = join(newFolder(), basename(file, ".cpp"));
  const strict = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-pthread"];
  const { status, stderr } = run(["c++", ...strict, ...flags, file, "-o", program, "-lpoplar", "-lpopops"]);
  expect(stderr).toBe("");
  expect(status).toBe(0);
  return program;
}

/** Makes a test of each `TEST` in a file of `programs`. */
export function describeProgram(file, { flags = [], codelets = false } = {}) {
  const names = [...readFileSync(join(PROGRAMS, file), "utf8").matchAll(/^TEST\((\w+)\)/gm)].map(
    ([, name]) => name,
  );
  const suite = () => {
    let result = { stdout: "", stderr: "" };
    beforeAll(() => {
      result = run([build(file, flags)]);
    });
    test.each(names)("%s", (name) => {
      const verdict = new RegExp(`^${name}: (.*)$`, "m").exec(result.stdout)?.[1];
      expect(verdict ?? `never ended: ${result.stderr}`).toBe("ok");
    });
    test("ends cleanly", () => expect(result).toMatchObject({ status: 0, stderr: "" }));
  };
  describeWithSdk(file, suite, { codelets });
}
