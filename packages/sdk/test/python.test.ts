// What needs no Python. `test:installs` runs the tests in python/, and the linters.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Builder } from "@emu/popart";
import { expect, test } from "vitest";
import { PACKAGE_FOLDER, readPython } from "../src/folder/sources.js";
import { IDLE_SCOPE } from "../src/python/bindings/builder.js";
import { PYTHON } from "../src/python/language.js";

const sources = readPython();
const namesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

test("every name that Python calls is bound", () => {
  const methodsIn = (file, owner) =>
    namesIn(sources.get(file), /\b_call\(\s*"(\w+)"/g).map((name) => `${owner}.${name}`);
  const names = [
    ...namesIn([...sources.values()].join(""), /\b(?:call|fill_by)\(\s*"(\w+\.\w+)"/g),
    ...methodsIn("popart/_builder.py", "Builder"),
    ...methodsIn("popart/_sessions.py", "Session"),
  ];
  expect(names.length).toBeGreaterThan(80);
  for (const name of names) expect(PYTHON.resolve(name)).toBeTypeOf("function");
  const scopes = namesIn(sources.get("popart/_builder.py"), /(?:Scope\(self, |_mark\()"(\w+)"/g);
  expect(scopes).toContain("virtualGraph");
  expect(scopes.filter((name) => !(name in Builder.prototype))).toEqual([IDLE_SCOPE]);
});

test("a C++ program's server does not load PopART", () => {
  const importsPopart = (file) =>
    readFileSync(join(PACKAGE_FOLDER, "dist", file), "utf8").includes('from "@emu/popart');
  expect(["internal.js", "shared.js", "python.js"].map(importsPopart)).toEqual([false, false, true]);
});
