/** What an engine loads for a whole form: weights that only pass through, and the kernels of a cache's entry. */
import { expect, test } from "vitest";
import { range } from "../src/base/arithmetic.js";
import { LoadedGraph } from "../src/engine/loaded-graph.js";
import { readEngineOptions } from "../src/engine/options.js";
import * as P from "../src/index.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { addWholeForm } from "../src/state/whole-form.js";
import { graphOf, oneVertex, variable } from "./support.js";

const { compileGraph, Engine, Executable, Execute, FLOAT, HALF, Input, Output, Sequence, Vector } = P;
const LENGTH = 4;

const copier = (type: P.Type) =>
  defineKernel({
    name: `To ${type}`,
    fields: { in: Input(Vector(FLOAT)), out: Output(Vector(type)) },
    cycles: () => 1,
    emit: (v) => v.out.storeLanes(v.in.loadLanes(LENGTH), LENGTH),
  });

/** Copies `source` to the host's handle, with a whole form. */
function addCopy(graph: P.Graph, prog: P.Sequence, source: P.Tensor, handle: string, type = FLOAT): void {
  const fields = { in: source, out: variable(graph, type, [LENGTH], 0) };
  const computeSet = oneVertex(graph, copier(type), fields, 0);
  addWholeForm([computeSet], () => [{ type: copier(type), fields }]);
  prog.add(new Execute(computeSet));
  graph.createHostRead(handle, fields.out);
}

const valuesOf = (weight: number) => range(LENGTH).map((i) => 10 * weight + i + 1);

type Start = (graph: P.Graph, weight: P.Tensor, values: number[]) => void;
const atOnce: Start = (graph, weight, values) => graph.setInitialValue(weight, values);

const STARTS: [string, boolean, Start][] = [
  ["is set at once", false, atOnce],
  [
    "is set through a view",
    false,
    (graph, weight, values) => atOnce(graph, weight.reverse(0), values.toReversed()),
  ],
  [
    "is set in parts",
    true,
    (graph, weight, values) => {
      atOnce(graph, weight.slice(0, 1), values.slice(0, 1));
      atOnce(graph, weight.slice(1, LENGTH), values.slice(1));
    },
  ],
  [
    "is set twice",
    true,
    (graph, weight, values) => {
      atOnce(graph, weight, valuesOf(9));
      atOnce(graph, weight, values);
    },
  ],
  [
    "the host can read",
    true,
    (graph, weight, values) => {
      atOnce(graph, weight, values);
      graph.createHostRead("weight", weight);
    },
  ],
];

test.each(STARTS)("a gathered weight that %s has a home: %s", (_, hasHome, start) => {
  const graph = graphOf(4);
  const prog = new Sequence();
  const weights = [atOnce, start, atOnce].map((each, i) => {
    const weight = variable(graph, FLOAT, [LENGTH], 1);
    graph.setTileMapping(weight.slice(1, 3), 2);
    each(graph, weight, valuesOf(i));
    addCopy(graph, prog, weight.reverse(0), `out ${i}`);
    return weight;
  });
  const executable = compileGraph(graph, prog);
  // The third engine takes over the second's memory.
  for (const threads of [1, 2, 2]) {
    const engine = new Engine(executable, { threads });
    engine.run();
    for (const i of weights.keys()) expect([...engine.readTensor(`out ${i}`)]).toEqual(valuesOf(i).reverse());
    engine.dispose();
  }

  const { linked, runners, compiled } = new LoadedGraph(executable.parts, readEngineOptions({ threads: 1 }));
  const isHomeWritten = ({ view }: P.Tensor): boolean => {
    const home = linked.layout.atLoad.addressOf(compiled.plan.pieces.holders.indexOf(view.variable.id));
    return runners[0].runtime.images[0].bytes
      .subarray(home, home + LENGTH * FLOAT.size)
      .some((byte) => byte !== 0);
  };
  expect(weights.map(isHomeWritten)).toEqual([false, hasHome, false]);
});

test.for([
  ["only as it was given", [true], true],
  ["as it was given, and then in another order", [true, false], false],
  ["in another order, and then as it was given", [false, true], false],
])("a weight that is gathered %s", ([, orders, goesStraight]) => {
  const graph = graphOf(4);
  const prog = new Sequence();
  const weight = variable(graph, FLOAT, [LENGTH], 1);
  graph.setInitialValue(weight.reverse(0), valuesOf(0));
  const shuffled = weight.reshape([2, 2]).transpose().flatten();
  for (const [i, isAsGiven] of orders.entries())
    addCopy(graph, prog, isAsGiven ? weight.reverse(0) : shuffled, `out ${i}`);
  const executable = Executable.deserialize(compileGraph(graph, prog).serialize());
  const engine = new Engine(executable);
  engine.run();
  expect(orders.map((_, i) => [...engine.readTensor(`out ${i}`)])).toEqual(
    orders.map((isAsGiven) => (isAsGiven ? [1, 2, 3, 4] : [4, 2, 3, 1])),
  );
  const { linked } = new LoadedGraph(executable.parts, readEngineOptions({}));
  expect("to" in linked.loading.passages[0]).toBe(goesStraight);
});

test("a cache's entry has the tiles' kernels for a program that turns random rounding off", () => {
  const graph = graphOf(4);
  const prog = new Sequence();
  const weight = variable(graph, FLOAT, [LENGTH], 1);
  graph.setInitialValue(weight, valuesOf(0));
  P.setStochasticRounding(graph, prog, false);
  addCopy(graph, prog, weight, "out", HALF);
  const context = {
    key: "key",
    variant: { isChecked: false, stochasticRounding: true },
    known: { recipeOf: () => undefined, make: () => expect.unreachable() },
  };
  const entry = Buffer.concat(compileGraph(graph, prog).toCacheEntry(context, null));
  const file = { size: entry.length, read: (into: Uint8Array, at: number) => entry.copy(into, 0, at) };
  const { executable } = Executable.fromCacheEntry(file, context);
  const engine = new Engine(executable, { "prng.enableStochasticRounding": true });
  engine.run();
  expect([...engine.readTensor("out")]).toEqual(valuesOf(0));
});
