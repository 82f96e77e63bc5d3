import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { PACKAGES, sourcesOf } from "../src/packages.js";

const LOWEST_FIRST = [
  "poplar",
  "popc",
  "poputil",
  "popops",
  "poplin",
  "poprand",
  "popnn",
  "popart",
  "report",
  "cli",
];
/** These run the system's programs and read its files; the rest also load in a browser. */
const NODE_ONLY = ["popc", "cli"];
/** The page is bundled when the package is built. */
const BUNDLED = /^(preact|#page-bundle)/;

const importsOf = (text) =>
  [...text.matchAll(/^(?:import|export) (type )?(?:[^;"]*? from )?"([^"]+)";/gm)].map(([, type, name]) => ({
    isType: !!type,
    name,
  }));

describe.each(PACKAGES)("$name", (own) => {
  const imports = sourcesOf(own).flatMap(({ path, text }) =>
    importsOf(text).map((entry) => ({ ...entry, path })),
  );

  test("depends only on packages below it", () => {
    expect(LOWEST_FIRST).toContain(own.name);
    expect(
      own.layers.filter((layer) => LOWEST_FIRST.indexOf(layer) >= LOWEST_FIRST.indexOf(own.name)),
    ).toEqual([]);
    if (own.name === "popc" || own.name === "report") expect(own.layers).toEqual(["poplar"]);
  });

  test("imports only what it declares", () => {
    expect(imports.length).toBeGreaterThan(0);
    const isDeclared = (name) =>
      own.declared.some((declared) => name === declared || name.startsWith(`${declared}/`));
    const allowed = ({ name, isType }) =>
      name.startsWith("node:")
        ? isType || NODE_ONLY.includes(own.name)
        : name.startsWith(".")
          ? !/\/(src|dist)\//.test(name)
          : isDeclared(name) || BUNDLED.test(name);
    expect(imports.filter((entry) => !allowed(entry))).toEqual([]);
  });
});

test("docs/errors.md lists every error code, and no other", () => {
  const source = PACKAGES.flatMap(sourcesOf)
    .map(({ text }) => text)
    .join("\n");
  const page = readFileSync(join(REPOSITORY, "docs", "errors.md"), "utf8");
  const listed = [...page.matchAll(/^\| `([a-z-]+)` \|/gm)].map((match) => match[1]);
  const thrown = [...source.matchAll(/(?:Error|error|fail|super)\(\s*"([a-z]+(?:-[a-z]+)*)",/g)].map(
    (match) => match[1],
  );
  expect([...new Set(thrown)].filter((code) => !listed.includes(code))).toEqual([]);
  expect(listed.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});
