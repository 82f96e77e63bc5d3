import { FLOAT, HALF, INT, SIGNED_CHAR } from "@emu/poplar";
import { rowMajorStrides, sum } from "@emu/poplar/internal";
import { tileBoxesOf } from "@emu/poputil/internal";
import { expectClose, Harness, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PoolingType, PoolParams, pool } from "../src/index.js";
import { axis, indicesOf, place, placements } from "./inputs.js";

function oracle(params: PoolParams, values: number[]): number[] {
  const { batchSize, numChannels, inputFieldShape: field, stride, dilation } = params;
  const strides = rowMajorStrides([batchSize, numChannels, ...field]);
  const taps = indicesOf([...params.kernelShape]);
  return indicesOf([batchSize, numChannels, ...params.getOutputFieldShape()]).map(([n, c, ...out]) => {
    const window = taps
      .map((tap) =>
        tap.map(
          (k, axis) =>
            out[axis] * stride[axis] + k * dilation[axis] - params.inputTruncationOrPaddingLower[axis],
        ),
      )
      .filter((at) => at.every((x, axis) => x >= 0 && x < field[axis]))
      .map((at) => values[sum([n, c, ...at].map((x, axis) => x * strides[axis]))]);
    if (window.length === 0) return 0;
    return { MAX: Math.max(...window), SUM: sum(window), AVG: sum(window) / window.length }[
      params.poolingType
    ];
  });
}

const fields = fc.oneof(
  fc.tuple(axis(90, 12)),
  fc.tuple(axis(16, 3), axis(24, 4)),
  fc.tuple(axis(6, 4), axis(6, 3), axis(6, 2)),
);
const kinds = fc.constantFrom(
  ...Object.values(PoolingType).flatMap((kind) => [FLOAT, HALF].map((type) => ({ kind, type }))),
  { kind: PoolingType.MAX, type: SIGNED_CHAR },
  { kind: PoolingType.SUM, type: INT },
);

test("pool agrees with a loop over every window", () => {
  fc.assert(
    fc.property(
      placements,
      fields,
      kinds,
      fc.integer({ min: 1, max: 2 }),
      fc.constantFrom(1, 3, 8, 13),
      (placement, axes, { kind, type }, batch, channels) => {
        const of = (key: keyof (typeof axes)[0]) => axes.map((each) => each[key]);
        const params = new PoolParams(
          kind,
          of("length"),
          of("size"),
          of("stride"),
          of("lower"),
          of("upper"),
          channels,
          batch,
          type,
          of("dilation"),
        );
        const { h, input, values } = place(placement, type, [batch, channels, ...of("length")]);
        const out = pool(h.graph, params, input, h.prog);
        expect(out.shape()).toEqual([batch, channels, ...params.getOutputFieldShape()]);
        expectClose(
          h.read(out),
          oracle(params, values),
          kind === "MAX" ? 0 : type === HALF ? 5e-4 : 1e-7,
          type === HALF ? 1e-7 : 0,
        );
      },
    ),
    { seed: 1, numRuns: 150 },
  );
});

test("a layer spreads over the chip, and keeps its channels innermost", () => {
  const params = new PoolParams(PoolingType.MAX, [56, 56], [3, 3], [2, 2], [1, 1], [1, 1], 64, 1, FLOAT);
  expect(params.getOutputFieldShape()).toEqual([28, 28]);
  const { h, input } = place({ tiles: 1472, layout: "channels-last", seed: 0 }, FLOAT, [1, 64, 56, 56]);
  const out = pool(h.graph, params, input, h.prog);
  expect(out.slice([0, 0, 0, 0], [1, 4, 1, 1]).isContiguous()).toBe(true);
  expect(new Set(tileBoxesOf(h.graph, out).map(({ tile }) => tile)).size).toBeGreaterThan(700);
});

test("bad parameters and inputs are refused", () => {
  const { graph, prog } = new Harness();
  const params = new PoolParams(PoolingType.AVG, [4], [2], [2], [0], [0], 1, 1, FLOAT);
  const codes = [
    () => new PoolParams(PoolingType.AVG, [4], [2, 2], [2], [0], [0], 1, 1, FLOAT),
    () => new PoolParams(PoolingType.AVG, [4], [2], [0], [0], [0], 1, 1, FLOAT),
    () => new PoolParams(PoolingType.AVG, [4], [2], [2], [0], [0], 1, 1, INT),
    () => pool(graph, params, graph.addVariable(FLOAT, [1, 1, 5]), prog),
    () => pool(graph, params, graph.addVariable(HALF, [1, 1, 4]), prog),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual([
    "invalid-argument",
    "invalid-argument",
    "unsupported-type",
    "shape-mismatch",
    "type-mismatch",
  ]);
});

test.each([PoolingType.MAX, PoolingType.AVG])("%s takes windows that span more than a tile holds", (kind) => {
  const params = new PoolParams(kind, [420, 430], [5, 6], [9, 7], [3, 2], [0, 4], 1, 1, FLOAT, [100, 82]);
  const { h, input, values } = place({ tiles: 1472, layout: "row-major", seed: 0 }, FLOAT, [1, 1, 420, 430]);
  expectClose(h.read(pool(h.graph, params, input, h.prog)), oracle(params, values), 1e-6, 1e-6);
});

test("PopLibs' options are accepted as strings", () => {
  const h = new Harness(4);
  const params = new PoolParams(PoolingType.SUM, [4], [2], [2], [0], [0], 1, 1, HALF);
  const options = {
    poolUseIntrospectiveMapping: "false",
    optimizeForSpeed: "true",
    useFloatPartialsWhereBeneficial: "true",
  };
  const input = h.input(HALF, [1, 1, 4], [1, 2, 3, 4]);
  expect(h.read(pool(h.graph, params, input, h.prog, "", options))).toEqual([3, 7]);
});
