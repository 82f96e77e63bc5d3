import {
  compileGraph,
  defineVertex,
  Engine,
  type EngineOptions,
  Executable,
  Execute,
  Graph,
  HALF,
  InOut,
  Sequence,
  Target,
} from "@emu/poplar";
import { mapTensorLinearly } from "@emu/poputil";
import { expect, test } from "vitest";
import { square } from "../src/index.js";

const LENGTH = 2 ** 18;

/** A saved program that squares halves on many tiles, and the warnings of running it with one large value. */
function squaring(options: EngineOptions): { run(at: number, value: number): void; warnings: string[] } {
  const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 64 }));
  const x = graph.addVariable(HALF, [LENGTH], "x");
  mapTensorLinearly(graph, x);
  graph.createHostWrite("x", x);
  const prog = new Sequence();
  square(graph, x, prog, "power");
  const warnings: string[] = [];
  const saved = Executable.deserialize(compileGraph(graph, prog).serialize());
  const engine = new Engine(saved, { ...options, onWarning: (message) => warnings.push(message) });
  const run = (at: number, value: number): void => {
    engine.writeTensor("x", new Array<number>(LENGTH).fill(1).with(at, value));
    engine.run();
  };
  return { run, warnings };
}

test.each<EngineOptions>([
  { threads: 1 },
  { threads: 3 },
  { check: true },
  { "prng.enableStochasticRounding": true },
])("with %j, a half overflow is one warning that names the call", (options) => {
  const { run, warnings } = squaring(options);
  run(0, 255);
  expect(warnings).toEqual([]);
  run(LENGTH - 1, 300);
  expect(warnings).toEqual([
    expect.stringMatching(/half overflows in the \w+ step "power" \(.*suspects\.test\.ts:\d+\)/),
  ]);
  run(0, 300);
  expect(warnings).toHaveLength(1);
});

test("an overflow that is a tolerated finding is not told twice", () => {
  const { run, warnings } = squaring({ floatingPointChecks: true, tolerateFindings: ["floating-point"] });
  run(0, 300);
  expect(warnings).toEqual([expect.stringMatching(/^floating-point: /)]);
});

test.each([
  [2, 1],
  [1, 0],
  [Infinity, 0],
])("a TypeScript vertex that multiplies 60000 by %d gives %d warnings", (factor, count) => {
  const graph = new Graph();
  const x = graph.addVariable(HALF, [], "x");
  graph.setTileMapping(x, 0);
  graph.setInitialValue(x, 60000);
  const Scale = defineVertex({
    name: "Scale",
    fields: { x: InOut(HALF) },
    compute(v) {
      v.x[0] *= factor;
    },
  });
  const computeSet = graph.addComputeSet("scale");
  graph.setTileMapping(graph.addVertex(computeSet, Scale, { x }), 0);
  const warnings: string[] = [];
  new Engine(graph, new Execute(computeSet), { onWarning: (message) => warnings.push(message) }).run();
  expect(warnings).toEqual(new Array(count).fill(expect.stringContaining('in the step "scale"')));
});
