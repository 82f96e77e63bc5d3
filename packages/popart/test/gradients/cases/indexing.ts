import { ints, tensor } from "../../run-op.js";
import type { GradientCases } from "../finite-differences.js";

const REDUCTIONS = ["none", "add", "mul", "max", "min"];

/** Data and updates with no ties among them. A product also meets zeros. */
function scattered({ apart, next }, reduction, dims, updateDims) {
  const [data, updates] = [apart(dims), apart(updateDims)];
  const moved = updates.data.map((value) => (reduction === "mul" && next() < 0.3 ? 0 : value + 1 / 16));
  return [data, { ...updates, data: moved }];
}

/** Only a reduction says what a repeated index does. */
function places({ int, shuffled, pick }, reduction, size, count) {
  const all = Array.from({ length: size }, (_, i) => i);
  const chosen =
    reduction === "none" ? shuffled(all).slice(0, count) : all.slice(0, count).map(() => int(0, 2));
  return chosen.map((index) => index - pick(0, size));
}

const scatterElements = (reduction) => (draw) => {
  const [lines, count] = [draw.int(1, 3), draw.int(2, 4)];
  const [data, updates] = scattered(draw, reduction, [3, 4], [lines, count]);
  const indices = Array.from({ length: lines }, () => places(draw, reduction, 4, count)).flat();
  return {
    inputs: [data, tensor("int64", [lines, count], indices), updates],
    attributes: { axis: draw.pick(1, -1), ...(reduction !== "none" && { reduction }) },
  };
};

const scatterND = (reduction) => (draw) => {
  const [count, depth] = [draw.int(2, 4), draw.int(1, 2)];
  const [data, updates] = scattered(draw, reduction, [4, 2, 2], [count, 2, 2].toSpliced(1, depth - 1));
  const tuples = places(draw, reduction, 4, count).flatMap((index) =>
    [index, draw.int(0, 1)].slice(0, depth),
  );
  return { inputs: [data, tensor("int64", [count, depth], tuples), updates], attributes: { reduction } };
};

const pad =
  (mode) =>
  ({ floats, int, pick }) => ({
    inputs: [
      floats([int(3, 4), 2, int(3, 5)]),
      ints(int(-1, 2), int(-1, 3), int(-1, 2), pick(0, 1, 2, 17)),
      mode === "constant" ? floats([]) : undefined,
      ints(0, -1),
    ],
    attributes: { mode },
  });

const dynamic =
  (numInputs) =>
  ({ floats, int, indices }) => {
    const sizes = [int(1, 2), int(1, 2)];
    const inputs = [floats([4, 2, 5]), indices([2], 0, 2, "uint32"), floats([sizes[0], 2, sizes[1]])];
    return { inputs: inputs.slice(0, numInputs), attributes: { axes: [0, 2], sizes } };
  };

/** The slices of the source overlap, and the last may be clipped. */
const sequenceSlice =
  (zeroUnused) =>
  ({ floats, indices, pick }) => ({
    inputs: [
      floats([5, 2, 2]),
      floats([8, ...pick([2, 2], [4])]),
      indices([3], 0, 3, "uint32"),
      indices([3], 0, 3, "int32"),
      tensor("uint32", [3], [3, 0, 6]),
    ],
    attributes: { zeroUnused },
  });

const each = (type, names, draw) => Object.fromEntries(names.map((name) => [`${type} ${name}`, draw(name)]));

export default {
  Gather: ({ shape, floats, int, indices, pick }) => {
    const [dims, axis] = [shape(3), int(-3, 2)];
    const size = dims.at(axis);
    return {
      inputs: [floats(dims), indices(shape(int(0, 2)), -size, size - 1, pick("int32", "int64"))],
      attributes: { axis },
    };
  },
  "Gather of evenly spaced entries": ({ floats, int }) => {
    const step = int(-2, 2);
    return { inputs: [floats([2, 7]), ints(3 - step, 3, 3 + step)], attributes: { axis: 1 } };
  },
  "Gather of scattered entries": ({ floats, indices }) => ({
    inputs: [floats([2, 5, 2]), indices([4, 5], -5, 4)],
    attributes: { axis: 1 },
  }),
  GatherElements: ({ shape, floats, int, indices }) => {
    const [dims, axis] = [shape(3), int(-3, 2)];
    const reach = dims.map((size) => int(1, size)).with(axis, int(1, 5));
    return {
      inputs: [floats(dims), indices(reach, -dims.at(axis), dims.at(axis) - 1)],
      attributes: { axis },
    };
  },
  GatherND: ({ floats, int, indices }) => {
    const batch = [2].slice(int(0, 1));
    return {
      inputs: [floats([...batch, 3, 3, 2]), indices([...batch, 4, int(1, 2)], -3, 2)],
      attributes: { batch_dims: batch.length },
    };
  },
  Scatter: (draw) => ({ ...scatterElements("none")(draw), opset: 9 }),
  ...each("ScatterElements", REDUCTIONS, scatterElements),
  ...each("ScatterND", REDUCTIONS, scatterND),
  TensorScatter: ({ floats, indices }) => ({
    inputs: [floats([2, 2, 4, 2]), floats([2, 2, 2, 2]), indices([2], 0, 3)],
    attributes: { mode: "circular" },
    opset: 24,
  }),
  ...each("Pad", ["constant", "reflect", "edge", "wrap"], pad),
  "Pad by attributes": ({ floats, int, pick }) => ({
    inputs: [floats([3, 3])],
    attributes: { pads: [int(0, 2), 0, 1, int(0, 2)], mode: pick("constant", "reflect"), value: 2 },
    opset: 9,
  }),
  CenterCropPad: ({ shape, floats }) => ({ inputs: [floats(shape(2, 6)), ints(...shape(2, 6))] }),
  OneHot: ({ shape, floats, indices, int, pick }) => ({
    inputs: [indices(shape(2), -4, 4), tensor("int64", [], [3]), floats([2])],
    attributes: { axis: int(-3, 2) },
    opset: pick(9, 21),
  }),
  TopK: ({ shape, apart, int }) => {
    const [dims, axis] = [shape(3), int(-3, 2)];
    return {
      inputs: [apart(dims), ints(int(1, dims.at(axis)))],
      attributes: { axis, largest: int(0, 1) },
      outputs: 2,
    };
  },
  "ai.graphcore:Sort": ({ shape, apart, int }) => ({
    inputs: [apart(shape(2))],
    attributes: { axis: int(-2, 1), descending: int(0, 1) },
    outputs: 2,
  }),
  Trilu: ({ shape, floats, indices, int }) => ({
    inputs: [floats(shape(3)), indices([], -2, 2)].slice(0, int(1, 2)),
    attributes: { upper: int(0, 1) },
  }),
  ReverseSequence: ({ floats, indices, int }) => {
    const axis = int(0, 1);
    return {
      inputs: [floats([3, 3, 2]), indices([3], 1, 3)],
      attributes: { batch_axis: axis, time_axis: 1 - axis },
    };
  },
  "ai.graphcore:DynamicSlice": dynamic(2),
  "ai.graphcore:DynamicUpdate": dynamic(3),
  "ai.graphcore:DynamicAdd": dynamic(3),
  "ai.graphcore:DynamicZero": dynamic(2),
  "ai.graphcore:SequenceSlice": sequenceSlice(0),
  "ai.graphcore:SequenceSlice that zeroes the rest": sequenceSlice(1),
} satisfies GradientCases;
