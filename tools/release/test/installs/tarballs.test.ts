import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PACKAGES } from "../../src/packages.js";
import {
  emptyProject,
  makeScratch,
  run,
  runCommand,
  runInstances,
  runReadmeExample,
  tool,
} from "./support.js";

const scratch = makeScratch();
const tarball = (name) => join(scratch, `${name}.tgz`);

beforeAll(async () => {
  // The packages are already built, and other tests may be reading them.
  for (const { name, folder } of PACKAGES)
    await run(folder, "pnpm", "pack", "--config.ignore-scripts=true", "--out", tarball(name));
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

describe.each(PACKAGES)("$name", ({ name, layers }) => {
  test("is packed with its README, licence, types and source maps, and no tests", async () => {
    const files = (await run(scratch, "tar", "-tzf", tarball(name)))
      .split("\n")
      .map((file) => file.replace("package/", ""));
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
    expect(files.filter((file) => /(^|\/)test\/|\.test\./.test(file))).toEqual([]);
  });

  test("is clean under publint and arethetypeswrong", async () => {
    const [linted] = await Promise.all([
      run(scratch, tool("publint"), "run", tarball(name), "--strict"),
      run(scratch, tool("attw"), tarball(name), "--profile", "esm-only", "--no-definitely-typed"),
    ]);
    expect(linted).toContain("All good");
  });

  test("installs with only the layers that it declares, and runs its README's example", async () => {
    const project = emptyProject(scratch, name);
    await run(
      project,
      "npm",
      "install",
      "--prefer-offline",
      "--no-audit",
      "--no-fund",
      ...[name, ...layers].map(tarball),
    );
    await runReadmeExample(project, name);
    if (name === "cli") await Promise.all([runCommand(project), runInstances(project)]);
  });
});

describe.each(["g++", "clang++-19"])("a C++ project, with %s, in a path with spaces", (compiler) => {
  const project = emptyProject(scratch, `my ${compiler} project`);
  const inShell = (script) => run(project, "bash", "--norc", "-euc", `export CXX=${compiler}; ${script}`);
  const OUTPUT = "prefix sums: 1 3 6 10\ndoubled: 2 6 12 20\ntotal: 40\n";

  beforeAll(async () => {
    const tarballs = PACKAGES.map(({ name }) => tarball(name));
    await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...tarballs);
    await inShell('CXXFLAGS="-Wall -Wextra -Werror" node_modules/.bin/emu sdk "emu sdk"');
  });

  // Each build has its own copy of the sources, so that neither finds what the other made.
  test.each([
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
    const tarballs = PACKAGES.map(({ name }) => tarball(name));
    await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...tarballs);
    const emu = join(project, "node_modules", ".bin", "emu");
    await run(project, "env", "PATH=/nonexistent", "CXX=", process.execPath, emu, "sdk", "emu sdk");
    cpSync(sources, tests, { recursive: true });
    cpSync(join(REPOSITORY, "packages", "sdk", "pyproject.toml"), join(project, "pyproject.toml"));
    const script = 'source "emu sdk/enable.sh"; "$0" -m pytest -v --tb=short tests';
    verdicts = await run(project, "bash", "--norc", "-euc", script, python).catch(({ message }) => message);
  }, 400_000);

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
