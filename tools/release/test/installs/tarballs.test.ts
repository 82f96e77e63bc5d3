import { cpSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core";
import { RELEASE } from "@emu/poplar/internal";
import { REPOSITORY } from "@emu/testing";
import { publint } from "publint";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { PACKAGES } from "../../src/packages.js";
import {
  checkReadmeExample,
  emptyProject,
  installedIn,
  makeScratch,
  run,
  runCommand,
  runInstances,
  runReadmeExample,
  shell,
  stepsOfManual,
} from "./support.js";

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000, maxConcurrency: 2 });

const scratch = makeScratch();
/** Has every package, which is what the command needs. The C++ and Python projects use that command too. */
const whole = emptyProject(scratch, "my whole project");
const emu = join(whole, "node_modules", ".bin", "emu");
const tarball = (name) => join(whole, "emu-tarballs", `emu-${name}-${RELEASE}.tgz`);

beforeAll(() => shell(whole, stepsOfManual("From tarballs", { clone: `'${REPOSITORY}'` })));

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

describe.concurrent.each(PACKAGES)("$name", ({ name, layers }) => {
  const folder = join(whole, "node_modules", "@emu", name);
  const filesIn = () =>
    readdirSync(folder, { recursive: true }).filter((file) => statSync(join(folder, file)).isFile());

  test("is packed with its README, licence, types and source maps, and no tests or caches", () => {
    const files = filesIn();
    expect(files).toEqual(
      expect.arrayContaining([
        "README.md",
        "LICENSE",
        "dist/index.js",
        "dist/index.d.ts",
        // An entry point only re-exports, so the code and its map are in other files.
        expect.stringMatching(/^dist\/[\w-]+\.js\.map$/),
      ]),
    );
    const unwanted = /(^|\/)(test\/|\.|__pycache__)|\.test\.|\.(tsbuildinfo|pyc|log|tgz)$/;
    expect(files.filter((file) => unwanted.test(file))).toEqual([]);
  });

  test("holds no path of the machine that built it", () => {
    // turbo may have brought the build from another checkout, so any absolute path into the packages counts.
    const intoPackages = /(?<![\w.:/@-])\/(?:[\w.@-]+\/)+packages\/\w+\/(?:src|dist)\//;
    const hasPath = (text) =>
      intoPackages.test(text) || [resolve(REPOSITORY), homedir()].some((path) => text.includes(`"${path}/`));
    expect(filesIn().filter((file) => hasPath(readFileSync(join(folder, file), "latin1")))).toEqual([]);
  });

  test("describes itself, and names no version that only the workspace knows", () => {
    const text = readFileSync(join(folder, "package.json"), "utf8");
    expect(JSON.parse(text)).toMatchObject({
      description: expect.stringContaining("IPU"),
      keywords: expect.arrayContaining(["ipu"]),
      license: "MIT",
      engines: { node: expect.any(String) },
    });
    expect(text).not.toMatch(/"(workspace|catalog):/);
  });

  test("is clean under publint and arethetypeswrong", async () => {
    const bytes = new Uint8Array(readFileSync(tarball(name)));
    expect((await publint({ pack: { tarball: bytes.buffer }, strict: true })).messages).toEqual([]);
    const { types, problems } = await checkPackage(createPackageFromTarballData(bytes));
    expect(types).toEqual({ kind: "included" });
    // The packages are ES modules only.
    expect(problems.filter((own) => !["node10", "node16-cjs"].includes(own.resolutionKind))).toEqual([]);
  });

  test("installs with only the layers that it declares, and runs its README's example", async () => {
    const names = [name, ...layers];
    const project = name === "cli" ? whole : emptyProject(scratch, name);
    if (project !== whole) await run(project, "npm", "install", ...names.map(tarball));
    expect(installedIn(project)).toEqual(names.sort());
    await checkReadmeExample(project, name);
    await runReadmeExample(project, name);
    if (name === "cli") await Promise.all([runCommand(project), runInstances(project)]);
  });
});

describe.each(["g++", "clang++-19"])("a C++ project, with %s, in a path with spaces", (compiler) => {
  const project = emptyProject(scratch, `my ${compiler} project`);
  const inShell = (script) => shell(project, `export CXX=${compiler}; ${script}`, emu);
  const OUTPUT = "prefix sums: 1 3 6 10\ndoubled: 2 6 12 20\ntotal: 40\n";

  beforeAll(() => inShell('CXXFLAGS="-Wall -Wextra -Werror" "$0" sdk "emu sdk"'));

  // Each build has its own copy of the sources, so that neither finds what the other made.
  test.concurrent.each([
    ["make", "make >&2; ./app"],
    ["CMake", '(cmake -S . -B "build dir" && cmake --build "build dir") >&2; cd "build dir"; ./app'],
  ])("builds by %s, and runs", async (builder, script) => {
    cpSync(join(import.meta.dirname, "cpp-project"), join(project, `by ${builder}`), { recursive: true });
    expect(await inShell(`source "emu sdk/enable.sh"; cd "by ${builder}"; ${script}`)).toBe(OUTPUT);
  });
});

describe("Python, with no C++ compiler, in a path with spaces", () => {
  const project = emptyProject(scratch, "my python project");
  const python = process.env.EMU_PYTHON ?? "python3";
  const sources = join(REPOSITORY, "packages", "sdk", "test", "python");
  const [packages, tests] = [join(project, "emu sdk", "python"), join(project, "tests")];
  let verdicts = "";

  beforeAll(async () => {
    await run(project, "env", "PATH=/nonexistent", "CXX=", process.execPath, emu, "sdk", "emu sdk");
    cpSync(sources, tests, { recursive: true });
    cpSync(join(REPOSITORY, "packages", "sdk", "pyproject.toml"), join(project, "pyproject.toml"));
    const script = 'source "emu sdk/enable.sh"; "$0" -m pytest -v --tb=short tests';
    verdicts = await shell(project, script, python).catch(({ message }) => message);
  });

  test("is clean under ruff, generated methods and tests included", async () => {
    expect(await run(project, "ruff", "check", packages, tests)).toContain("All checks passed");
    const generated = "**/_installation.py,**/_opsets.py";
    await run(project, "ruff", "format", "--diff", "--exclude", generated, packages, tests);
  });

  test("is clean under a strict mypy, as Python 3.8", async () => {
    const flags = ["--strict", "--python-version", "3.8"];
    expect(await run(packages, python, "-m", "mypy", ...flags, ".")).toMatch(/^Success/);
  });

  const names = readdirSync(sources)
    .filter((file) => file.startsWith("test_"))
    .flatMap((file) =>
      [...readFileSync(join(sources, file), "utf8").matchAll(/^def (test_\w+)/gm)].map(
        ([, name]) => `${file}::${name}`,
      ),
    );

  // pytest prints a line for each set of parameters.
  test.each(names)("%s", (name) => {
    const lines = verdicts.matchAll(new RegExp(`^tests/${name}(?:\\[.*\\])? ([A-Z]+)`, "gm"));
    expect(new Set(Array.from(lines, ([, verdict]) => verdict)), verdicts).toEqual(new Set(["PASSED"]));
  });
});
