import { expect, test } from "vitest";
import { findFileCycles, findFolderCycles } from "../src/cycles.js";

const sources = (files) => Object.entries(files).map(([path, text]) => ({ path, text }));

test("a cycle of folders is found at any depth, through any kind of import, and is shown with its imports", () => {
  const files = {
    "top/a/one.ts": 'import type { B } from "../b/deep/two.js";',
    "top/b/deep/two.tsx": 'export * as three from "../../three.js";',
    "top/three.ts": 'const load = () => import("./four.js");',
    "top/four.ts": 'type Other = import("./a/other.js").Other;',
    "top/a/other.ts": "",
  };
  expect(findFolderCycles(sources(files))).toEqual([
    `top/b/ → top/three.ts → top/four.ts → top/a/ → top/b/
  top/b/deep/two.tsx imports top/three.ts
  top/three.ts imports top/four.ts
  top/four.ts imports top/a/other.ts
  top/a/one.ts imports top/b/deep/two.tsx`,
  ]);
  expect(findFileCycles(sources(files))).toEqual([]);
  expect(findFolderCycles(sources({ ...files, "top/four.ts": '// import "./a/other.js";' }))).toEqual([]);
});

test("a cycle of files in one folder is no cycle of folders", () => {
  const files = sources({ "a/x.ts": 'import "./y.js";', "a/y.ts": 'import "./x.js";' });
  expect(findFolderCycles(files)).toEqual([]);
  expect(findFileCycles(files)).toEqual([
    "a/y.ts → a/x.ts → a/y.ts\n  a/y.ts imports a/x.ts\n  a/x.ts imports a/y.ts",
  ]);
});
