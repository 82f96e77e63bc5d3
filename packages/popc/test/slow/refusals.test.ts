import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { INT } from "@emu/poplar";
import { Harness } from "@emu/testing";
import { expect, it } from "vitest";
import { loadCodelets } from "../../src/index.js";
import { attempt, codelet, describeWithClang, execute, lineMarked, onTile, thrownBy } from "../support.js";

const FILE = codelet("partly.cpp");

describeWithClang("code that cannot all be run or checked", (compile, folder) => {
  const setUp = (codelets, name) => {
    const h = new Harness();
    h.graph.addCodelets(codelets);
    const data = onTile(h.graph, INT, [4], 0, [4, 3, 2, 1]);
    h.prog.add(execute(h.graph, name, [[0, { data }]]));
    return { h, data };
  };
  const resultOf = (codelets, name) => {
    const { h, data } = setUp(codelets, name);
    return [...h.read(data)];
  };

  it.each([
    ["Direct", "direct", "inline assembly (asm)"],
    ["ThroughCalls", "nested", "inline assembly (asm)"],
    ["Naked", "naked", "inline assembly (asm)"],
    ["Maybe<true>", "maybe", "inline assembly (asm)"],
  ])("refuses %s when it is used, with the line", (name, comment, what) => {
    const saved = join(folder, "partly.gp");
    compile(FILE).save(saved);
    expect(thrownBy(() => setUp(loadCodelets(saved), name))).toMatchObject({
      code: "unsupported-code",
      message: expect.stringContaining(
        `The vertex "${name}" reaches ${what} at ${lineMarked(FILE, comment)},`,
      ),
    });
  });

  it.each(["-O0", "-O2"])("runs the vertices that reach no assembly, at %s", (flags) => {
    expect(resultOf(compile(FILE, { flags }), "Maybe<false>")).toEqual([5, 3, 2, 1]);
  });

  it("warns, with the line, of each access that it cannot check", () => {
    const warned = [
      ...compile(FILE).warnings.matchAll(/^(.*): warning: a checked run cannot check .* that (\w+)/gm),
    ];
    expect(warned.map(([, place, callee]) => [place, callee])).toEqual([
      [lineMarked(FILE, "library"), "qsort"],
    ]);
  });

  it.each([
    ["Atomic", "atomic"],
    ["ByValue", "by value"],
    ["Sorts", "sort"],
    ["SecondResult", "second result"],
    ["Compares", "compare"],
  ])("checks the accesses of %s", (name, comment) => {
    const { h } = setUp(compile(FILE), name);
    const [{ code, location }] = attempt(h.graph, h.prog, { check: true }).error.findings;
    expect([code, `${location.file}:${location.line}`]).toEqual(["out-of-bounds", lineMarked(FILE, comment)]);
  });

  it("refuses a vertex that calls what only assembly defines", () => {
    const write = (name, text) => {
      writeFileSync(join(folder, name), text);
      return join(folder, name);
    };
    const source = write(
      "calls.cpp",
      `#include <poplar/Vertex.hpp>
struct Base : poplar::Vertex { poplar::InOut<poplar::Vector<int>> data; };
extern "C" int inAssembly();
struct Calls : Base { void compute() { data[0] = inAssembly(); } };
struct Plain : Base { void compute() { data[0] = 9; } };`,
    );
    const codelets = compile(source);
    expect(resultOf(codelets, "Plain")[0]).toBe(9);
    expect(thrownBy(() => setUp(codelets, "Calls")).message).toContain(
      `reaches inAssembly at ${source}:4, which no C++ or C file defines`,
    );
  });

  it("refuses a vertex whose compute, or whose table, is only declared", () => {
    expect(thrownBy(() => setUp(compile(FILE), "Table")).message).toContain("reaches table, which no C++");
    expect(thrownBy(() => setUp(compile(FILE), "External")).message).toContain(
      "reaches a compute, which no C++",
    );
  });
});
