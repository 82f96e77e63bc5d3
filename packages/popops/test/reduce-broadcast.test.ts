import {
  BOOL,
  type ComputeSet,
  Execute,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  type Tensor,
  UNSIGNED_CHAR,
} from "@emu/poplar";
import { largest, product, range } from "@emu/poplar/internal";
import { broadcastToMatch } from "@emu/poputil";
import { expectClose, Harness } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  argMax,
  hasNaN,
  histogram,
  maxAndArgMax,
  type Operation,
  ReduceParams,
  reduce,
  reduceWithOutput,
} from "../src/index.js";

const FLOAT_OPERATIONS = ["ADD", "MUL", "MIN", "MAX", "SQUARE_ADD", "LOG_ADD"] as const;
const INTEGER_OPERATIONS = ["ADD", "MUL", "MIN", "MAX", "SQUARE_ADD"] as const;
const CASES = [
  ...[
    [FLOAT, FLOAT],
    [HALF, HALF],
    [HALF, FLOAT],
  ].flatMap((types) => FLOAT_OPERATIONS.map((op) => ({ types, op }))),
  ...[
    [INT, INT],
    [UNSIGNED_CHAR, UNSIGNED_CHAR],
    [INT, LONGLONG],
    [LONGLONG, LONGLONG],
  ].flatMap((types) => INTEGER_OPERATIONS.map((op) => ({ types, op }))),
  ...(["LOGICAL_AND", "LOGICAL_OR", "ADD"] as const).map((op) => ({ types: [BOOL, BOOL], op })),
  { types: [BOOL, INT], op: "ADD" as const },
];

const axis = fc.record({
  own: fc.constantFrom(1, 1, 2, 3),
  repeats: fc.constantFrom(1, 2, 5),
  reduced: fc.boolean(),
});

/** The same elements, each with a place of its own. */
function writtenOut(h: Harness, t: Tensor): Tensor {
  return h.input(t.elementType(), t.shape(), h.read(t));
}

test("a broadcast reduces to what its elements do when written out", () => {
  const property = fc.property(
    fc.constantFrom(...CASES),
    fc.array(axis, { minLength: 1, maxLength: 3 }),
    fc.constantFrom("new", "compute sets", "update"),
    fc.nat(),
    ({ types: [type, outType], op }, axes, form, seed) => {
      const h = new Harness(4);
      const own = axes.map((each) => each.own);
      const values = range(product(own)).map((i) => {
        const drawn = (seed + i * i) % 5;
        return type === BOOL
          ? drawn % 2
          : type.isFloatingPoint()
            ? (-1) ** drawn * (1 + (drawn - 2) / 512)
            : 51 * drawn + 1;
      });
      const x = axes.reduce(
        (t, { repeats }, dim) => t.broadcast(repeats, dim),
        h.awkwardInput(type, own, values, seed),
      );
      const dims = range(axes.length).filter((dim) => axes[dim].reduced);
      const shape = x.shape().filter((_, dim) => !dims.includes(dim));
      const add = (input: Tensor): Tensor => {
        if (form === "compute sets") {
          const css: ComputeSet[] = [];
          const out = h.graph.addVariable(outType, shape);
          reduceWithOutput(h.graph, input, out, dims, op, css);
          for (const computeSet of css) h.prog.add(new Execute(computeSet));
          return out;
        }
        if (form === "new" || !op.endsWith("ADD") || !outType.isFloatingPoint())
          return reduce(h.graph, input, outType, dims, op, h.prog);
        const out = h.input(outType, shape, range(product(shape)));
        reduceWithOutput(
          h.graph,
          input,
          out,
          dims,
          new ReduceParams(op, true, h.input(FLOAT, [], [0.5])),
          h.prog,
        );
        return out;
      };
      const results = [x, writtenOut(h, x)].map(add);
      expect(results[0].shape()).toEqual(shape);
      expect(results[0].isParallelWriteable()).toBe(true);
      const [got, want] = h.run(results).outputs;
      if (outType.isFloatingPoint()) expectClose(got, want, outType === HALF ? 2 ** -10 : 1e-4, 1e-6);
      else expect(got).toEqual(want);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 250 });
});

test("a sum of repeated halves is rounded once", () => {
  const h = new Harness(4);
  const x = h.input(HALF, [1, 2], [2048, 1]).broadcast(3, 0);
  // Rounding 2049 first would give 6144.
  expect(h.read(reduce(h.graph, x, [0, 1], "ADD", h.prog))).toEqual([6148]);
});

/** A billion elements, which 4 tiles could never hold. */
function hugeBroadcast(h: Harness): Tensor {
  return broadcastToMatch(h.input(FLOAT, [1, 1, 4], [1, -1, 3, 2]), [512, 2 ** 19, 4]);
}

test.each<[Operation, number]>([
  ["ADD", 5 * 2 ** 19],
  ["SQUARE_ADD", 15 * 2 ** 19],
  ["MAX", 3],
])("%s reads each element of a broadcast once, even after a reshape", (op, total) => {
  const h = new Harness(4);
  const { outputs, profile } = h.run([reduce(h.graph, hugeBroadcast(h).flatten(1, 3), [1], op, h.prog)]);
  expect(outputs[0]).toEqual(range(512).map(() => total));
  expect(profile.exchangeBytes).toBeLessThan(100);
  expect(largest(profile.memory.byTile)).toBeLessThan(8192);
});

test("so do the searches, the predicates and the histogram", () => {
  const h = new Harness(4);
  const { graph, prog } = h;
  const x = hugeBroadcast(h);
  const results = [
    ...maxAndArgMax(graph, x.slice([0, 0, 0], [3, 1, 4]), prog),
    argMax(graph, x.at(0).transpose(), prog),
    hasNaN(graph, x, prog),
    histogram(graph, x, h.input(FLOAT, [1], [0]), false, prog),
  ];
  expect(h.run(results).outputs).toEqual([[3, 3, 3], [2, 2, 2], [0, 0, 0, 0], [0], [2 ** 28, 3 * 2 ** 28]]);
});
