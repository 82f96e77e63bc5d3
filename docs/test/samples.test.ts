// Every TypeScript block in the manual and the READMEs is type-checked and run. A text block after it is its output.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { hasCompiler } from "@emu/popc";
import { REPOSITORY } from "@emu/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DOCS, runNode } from "./run-node.js";

const FOLDER = join(DOCS, ".samples");
const markdownIn = (folder) =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith(".md") && name !== "CHANGELOG.md")
    .map((name) => join(folder, name));
const packages = readdirSync(join(REPOSITORY, "packages")).map((name) => join(REPOSITORY, "packages", name));
const pages = [REPOSITORY, DOCS, join(DOCS, "poplibs"), ...packages].flatMap(markdownIn);

const samples = pages.flatMap((page) => {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(/^```ts\n(.*?)^```\n(?:\s*^```text\n(.*?)^```)?/gms)].map(
    ({ 1: code, 2: output, index }) => {
      const place = `${relative(REPOSITORY, page)}:${text.slice(0, index).split("\n").length}`;
      return { place, name: place.replace(/\W+/g, "-"), code, output };
    },
  );
});

const needsClang = (code) => code.includes("@emu/popc");
let compiler: ReturnType<typeof runNode>;

beforeAll(() => {
  mkdirSync(FOLDER, { recursive: true });
  for (const { name, code } of samples) writeFileSync(join(FOLDER, `${name}.ts`), code);
  const compilerOptions = {
    rootDir: ".",
    outDir: ".",
    declaration: false,
    sourceMap: false,
    inlineSources: false,
    noUnusedLocals: false,
  };
  writeFileSync(
    join(FOLDER, "tsconfig.json"),
    JSON.stringify({ extends: "../../tsconfig.base.json", compilerOptions, include: ["*.ts"], exclude: [] }),
  );
  const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
  compiler = runNode(tsc, [], undefined, FOLDER);
});

afterAll(() => rmSync(FOLDER, { recursive: true, force: true }));

test("the samples compile as strict TypeScript", () => {
  expect(samples.length).toBeGreaterThan(0);
  expect(compiler.stdout + compiler.stderr).toBe("");
});

test.for(samples)("$place", ({ name, code, output }, { skip }) => {
  skip(needsClang(code) && !hasCompiler(), "needs clang");
  const { status, stdout, stderr } = runNode(`${name}.js`, [], undefined, FOLDER);
  expect(status, stderr).toBe(0);
  if (output !== undefined) expect(stdout.trimEnd()).toBe(output.trimEnd());
});
