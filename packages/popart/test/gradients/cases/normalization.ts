import type { GradientCases } from "../finite-differences.js";

/** Statistics of elements that lie close together would curve too sharply for central differences. */
const activations = ({ apart, int, shape }, channels = int(1, 4)) =>
  apart([int(2, 3), channels, 3, ...shape(int(0, 1), 2)], 1 / 4);
const EPSILON = { epsilon: 0.1 };

const batchNorm = (settings) => (draw) => {
  const x = activations(draw);
  const dims = settings.attributes?.spatial === 0 ? x.dims.slice(1) : [x.dims[1]];
  return {
    inputs: [x, draw.floats(dims), draw.floats(dims), draw.floats(dims), draw.floats(dims, 0.5, 2)],
    fixed: [3, 4],
    read: [0],
    ...settings,
    attributes: { ...EPSILON, ...settings.attributes },
  };
};

const groupNorm =
  (settings, isPerGroup = false) =>
  (draw) => {
    const [num_groups, size] = [draw.int(1, 3), draw.int(2, 3)];
    const dims = [isPerGroup ? num_groups : num_groups * size];
    return {
      inputs: [activations(draw, num_groups * size), draw.floats(dims), draw.floats(dims)],
      attributes: { ...EPSILON, num_groups },
      ...settings,
    };
  };

const layerNorm = (parameters, settings) => (draw) => {
  const dims = [...draw.shape(draw.int(0, 2), 3), draw.int(3, 5)];
  const axis = draw.int(-dims.length, dims.length - 1);
  const parameter = () => draw.floats(draw.pick(dims.slice(axis), draw.broadcastOf(dims)));
  return {
    inputs: [draw.apart(dims, 1 / 4), ...Array.from({ length: parameters }, parameter)],
    attributes: { ...EPSILON, axis },
    ...settings,
  };
};

export default {
  "BatchNormalization by stored statistics": batchNorm({}),
  "BatchNormalization that trains": batchNorm({ outputs: 3, attributes: { training_mode: 1 } }),
  "BatchNormalization with five outputs": batchNorm({ outputs: 5, opset: 9 }),
  "BatchNormalization of each activation": batchNorm({ outputs: 5, opset: 7, attributes: { spatial: 0 } }),
  "ai.graphcore:BatchNormalization by stored statistics": batchNorm({}),
  "ai.graphcore:BatchNormalization that trains": batchNorm({ outputs: 5 }),
  InstanceNormalization: (draw) => {
    const x = activations(draw);
    return { inputs: [x, draw.floats([x.dims[1]]), draw.floats([x.dims[1]])], attributes: EPSILON };
  },
  GroupNormalization: groupNorm({}),
  "GroupNormalization with a scale for each group": groupNorm({ opset: 18 }, true),
  "ai.graphcore:GroupNormalization": groupNorm({ outputs: 3 }),
  LayerNormalization: layerNorm(2, {}),
  "LayerNormalization without a bias, and with its statistics": layerNorm(1, { outputs: 3 }),
  RMSNormalization: layerNorm(1, { opset: 23 }),
  SimplifiedLayerNormalization: layerNorm(1, { outputs: 2 }),
  LpNormalization: ({ apart, int, shape }) => ({
    inputs: [apart([...shape(2, 3), 3], 1 / 2)],
    attributes: { p: int(1, 2), axis: int(-3, 2) },
  }),
  MeanVarianceNormalization: ({ apart, pick, shape }) => ({
    inputs: [apart([...shape(2, 3), 2, 3], 1 / 4)],
    attributes: pick({}, { axes: [-1, 1] }),
  }),
} satisfies GradientCases;
