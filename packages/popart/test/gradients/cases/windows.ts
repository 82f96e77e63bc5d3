import type { GradientCases } from "../finite-differences.js";

/** A window that fits its field, with less padding than its span. */
function windowOf({ int, pick }, padModes = ["SAME_UPPER", "SAME_LOWER", "VALID"]) {
  const rank = int(1, 3);
  const each = (value) => Array.from({ length: rank }, (_, axis) => value(axis));
  const [kernel_shape, dilations] = [each(() => int(1, rank < 3 ? 3 : 2)), each(() => pick(1, 1, 2))];
  const field = each((axis) => (kernel_shape[axis] - 1) * dilations[axis] + int(2, 6 - rank));
  const side = () => each((axis) => int(0, kernel_shape[axis] - 1));
  const padding = int(0, 3) === 0 ? { auto_pad: pick(...padModes) } : { pads: [...side(), ...side()] };
  return { field, attributes: { kernel_shape, dilations, strides: each(() => int(1, 3)), ...padding } };
}

const convolution = (isTransposed) => (draw) => {
  const { field, attributes } = windowOf(draw);
  const [group, ins, outs] = draw.pick(draw.shape(3, 3), [1, 3, 2], [3, 1, 1]);
  const channels = isTransposed ? [group * ins, outs] : [group * outs, ins];
  const output_padding = attributes.strides.map((stride) => draw.int(0, stride - 1));
  return {
    inputs: [
      draw.floats([draw.int(1, 2), group * ins, ...field]),
      draw.floats([...channels, ...attributes.kernel_shape]),
      ...(draw.int(0, 2) > 0 ? [draw.floats([group * outs])] : []),
    ],
    attributes: { ...attributes, group, ...(isTransposed && { output_padding }) },
  };
};

const pooling = (own) => (draw) => {
  const { field, attributes } = windowOf(draw);
  return {
    inputs: [draw.apart([...draw.shape(2, 2), ...field])],
    attributes: { ...attributes, ceil_mode: draw.int(0, 1), ...own(draw) },
  };
};

const image = ({ apart, int, shape }) => apart(shape(int(3, 4), 3), 1 / 4);

export default {
  Conv: convolution(false),
  ConvTranspose: convolution(true),
  MaxPool: pooling(() => ({})),
  AveragePool: pooling(({ int }) => ({ count_include_pad: int(0, 1) })),
  LpPool: (draw) => {
    const { inputs, attributes } = pooling(({ int }) => ({ p: int(1, 3) }))(draw);
    return { inputs: [draw.floats(inputs[0].dims, 0.5, 2)], attributes };
  },
  GlobalMaxPool: (draw) => ({ inputs: [image(draw)] }),
  GlobalAveragePool: (draw) => ({ inputs: [image(draw)] }),
  GlobalLpPool: (draw) => ({ inputs: [image(draw)], attributes: { p: draw.int(1, 3) } }),
  LRN: ({ floats, int, pick, shape }) => ({
    inputs: [floats([2, int(3, 6), ...shape(int(0, 2), 3)])],
    attributes: { size: int(2, 5), alpha: 2, beta: pick(0.75, 0.5), bias: pick(1, 2) },
  }),
} satisfies GradientCases;
