import { type Copy, FLOAT, HALF, QUARTER, Target, VariableMappingMethod } from "@emu/poplar";
import { product, range } from "@emu/poplar/internal";
import { detectDimGroupings } from "@emu/poputil";
import { tileOfElement } from "@emu/poputil/internal";
import { Harness, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createHostSliceableTensor, createHostTransferableTensor, rearrange } from "../src/index.js";

const { regroupIfBeneficial, regroupIfPossible } = rearrange;

test("a host layout deals whole packets evenly, from the tile after the offset", () => {
  const anyCall = fc.record({
    tiles: fc.constantFrom(1, 4, 6, 64),
    type: fc.constantFrom(FLOAT, HALF),
    rows: fc.nat(5),
    length: fc.nat(1500),
    offset: fc.nat(10_000),
  });
  const property = fc.property(anyCall, ({ tiles, type, rows, length, offset }) => {
    const { graph } = new Harness(tiles);
    const { indices, tensor } = createHostSliceableTensor(graph, type, [rows, length], true, offset);
    const perPacket = 1024 / type.size;
    const packets = range(rows).flatMap((row) =>
      range(Math.ceil(length / perPacket)).map((i) =>
        tensor.at(row).slice(i * perPacket, Math.min(length, (i + 1) * perPacket)),
      ),
    );
    const shares = packets.map((_, i) => i % tiles).sort((a, b) => a - b);
    for (const [i, packet] of packets.entries())
      expect(
        graph.getTileMapping(packet)[(Math.ceil(offset / 1024) + shares[i]) % tiles].map((run) => run.size()),
      ).toEqual([packet.numElements()]);
    for (const row of range(rows))
      expect(tileOfElement(graph, indices, row)).toBe(tileOfElement(graph, tensor.at(row)));
    const whole = createHostTransferableTensor(graph, type, [rows, 1, length], false, offset, "whole");
    const oneRow = createHostSliceableTensor(graph, type, [1, rows * length], false, offset).tensor;
    expect(whole.shape()).toEqual([rows, 1, length]);
    expect(graph.getTileMapping(whole)).toEqual(graph.getTileMapping(oneRow));
  });
  fc.assert(property, {
    seed: 2,
    numRuns: 40,
    examples: [[{ tiles: 4, type: HALF, rows: 2, length: 0, offset: 0 }]],
  });
});

test("regrouping keeps the values, and gives the grouping that was asked for", () => {
  const anyCall = fc.record({
    tiles: fc.constantFrom(...TILE_COUNTS),
    type: fc.constantFrom(FLOAT, HALF, QUARTER),
    order: fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
    stored: fc.constantFrom(0, 1),
    size: fc.constantFrom(2, 4, 8),
  });
  const property = fc.property(anyCall, ({ tiles, type, order, stored, size }) => {
    const h = new Harness(tiles);
    const shape = [8, 24, 16];
    const values = range(product(shape)).map((i) => i % 251);
    const t = h.feed(
      h.graph.addVariable(type, shape, VariableMappingMethod.LINEAR).dimShuffle(order),
      values,
    );
    const to = [order.indexOf(stored), size] as const;
    const regrouped = regroupIfPossible(h.graph, t, h.prog, to);
    expect(detectDimGroupings(h.graph, regrouped)[0]).toEqual(to);
    const copies: Copy[] = [];
    const alike = regroupIfBeneficial(h.graph, t, regrouped, copies, h.graph.addComputeSet());
    for (const copy of copies) h.prog.add(copy);
    if ((size * type.size) % 8 === 0) expect(detectDimGroupings(h.graph, alike)[0]).toEqual(to);
    else expect(alike).toBe(t);
    expect(h.run([regrouped, alike]).outputs).toEqual([values, values]);
  });
  fc.assert(property, { seed: 3, numRuns: 20 });
});

test("a regrouped tensor fills the tiles of its own IPU", () => {
  const { graph, prog } = new Harness(Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 4 }));
  const t = graph.addVariable(FLOAT, [16, 32]);
  graph.setTileMapping(t, 5);
  const regrouped = regroupIfBeneficial(graph, t.transpose(), 16, prog);
  expect(detectDimGroupings(graph, regrouped)).toEqual([
    [1, 16],
    [0, 8],
  ]);
  expect(graph.getTileMapping(regrouped).map((runs) => runs.length)).toEqual([0, 0, 0, 0, 1, 1, 1, 1]);
});

test("what cannot be regrouped is returned, and wrong arguments are refused", () => {
  const { graph, prog } = new Harness(1);
  const [t, odd] = [
    [4, 8],
    [4, 3],
  ].map((shape) => graph.addVariable(FLOAT, shape, VariableMappingMethod.LINEAR));
  expect(regroupIfPossible(graph, t, prog, [1, 4])).toBe(t);
  expect(regroupIfPossible(graph, t, prog, [0, 3])).toBe(t);
  expect(regroupIfPossible(graph, odd, prog, [0, 2])).toBe(odd);
  const codes = [
    () => regroupIfPossible(graph, t, prog, [2, 2]),
    () => regroupIfPossible(graph, t, prog, [0, 0]),
    () => regroupIfBeneficial(graph, t, odd, prog),
    () => regroupIfBeneficial(graph, t, 3, prog),
    () => createHostSliceableTensor(graph, FLOAT, [4], false),
    () => createHostTransferableTensor(graph, FLOAT, [4], false, -1),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual([
    "invalid-index",
    "invalid-argument",
    "shape-mismatch",
    "invalid-shape",
    "invalid-shape",
    "invalid-argument",
  ]);
});
