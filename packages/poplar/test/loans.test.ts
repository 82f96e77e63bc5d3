/** A parameter that is given only weights borrows them in an unchecked run. The oracle is plain arithmetic, and the checked run. */
import { expect, test } from "vitest";
import * as P from "../src/index.js";
import { f32 } from "../src/internal/kernel.js";
import { forRange } from "../src/ir/control.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { link } from "../src/link/link.js";
import { Partition } from "../src/link/partition.js";
import { forManyChoices, graphOf, oneVertex, run, variable } from "./support.js";
import { scatterOverTiles } from "./view-oracle.js";

const { Call, Copy, Execute, FLOAT, InOut, Input, Sequence, Vector } = P;
const LENGTH = 160;
const fields = { w: Input(Vector(FLOAT)), total: InOut(Vector(FLOAT)) };

/** Both do `total = 2 * total + w`. */
const Kernel = defineKernel({
  name: "Kernel",
  fields,
  cycles: () => 1,
  emit: (v) =>
    forRange(0, v.total.length, 1, (i) => {
      const total = v.total.plus(i);
      total.store("f32", f32.add(f32.mul(total.load("f32"), 2), v.w.plus(i).load("f32")));
    }),
});
const Script = P.defineVertex({
  name: "Script",
  fields,
  compute(v) {
    for (let i = 0; i < v.total.length; i++) v.total[i] = 2 * v.total[i] + v.w[i];
  },
});

const valuesOf = (call) => Array.from({ length: LENGTH }, (_, i) => 200 * call + i);

function build(below, kinds, use = "kernel", ipus = 1) {
  const graph = graphOf(4 / ipus, ipus);
  const parameter = graph.addVariable(FLOAT, [LENGTH]);
  scatterOverTiles(graph, parameter, below);
  const total = variable(graph, FLOAT, [LENGTH], 1);
  const last = variable(graph, FLOAT, [LENGTH], 2);
  for (const tensor of [total, last]) graph.setInitialValue(tensor, new Float32Array(LENGTH));
  const cut = 1 + below(LENGTH - 1);
  const body = new Sequence();
  for (const [begin, end] of [
    [0, cut],
    [cut, LENGTH],
  ]) {
    const w = parameter.slice(begin, end);
    const edges = { w, total: total.slice(begin, end) };
    body.add(new Execute(oneVertex(graph, use === "script" ? Script : Kernel, edges, below(4))));
  }
  if (use === "copied") body.add(new Copy(parameter, last));
  const fn = graph.addFunction(body);
  const steps = kinds.flatMap((kind, call) => {
    const weight = kind === "elsewhere" ? variable(graph, FLOAT, [LENGTH], 3) : graph.clone(parameter);
    const view = kind === "reversed" ? weight.reverse(0) : weight;
    graph.setInitialValue(view, valuesOf(call));
    const computed = graph.clone(parameter);
    const before = kind === "computed" ? [new Copy(view, computed)] : [];
    return [...before, new Copy(kind === "computed" ? computed : view, parameter), new Call(fn)];
  });
  return { graph, prog: new Sequence(steps), total, last };
}

test("every kind of argument and of use gives the right sums", () => {
  forManyChoices(1, 150, (below) => {
    const kinds = Array.from(
      { length: 1 + below(4) },
      () => ["elsewhere", "reversed", "computed"][below(9)] ?? "clone",
    );
    const use = ["script", "copied"][below(6)];
    const { graph, prog, total, last } = build(below, kinds, use, below(3) === 0 ? 2 : 1);
    const want = kinds.reduce(
      (sums, _, call) => valuesOf(call).map((w, i) => 2 * sums[i] + w),
      new Array(LENGTH).fill(0),
    );
    const got = run(graph, [prog], [total, last]);
    expect(got).toEqual([want, use === "copied" ? valuesOf(kinds.length - 1) : new Array(LENGTH).fill(0)]);
  });
});

test("a weight's copy sets one pointer for each reader, and moves none of the weight", () => {
  forManyChoices(2, 20, (below) => {
    const { graph, prog } = build(below, ["clone", "clone"]);
    const { compiled, vertexTypes } = P.compileGraph(graph, prog).parts;
    const { steps, computeSets } = link(compiled, vertexTypes, Partition.byIpu(compiled), false);
    expect(steps.flatMap(({ moves }) => moves?.tables[0].count ?? [])).toEqual([2, 2]);
    expect(computeSets.map(({ before }) => before.tables.every(({ count }) => count <= 1))).toEqual([
      true,
      true,
    ]);
  });
});

test("a variable is copied as planned if it has many readers for its size, or is read before it is written", () => {
  const movesOf = (length, readers, readsFirst) => {
    const graph = graphOf(2);
    const [weight, parameter, total] = [0, 0, 1].map((tile) => variable(graph, FLOAT, [length], tile));
    for (const tensor of [weight, total]) graph.setInitialValue(tensor, new Float32Array(length));
    const reads = Array.from(
      { length: readers },
      () => new Execute(oneVertex(graph, Kernel, { w: parameter, total }, 1)),
    );
    const steps = readsFirst
      ? [reads[0], new Copy(weight, parameter), ...reads]
      : [new Copy(weight, parameter), ...reads];
    const { compiled, vertexTypes } = P.compileGraph(graph, new Sequence(steps)).parts;
    return link(compiled, vertexTypes, Partition.byIpu(compiled), false).steps.find(({ moves }) => moves)
      .moves.tables[0].count;
  };
  expect([movesOf(1000, 5, false), movesOf(10, 5, false), movesOf(1000, 5, true)]).toEqual([5, 1, 1]);
});
