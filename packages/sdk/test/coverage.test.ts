// Holds the headers, the bindings and the packages' public APIs to one another.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { BINDINGS, CPP, LIBRARIES } from "../src/bindings/cpp.js";
import { readSources } from "../src/folder/sources.js";
import { declarationsOf } from "../src/generate/client.js";

const { include, client } = readSources();
const { prototypes, enums, records, names } = declarationsOf(include);
const calls = new Set(prototypes.map(({ call }) => call));
const declared = [...names, ...calls].map((name) => name.replace(".", "::"));

/** The values that a package exports, and their classes' methods, as in `lstm.LstmParams` and `Graph.connect`. */
function exportsOf(library) {
  const [api] = readFileSync(join(REPOSITORY, "packages", library, "api.txt"), "utf8").split(
    "// Named above",
  );
  const found = new Set();
  const scopes = [];
  for (const line of api.split("\n")) {
    const depth = line.search(/\S/) / 4;
    const [, kind, name] =
      /^ *(?:abstract )?(class|namespace|function|const) (\w+)/.exec(line) ??
      /^ *(export) \{ (?:\w+ as )?(\w+) \}/.exec(line) ??
      /^ *()(?:static |get )?(?!constructor)(\w+)(?:<.*>)?\(/.exec(line) ??
      [];
    scopes.length = Math.max(0, depth);
    if (!name || [...scopes].includes(undefined)) continue;
    const path = [...scopes, name];
    if (kind !== "namespace" && (depth > 0 || name in LIBRARIES[library])) found.add(path.join("."));
    if (kind === "class" || kind === "namespace") scopes.push(name);
  }
  return [...found];
}

test("every function that the headers declare reaches a binding or an export", () => {
  expect(calls.size).toBeGreaterThan(100);
  const resolves = (call) => {
    try {
      return CPP.resolve(call);
    } catch {
      return false;
    }
  };
  expect([...calls].filter((call) => !resolves(call))).toEqual([]);
  expect(resolves("poplar::Graph.noSuchMethod") || resolves("popops::noSuchFunction")).toBe(false);
});

test("every binding is used by a header or by the client", () => {
  const used = new Set([...calls, ...[...enums, ...records].map(({ name }) => name)]);
  const isUsed = (name) => used.has(name) || [...client.values()].some((text) => text.includes(`"${name}"`));
  expect([...BINDINGS.calls.keys(), ...BINDINGS.types.keys()].filter((name) => !isUsed(name))).toEqual([]);
});

describe.each(Object.keys(LIBRARIES))("@emu/%s", (library) => {
  test("has no export that is neither bound nor listed as left out", async () => {
    const leftOut = Object.keys((await import(`./left-out/${library}.ts`)).default);
    const exports = exportsOf(library);
    expect(exports).toEqual(
      expect.arrayContaining(
        Object.keys(LIBRARIES[library]).filter((name) => typeof LIBRARIES[library][name] === "function"),
      ),
    );
    // C++ has namespaces, such as `program`, that the packages lack.
    const isBound = (path) => {
      const pattern = new RegExp(`^${library}(?:::[a-z]\\w*)*::${path.replaceAll(".", "::")}$`);
      return declared.some((name) => pattern.test(name));
    };
    // A class that is left out takes its methods with it.
    const unbound = exports.filter(
      (path) => !isBound(path) && !leftOut.some((name) => path.startsWith(`${name}.`)),
    );
    expect(unbound.sort()).toEqual(leftOut.sort());
  });
});
