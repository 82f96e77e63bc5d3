import { FLOAT, INT, Sequence, UNSIGNED_INT } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import { Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { addForLoopCounterVertex, addInPlace, countedForLoop, countedLoop } from "../src/index.js";

test("countedForLoop visits what a for loop does, up or down", () => {
  const loops = fc.tuple(
    fc.constantFrom(INT, UNSIGNED_INT),
    fc.nat(5),
    fc.constantFrom(-3, -1, 1, 4),
    fc.nat(6),
  );
  const property = fc.property(loops, ([type, start, step, passes]) => {
    const h = new Harness();
    const begin = type === INT ? start - 3 : start + Math.max(0, -step * passes);
    const limit = h.input(type, [1], [begin + step * passes]);
    const [count, total, turns] = range(3).map(() => h.input(type, [], [0]));
    const [adding, counting] = [new Sequence(), new Sequence()];
    addInPlace(h.graph, total, count, adding);
    addInPlace(h.graph, turns, 1, counting);
    h.prog.add(countedForLoop(h.graph, count, begin, limit, step, adding));
    h.prog.add(countedForLoop(h.graph, begin, limit, step, counting));
    const visited = range(passes).map((i) => begin + step * i);
    expect(h.run([count, total, turns]).outputs).toEqual([[begin + step * passes], [sum(visited)], [passes]]);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test("addForLoopCounterVertex steps, and then compares", () => {
  const h = new Harness();
  const [count, limit] = [1, 5].map((value) => h.input(INT, [1], [value]));
  const results = range(2).map(() => addForLoopCounterVertex(h.graph, count, limit, 2, 3, h.prog));
  expect(h.run([...results, count]).outputs).toEqual([[1], [0], [5]]);
});

test("wrong loops are refused, and an empty one only by PopLibs' rules", () => {
  const h = new Harness();
  const body = new Sequence();
  const [int, unsigned, float] = [INT, UNSIGNED_INT, FLOAT].map((type) => h.input(type, [], [0]));
  countedLoop(h.graph, 3, 3, 1, () => body);
  const codes = [
    () => countedLoop(h.graph, 3, 3, 1, () => body, "", { poplibsRules: true }),
    () => countedLoop(h.graph, 0, () => body, "", { poplibsRules: true }),
    () => countedForLoop(h.graph, int, 0, unsigned, 1, body),
    () => countedForLoop(h.graph, 0, float, 1, body),
    () => countedForLoop(h.graph, 0, h.input(INT, [2], [0, 0]), 1, body),
  ].map((action) => thrownBy(action).code);
  expect(codes).toEqual([
    "invalid-argument",
    "invalid-argument",
    "type-mismatch",
    "type-mismatch",
    "shape-mismatch",
  ]);
});
