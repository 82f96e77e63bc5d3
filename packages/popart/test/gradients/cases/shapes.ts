import { ints } from "../../run-op.js";
import type { GradientCases } from "../finite-differences.js";

export default {
  Identity: ({ shape, floats, int }) => ({ inputs: [floats(shape(int(0, 3)))] }),
  Reshape: ({ shape, floats, shuffled }) => {
    const dims = shape();
    return { inputs: [floats(dims), ints(...shuffled([...dims, -1]))] };
  },
  Flatten: ({ shape, floats, int }) => ({ inputs: [floats(shape(3))], attributes: { axis: int(-3, 3) } }),
  Squeeze: ({ shape, floats, pick }) => ({
    inputs: [floats([1, ...shape(), 1]), ...pick([], [ints(-1)])],
  }),
  Unsqueeze: ({ shape, floats }) => ({ inputs: [floats(shape())], attributes: { axes: [-1, 0] }, opset: 11 }),
  Transpose: ({ shape, floats, shuffled, next }) => ({
    inputs: [floats(shape(4, 3))],
    attributes: next() < 0.2 ? {} : { perm: shuffled([0, 1, 2, 3]) },
  }),
  Concat: ({ shape, floats, int, shuffled }) => {
    const [dims, axis] = [shape(3), int(-3, 2)];
    return {
      inputs: shuffled([0, int(1, 3), int(1, 3)]).map((size) => floats(dims.with(axis, size))),
      attributes: { axis },
    };
  },
  Split: ({ shape, floats, int }) => {
    const [sizes, axis] = [[int(1, 3), int(0, 2), int(1, 3)], int(-2, 1)];
    return {
      inputs: [floats(shape(2).with(axis, sizes[0] + sizes[1] + sizes[2])), ints(...sizes)],
      attributes: { axis },
      outputs: 3,
      read: [0, 2].slice(int(0, 1)),
    };
  },
  "Split evenly": ({ floats, int }) => ({
    inputs: [floats([int(5, 9), 2])],
    attributes: { num_outputs: 3 },
    outputs: 3,
    read: [int(0, 2)],
  }),
  Slice: ({ floats, int, pick, shuffled }) => {
    const steps = [pick(1, 2, 3, 100), -pick(1, 2, 3, 100)];
    const [starts, ends] = [
      [int(0, 2), pick(-1, -2, 100)],
      [pick(-1, 4, 100), pick(0, 1, -100)],
    ];
    return {
      inputs: [
        floats([int(5, 8), 5, int(5, 8)]),
        ...[starts, ends, shuffled([0, 1, -1]).slice(1), steps].map((list) => ints(...list)),
      ],
    };
  },
  "Slice by attributes": ({ floats, int }) => ({
    inputs: [floats([4, 5])],
    attributes: { starts: [int(0, 2)], ends: [int(3, 5)] },
    opset: 9,
  }),
  Expand: ({ shape, floats, broadcastOf }) => {
    const dims = shape();
    return { inputs: [floats(broadcastOf(dims)), ints(...dims)] };
  },
  Tile: ({ shape, floats, int }) => {
    const rank = int(1, 3);
    return { inputs: [floats(shape(rank, 3)), ints(...shape(rank, 3))] };
  },
  DepthToSpace: ({ shape, floats, int, pick }) => ({
    inputs: [floats(shape(4, 2).with(1, 4 * int(2, 3)))],
    attributes: { blocksize: 2, mode: pick("DCR", "CRD") },
  }),
  "ai.graphcore:DepthToSpace": ({ floats, pick }) => ({
    inputs: [floats([1, 18, 2, 1])],
    attributes: { blocksize: 3, mode: pick("DCR", "CRD") },
  }),
  SpaceToDepth: ({ floats, int }) => ({
    inputs: [floats([int(1, 2), int(1, 3), 2 * int(1, 2), 2 * int(1, 2)])],
    attributes: { blocksize: 2 },
  }),
  "ai.graphcore:Reverse": ({ shape, floats, shuffled, int }) => ({
    inputs: [floats(shape(3))],
    attributes: { dimensions: shuffled([0, 1, -1]).slice(int(0, 2)) },
  }),
  "ai.graphcore:Subsample": ({ shape, floats }) => ({
    inputs: [floats(shape(3, 5))],
    attributes: { strides: shape(3, 3) },
  }),
} satisfies GradientCases;
