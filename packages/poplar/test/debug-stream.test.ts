import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { encodeCbor } from "../src/debug/cbor.js";
import { DebugContext, DebugInfo } from "../src/index.js";
import { thrownBy } from "./support.js";

const folder = mkdtempSync(join(tmpdir(), "emu-debug-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("the stream has Poplar's layout, with children before their parents", function build() {
  const file = join(folder, "debug.json");
  new DebugInfo("before", "user");
  DebugInfo.initializeStreamer(file);
  const outer = new DebugInfo("outer", "user");
  new DebugInfo(new DebugContext(outer, "inner"), "poplar");
  outer.setValue("api", "layer");
  new DebugInfo("", "user");
  DebugInfo.closeStreamer();
  new DebugInfo("after", "user");
  DebugInfo.closeStreamer();

  const { contexts, stringTable } = JSON.parse(readFileSync(file, "utf8"));
  expect(contexts.map(({ id, parentId, name }) => [id, parentId, stringTable[name]])).toEqual([
    [2, 1, "inner"],
    [1, 0, "outer"],
    [3, 0, ""],
  ]);
  const { api, layer, location } = contexts[1];
  expect([api, layer, stringTable[location.functionName]]).toEqual(["layer", "user", "build"]);
  expect(stringTable[location.fileName]).toMatch(/debug-stream\.test\.ts$/);
});

test("a stream that cannot be written is refused when it is opened", () => {
  expect(thrownBy(() => DebugInfo.initializeStreamer(folder)).code).toBe("write-failed");
  expect(thrownBy(() => DebugInfo.initializeStreamer(join(folder, "x"), "XML")).code).toBe(
    "invalid-argument",
  );
});

test.each([
  [23, "17"],
  [100, "1864"],
  [1000000, "1a000f4240"],
  [-1000, "3903e7"],
  [1.1, "fb3ff199999999999a"],
  ["ü", "62c3bc"],
  [[null, true, false], "83f6f5f4"],
  [{ a: 1, b: [2, 3] }, "a26161016162820203"],
])("CBOR of %j", (value, hex) => {
  expect(Buffer.from(encodeCbor(value)).toString("hex")).toBe(hex);
});

test("a value is recorded as JSON can hold it, and as it was then", () => {
  const info = new DebugInfo("", "user");
  const list = [Number.NaN, 3n, undefined];
  info.setValue("list", list);
  list.push(list);
  expect(info.values.get("list")).toEqual(["NaN", "3", null]);
  expect(thrownBy(() => info.setValue("cycle", list)).code).toBe("limit-exceeded");
});
