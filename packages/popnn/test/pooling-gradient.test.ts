import { FLOAT, HALF, INT } from "@emu/poplar";
import { product, rowMajorStrides, sum } from "@emu/poplar/internal";
import { expectClose, Harness, hasCCompiler, thrownBy, type Way, waysOn } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PoolingType, PoolParams, pool, poolInputGradient } from "../src/index.js";
import { axis, indicesOf, type Placement, place, placements, valuesFor } from "./inputs.js";

function oracle(params: PoolParams, values: number[], gradient: number[], isShared: boolean): number[] {
  const { batchSize, numChannels, inputFieldShape: field, stride, dilation, poolingType } = params;
  const lower = params.inputTruncationOrPaddingLower;
  const strides = rowMajorStrides([batchSize, numChannels, ...field]);
  const taps = indicesOf([...params.kernelShape]);
  const found = values.map(() => 0);
  for (const [o, [n, c, ...out]] of indicesOf([
    batchSize,
    numChannels,
    ...params.getOutputFieldShape(),
  ]).entries()) {
    const window = taps
      .map((tap) => tap.map((k, axis) => out[axis] * stride[axis] + k * dilation[axis] - lower[axis]))
      .filter((at) => at.every((x, axis) => x >= 0 && x < field[axis]))
      .map((at) => sum([n, c, ...at].map((x, axis) => x * strides[axis])));
    const largest = Math.max(...window.map((i) => values[i]));
    const takers = poolingType === "MAX" ? window.filter((i) => values[i] === largest) : window;
    const shares = poolingType === "AVG" || (poolingType === "MAX" && isShared) ? takers.length : 1;
    for (const i of takers) found[i] += gradient[o] / shares;
  }
  return found;
}

function check(placement: Placement, params: PoolParams, isShared: boolean, ways: Way[] = []) {
  const { dType: type, batchSize, numChannels, poolingType } = params;
  const outShape = [batchSize, numChannels, ...params.getOutputFieldShape()];
  const { h, input: gradient, values: gradients } = place(placement, type, outShape);
  const shape = [batchSize, numChannels, ...params.inputFieldShape];
  // Whole numbers tie often.
  const values = valuesFor(INT, product(shape), placement.seed + 1);
  const input = h.input(type, shape, values);
  const out =
    poolingType !== "MAX" && isShared
      ? poolInputGradient(h.graph, params, 4, gradient, h.prog)
      : poolInputGradient(
          h.graph,
          params,
          input,
          pool(h.graph, params, input, h.prog),
          gradient,
          isShared,
          h.prog,
        );
  expect(out.shape()).toEqual(shape);
  const [relative, absolute] =
    type === HALF ? [5e-4, poolingType === "MAX" && isShared ? 5e-3 : 1e-6] : [1e-6, 1e-6];
  expectClose(
    h.run([out], {}, ways).outputs[0],
    oracle(params, values, gradients, isShared),
    relative,
    absolute,
  );
}

test("poolInputGradient agrees with a loop over every window", () => {
  const property = fc.property(
    placements,
    fc.oneof(
      fc.tuple(axis(60, 9)),
      fc.tuple(axis(12, 3), axis(16, 4)),
      fc.tuple(axis(5, 3), axis(5, 3), axis(5, 2)),
    ),
    fc.constantFrom("MAX", ...Object.values(PoolingType)),
    fc.constantFrom(FLOAT, HALF),
    fc.tuple(fc.constantFrom(1, 3, 8, 21), fc.constantFrom(1, 2)),
    fc.boolean(),
    (placement, axes, kind, type, planes, isShared) => {
      const of = (key: keyof (typeof axes)[0]) => axes.map((each) => each[key]);
      const window = [of("length"), of("size"), of("stride"), of("lower"), of("upper")] as const;
      check(placement, new PoolParams(kind, ...window, ...planes, type, of("dilation")), isShared);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 80 });
});

test.for(["wasm", "native"] as const)(
  "a plane that is cut into bands, on the backend %s",
  (backend, { skip }) => {
    skip(backend === "native" && !hasCCompiler(), "needs cc");
    const params = new PoolParams("MAX", [61, 60], [3, 3], [2, 2], [-1, 1], [1, 1], 21, 1, HALF);
    check({ tiles: 4, layout: "channels-last", seed: 1 }, params, false, waysOn(backend));
  },
);

test("bad arguments are refused", () => {
  const h = new Harness();
  const params = new PoolParams("MAX", [4], [2], [2], [0], [0], 1, 1, FLOAT);
  const [x, y] = [4, 2].map((length) => h.graph.addVariable(FLOAT, [1, 1, length]));
  const codes = [
    () => poolInputGradient(h.graph, params, 1, y, h.prog),
    () => poolInputGradient(h.graph, params, x, y, x, false, h.prog),
    () => poolInputGradient(h.graph, params, x, y, y.reinterpret(INT), false, h.prog),
  ].map((call) => thrownBy(call).code);
  expect(codes).toEqual(["invalid-argument", "shape-mismatch", "type-mismatch"]);
});
