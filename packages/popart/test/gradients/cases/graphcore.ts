import type { GradientCases } from "../finite-differences.js";

const scatterReduce =
  (reduction) =>
  ({ apart, indices, pick }) => {
    const initial = apart([2, 4]);
    const moved = { ...initial, data: initial.data.map((value) => value + 1 / 16) };
    return {
      inputs: [apart([2, 3]), indices(pick([3], [2, 3]), 0, 3, "uint32"), ...pick([], [moved])],
      attributes: { axis_size: 4, reduction },
    };
  };

export default {
  "ai.graphcore:TensorRemap": ({ shape, floats, int }) => ({
    inputs: [floats(shape())],
    attributes: { remap_type: int(0, 2) },
  }),
  "ai.graphcore:ReduceMedian": ({ shape, apart, pick }) => ({
    inputs: [apart(shape(3))],
    attributes: { axes: pick([1], [2, 0], undefined), keepdims: pick(0, 1) },
    outputs: 2,
  }),
  "ai.graphcore:GroupedGather": ({ floats, indices, int }) => ({
    inputs: [floats([2, 3, 3]), indices([2, 4], 0, 2, "int32")],
    attributes: { axis: int(1, 2), group_size: 2 },
  }),
  ...Object.fromEntries(
    ["sum", "mul", "max", "min"].map((name) => [`ai.graphcore:ScatterReduce ${name}`, scatterReduce(name)]),
  ),
  "ai.graphcore:LSTM": ({ floats, int }) => ({
    inputs: [floats([2, 1, 2]), floats([4, 4, 2]), floats([4, 2]), floats([2, 1, 2])],
    attributes: { output_full_sequence: int(0, 1) },
    outputs: 2,
  }),
} satisfies GradientCases;
