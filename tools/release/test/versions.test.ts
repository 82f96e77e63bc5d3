import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { RELEASE } from "@emu/poplar/internal";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { PACKAGES } from "../src/packages.js";

const OTHER = "99.0.0";
const NAMES = PACKAGES.map(({ name }) => name);
const PROFILE = join(import.meta.dirname, "../fixtures/0.1.0/profile.json");

function edit(path, change) {
  const text = readFileSync(path, "utf8");
  writeFileSync(path, change(text));
}

/** Copies a built package into `project`, as if it had been built at `version`. Returns the copy's folder. */
function install(project, name, version = RELEASE) {
  const { folder, declared } = PACKAGES.find((own) => own.name === name);
  const copy = join(project, "node_modules/@emu", name);
  for (const part of ["package.json", "dist", ...(name === "cli" ? ["bin"] : [])])
    cpSync(join(folder, part), join(copy, part), {
      recursive: true,
      filter: (path) => !/\.(map|ts)$/.test(path),
    });
  if (version !== RELEASE)
    for (const file of readdirSync(copy, { recursive: true }).filter((file) => /\.(c?js|json)$/.test(file)))
      edit(join(copy, file), (text) => text.replaceAll(`"${RELEASE}"`, `"${version}"`));
  for (const dependency of declared.filter((own) => !own.startsWith("@emu/"))) {
    const link = join(copy, "node_modules", dependency);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(realpathSync(join(folder, "node_modules", dependency)), link, "junction");
  }
  return copy;
}

/** A project that has every package, with those in `others` at another version. */
function projectWith(...others) {
  const folder = mkdtempSync(join(tmpdir(), "emu-versions-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of NAMES) install(folder, name, others.includes(name) ? OTHER : RELEASE);
  const node = (...args) => spawnSync(process.execPath, args, { cwd: folder, encoding: "utf8" });
  const packageFolder = (name) => join(folder, "node_modules/@emu", name);
  return {
    folder,
    packageFolder,
    emu: (...args) => node(join(packageFolder("cli"), "bin/emu.js"), ...args),
    /** What importing the modules in turn throws, or "loaded". */
    load: (...specifiers) =>
      node(
        "--input-type=module",
        "-e",
        `try {
          for (const specifier of ${JSON.stringify(specifiers)}) await import(specifier);
          console.log("loaded");
        } catch (error) {
          console.log(error.name, error.code, error.message);
        }`,
      ).stdout.trim(),
  };
}

const mismatch = (first, second) => `${first} cannot work with ${second}. Install the same version of every`;
const refusal = (first, second) => `PoplarError version-mismatch ${mismatch(first, second)}`;

test("RELEASE is the version in every package.json", () => {
  for (const { name, folder } of PACKAGES) {
    const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    expect(version, name).toBe(RELEASE);
  }
});

test.each([[[]], [NAMES]])("packages of one version load together", (others) => {
  const project = projectWith(...others);
  expect(project.load(...NAMES.map((name) => `@emu/${name}`))).toBe("loaded");
  expect(project.emu("diff", PROFILE, PROFILE).stdout).toContain("No operation changed.");
});

test.each(NAMES.filter((name) => name !== "cli" && name !== "poplar"))(
  "each entry point of %s refuses the packages below it",
  (name) => {
    const project = projectWith(name);
    const { exports } = JSON.parse(readFileSync(join(project.packageFolder(name), "package.json"), "utf8"));
    for (const entry of Object.keys(exports).filter((path) => !path.endsWith(".json")))
      expect(project.load(`@emu/${name}${entry.slice(1)}`)).toMatch(
        new RegExp(refusal(`@emu/${name} ${OTHER}`, `@emu/pop[a-z]+ ${RELEASE}`)),
      );
  },
);

test("two packages that each have their own poplar refuse each other, though neither imports the other", () => {
  const project = projectWith("report");
  install(project.packageFolder("report"), "poplar", OTHER);
  expect(project.load("@emu/report")).toBe("loaded");
  expect(project.load("@emu/report", "@emu/popc")).toContain(
    refusal(`@emu/poplar ${RELEASE}`, `@emu/report ${OTHER}`),
  );
});

describe("the refusal comes before Node's own error for", () => {
  test.each([
    ["poplar", "internal/base.js", `@emu/poputil ${RELEASE}`, "export { checkRelease } from './kept.js';"],
    ["popnn", "internal.js", `@emu/popnn ${OTHER}`, "import './kept.js';"],
  ])("names that another %s does not export", (name, file, refuser, text) => {
    const project = projectWith(name);
    const path = join(project.packageFolder(name), "dist", file);
    cpSync(path, join(dirname(path), "kept.js"));
    writeFileSync(path, text);
    expect(project.load("@emu/popart")).toContain(`PoplarError version-mismatch ${refuser}`);
  });

  test("an entry point that another poplar does not have", () => {
    const project = projectWith("poplar");
    edit(join(project.packageFolder("poplar"), "package.json"), (text) =>
      text.replace('"./internal/codelet"', '"./internal/renamed"'),
    );
    expect(project.load("@emu/popc")).toContain(refusal(`@emu/popc ${RELEASE}`, `@emu/poplar ${OTHER}`));
  });
});

test.each([
  ["cli", `@emu/poplar ${RELEASE}`, `@emu/cli ${OTHER}`],
  ["report", `@emu/report ${OTHER}`, `@emu/poplar ${RELEASE}`],
])("the command refuses another %s", (other, first, second) => {
  const { status, stderr } = projectWith(other).emu("diff", PROFILE, PROFILE);
  expect(stderr).toContain(`error [version-mismatch]: ${mismatch(first, second)}`);
  expect(status).toBe(1);
});

test("emu popc and runCli refuse libraries of another version, but still give help", () => {
  const project = projectWith("cli");
  expect(project.emu("popc", PROFILE).stderr).toContain(
    mismatch(`@emu/poplar ${RELEASE}`, `@emu/cli ${OTHER}`),
  );
  expect(project.emu("--help").status).toBe(0);
  writeFileSync(
    join(project.folder, "main.mjs"),
    'import { runCli } from "@emu/cli"; await runCli(["demo"], { stdout: process.stdout, stderr: process.stdout });',
  );
  expect(project.load("./main.mjs")).toContain(mismatch(`@emu/cli ${OTHER}`, `@emu/poplar ${RELEASE}`));
});

test("the check survives tree-shaking in a bundle for a browser", () => {
  const project = projectWith("poputil");
  buildSync({
    stdin: { contents: 'export { templateVertex } from "@emu/poputil";', resolveDir: project.folder },
    outfile: join(project.folder, "page.mjs"),
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
  });
  expect(project.load("./page.mjs")).toContain(
    `version-mismatch ${mismatch(`@emu/poputil ${OTHER}`, `@emu/poplar ${RELEASE}`)}`,
  );
});
