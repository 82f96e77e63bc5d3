import { Engine, FLOAT, Graph, HALF, INT, LONGLONG, Sequence, Target, type Type } from "@emu/poplar";
import { expect, test } from "vitest";
import { expr, map, mapInPlace } from "../src/index.js";
import { internalExpr } from "../src/internal.js";

const { _1, _2, _3, Add, Cast, Divide, Erf, GeluErf, Mul, Relu, Tanh } = expr;
const { Gelu, Swish, Widen } = internalExpr;

/** The cycles that one more element adds, on one tile. */
function cyclesEach(e: expr.Expr, type: Type, apply: typeof mapInPlace = map): number {
  const [short, long] = [2400, 4800].map((length) => {
    const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 1 }));
    const inputs = [0, 1, 2].map(() => graph.addVariable(type, [length]));
    for (const input of inputs) graph.setTileMapping(input, 0);
    const prog = new Sequence();
    apply(graph, e, inputs, prog);
    const engine = new Engine(graph, prog);
    engine.run();
    return engine.getProfile().cycles.compute;
  });
  return (long - short) / 2400;
}

test.each([
  ["an add", Add(_1, _2), HALF, 3 / 4],
  ["an add of a scalar", Add(_1, 1), HALF, 2 / 4],
  ["a division", Divide(_1, _2), INT, 277],
  ["a division", Divide(_1, _2), LONGLONG, 130],
  ["the exact GELU", GeluErf(_1), HALF, 16],
  ["the exact GELU", GeluErf(_1), FLOAT, 22],
  ["the approximate GELU", Gelu(_1), HALF, 5 / 4],
  ["a swish", Swish(_1), FLOAT, 11 / 2],
])("%s costs what PopLibs' kernel does (%#)", (_, e, type, cycles) => {
  expect(cyclesEach(e, type)).toBe(cycles);
});

test("a kernel that overwrites its operand has its own cost", () => {
  expect([cyclesEach(Tanh(_1), HALF), cyclesEach(Tanh(_1), HALF, mapInPlace)]).toEqual([4 / 4, 2 / 4]);
});

test("a fused loop pays for its loads, its store and each instruction", () => {
  expect(cyclesEach(Relu(Add(Mul(_1, _2), _3)), HALF)).toBe((3 + 1 + 3) / 4);
});

test("halves that are widened for accuracy cost as halves, and those that a user casts as floats", () => {
  expect(cyclesEach(Cast(Erf(Widen(_1)), HALF), HALF)).toBe(13);
  expect(cyclesEach(Cast(Erf(Cast(_1, FLOAT)), HALF), HALF)).toBe(0.5 + 41 + 0.5);
});
