import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const PACKAGE = join(import.meta.dirname, "..");
const BYTECODE = readdirSync(join(PACKAGE, "dist/bundle")).filter((name) => name.includes(process.version));

test("V8 takes the bytecode that the build left", ({ skip }) => {
  skip(BYTECODE.length === 0, "needs a build that this version of Node made");
  const program = `
    import { readFileSync } from "node:fs";
    import { bytecodePathOf, scriptOf, tuneV8 } from "./dist/script.js";
    const path = "dist/bundle/main.cjs";
    tuneV8();
    console.log(scriptOf(path, readFileSync(bytecodePathOf(path))).cachedDataRejected);`;
  const args = ["--input-type=module", "--eval", program];
  expect(spawnSync(process.execPath, args, { cwd: PACKAGE, encoding: "utf8" })).toMatchObject({
    stdout: "false\n",
    stderr: "",
  });
});

test("the command does the same where another Node made the build", () => {
  const copy = mkdtempSync(join(tmpdir(), "emu start #"));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of ["bin", "dist", "package.json"])
    cpSync(join(PACKAGE, name), join(copy, name), { recursive: true });
  symlinkSync(join(PACKAGE, "node_modules"), join(copy, "node_modules"));
  for (const name of BYTECODE) rmSync(join(copy, "dist/bundle", name));
  const [built, bare] = [PACKAGE, copy].map((folder) => {
    const args = [
      join(folder, "bin/emu.js"),
      "demo",
      "--tiles",
      "16",
      "--json",
      "--report",
      join(copy, "page.html"),
    ];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
    return { status, stdout, stderr };
  });
  expect(built).toMatchObject({ status: 0, stderr: "" });
  expect(bare).toEqual(built);
});
