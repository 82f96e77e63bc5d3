import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { RELEASE } from "@emu/poplar/internal";
import { buildSync } from "esbuild";
import { afterAll, describe, expect, test } from "vitest";
import { PACKAGES } from "../src/packages.js";

const OTHER = "99.0.0";
const NAMES = PACKAGES.map(({ name }) => name);
const PROFILE = join(import.meta.dirname, "../fixtures/0.1.0/profile.json");

const scratch = mkdtempSync(join(tmpdir(), "emu-versions-"));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Projects share their files by hard links, so a changed file must be a new file. */
function edit(path, change) {
  const text = readFileSync(path, "utf8");
  rmSync(path);
  writeFileSync(path, change(text));
}

const builds = new Map();

/** The files that a package runs from, as if it had been built at `version`: each one's path, and where a copy is. */
function buildOf({ name, folder }, version) {
  const key = `${name}-${version}`;
  if (!builds.has(key)) {
    const built = ["dist", ...(name === "cli" ? ["bin"] : [])]
      .flatMap((part) => readdirSync(join(folder, part), { recursive: true }).map((file) => join(part, file)))
      .filter((file) => !/\.(map|ts)$/.test(file) && statSync(join(folder, file)).isFile());
    const copies = ["package.json", ...built].map((file, i) => {
      const copy = join(scratch, `${key}-${i}`);
      copyFileSync(join(folder, file), copy);
      if (/\.(c?js|json)$/.test(file)) edit(copy, (text) => text.replaceAll(`"${RELEASE}"`, `"${version}"`));
      return [file, copy];
    });
    builds.set(key, copies);
  }
  return builds.get(key);
}

function install(project, name, version = RELEASE) {
  const own = PACKAGES.find((other) => other.name === name);
  const placed = (path) => {
    const place = join(project, "node_modules/@emu", name, path);
    mkdirSync(dirname(place), { recursive: true });
    return place;
  };
  for (const [file, copy] of buildOf(own, version)) linkSync(copy, placed(file));
  for (const dependency of own.declared.filter((other) => !other.startsWith("@emu/"))) {
    const path = join("node_modules", dependency);
    symlinkSync(realpathSync(join(own.folder, path)), placed(path), "junction");
  }
}

/** A project that has every package, with those in `others` at another version. */
function projectWith(...others) {
  const folder = mkdtempSync(join(scratch, "project-"));
  for (const name of NAMES) install(folder, name, others.includes(name) ? OTHER : RELEASE);
  const node = (...args) => spawnSync(process.execPath, args, { cwd: folder, encoding: "utf8" });
  const packageFolder = (name) => join(folder, "node_modules/@emu", name);
  /** For each module, what importing it throws, or "loaded". */
  const loadEach = (...specifiers) => {
    const program = `
      const outcomes = [];
      for (const specifier of ${JSON.stringify(specifiers)})
        outcomes.push(await import(specifier).then(() => "loaded", (e) => [e.name, e.code, e.message].join(" ")));
      console.log(JSON.stringify(outcomes));`;
    return JSON.parse(node("--input-type=module", "-e", program).stdout);
  };
  return {
    folder,
    packageFolder,
    emu: (...args) => node(join(packageFolder("cli"), "bin/emu.js"), ...args),
    loadEach,
    /** The first error from importing the modules in turn, or "loaded". */
    load: (...specifiers) => loadEach(...specifiers).find((outcome) => outcome !== "loaded") ?? "loaded",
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

test("each entry point of each library refuses the packages below it", () => {
  // The other versions lie in a folder of their own, so one process can try them all on the same layers.
  const project = projectWith();
  const entries = NAMES.filter((name) => name !== "cli" && name !== "poplar").flatMap((name) => {
    install(join(project.folder, name), name, OTHER);
    const { exports } = JSON.parse(readFileSync(join(project.packageFolder(name), "package.json"), "utf8"));
    return Object.values(exports).flatMap(({ default: file }) =>
      file ? { name, path: `./${name}/node_modules/@emu/${name}/${file}` } : [],
    );
  });
  const outcomes = project.loadEach(...entries.map(({ path }) => path));
  expect(outcomes).toEqual(
    entries.map(({ name }) =>
      expect.stringMatching(refusal(`@emu/${name} ${OTHER}`, `@emu/[a-z]+ ${RELEASE}`)),
    ),
  );
});

test("two packages that each have their own poplar refuse each other, though neither imports the other", () => {
  const project = projectWith("report");
  install(project.packageFolder("report"), "poplar", OTHER);
  expect(project.loadEach("@emu/report", "@emu/popc")).toEqual([
    "loaded",
    expect.stringContaining(refusal(`@emu/poplar ${RELEASE}`, `@emu/report ${OTHER}`)),
  ]);
});

describe("the refusal comes before Node's own error for", () => {
  test.each([
    ["poplar", "internal/base.js", `@emu/poputil ${RELEASE}`, "export { checkRelease } from './kept.js';"],
    ["popnn", "internal.js", `@emu/popnn ${OTHER}`, "import './kept.js';"],
  ])("names that another %s does not export", (name, file, refuser, text) => {
    const project = projectWith(name);
    const path = join(project.packageFolder(name), "dist", file);
    copyFileSync(path, join(dirname(path), "kept.js"));
    edit(path, () => text);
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
