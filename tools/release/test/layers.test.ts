import { basename } from "node:path";
import ts from "typescript-api";
import { describe, expect, test } from "vitest";
import { LOWEST_FIRST, PACKAGES, sourcesOf } from "../src/packages.js";
import { nodesOf, parse } from "../src/syntax.js";

/** These run the system's programs and read its files; the rest also load in a browser. */
const NODE_ONLY = ["popc", "sdk", "cli"];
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
    if (["popc", "popdist", "report"].includes(own.name)) expect(own.layers).toEqual(["poplar"]);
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

test("only the automatic report loads a package that its own does not declare", () => {
  const undeclared = PACKAGES.flatMap((own) =>
    sourcesOf(own).flatMap((source) =>
      // A package is loaded by its name, whether with an import statement, `import()` or `require`.
      nodesOf(parse(source))
        .filter(ts.isStringLiteralLike)
        .map(({ text }) => /^@emu\/(\w+)(\/\S*)?$/.exec(text)?.[1])
        .filter((name) => name && name !== own.name && !own.layers.includes(name))
        .map((name) => `${own.name}'s ${basename(source.path)} loads ${name}`),
    ),
  );
  expect(undeclared).toEqual(["poplar's auto-report.ts loads report"]);
});
