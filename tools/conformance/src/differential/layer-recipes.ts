import type { NodeSpec } from "../write-model.js";
import { type Draft, each, type Recipe } from "./draft.js";

function perAxis(d: Draft, low: number, high: number): number[] {
  return d.x.dims.slice(2).map(() => d.random.int(low, high));
}

/** Strides, dilations and padding for a window that fits `x`. */
function windowed(d: Draft, dilationsSince: number): NodeSpec["attributes"] & { kernel_shape: number[] } {
  const kernel_shape = d.x.dims.slice(2).map((n) => d.random.int(1, Math.min(n, 3)));
  if (d.random.chance(0.25))
    return { kernel_shape, auto_pad: d.random.pick(["SAME_UPPER", "SAME_LOWER", "VALID"]) };
  const dilations = kernel_shape.map((k, i) => (2 * k - 1 <= d.x.dims[i + 2] ? d.random.int(1, 2) : 1));
  return {
    kernel_shape,
    strides: d.maybe(perAxis(d, 1, 3)),
    dilations: d.maybe(dilations, dilationsSince),
    pads: d.maybe([...kernel_shape, ...kernel_shape].map((k) => d.random.int(0, k - 1))),
  };
}

/** A recipe for tensors that have a batch, channels and at least one more dimension. */
const spatial =
  (recipe: Recipe): Recipe =>
  (d) =>
    d.rank >= 3 && d.x.type === "float32" ? recipe(d) : undefined;

const convolution = (transposed: boolean): Recipe =>
  spatial((d) => {
    const channels = d.x.dims[1];
    const group = d.random.pick([1, 1, channels, channels % 2 === 0 ? 2 : 1]);
    const perGroup = d.random.int(1, 4);
    const attributes = windowed(d, 1);
    const outer = transposed ? [channels, perGroup] : [perGroup * group, channels / group];
    const bias = d.random.chance() ? d.tensor([perGroup * group]) : undefined;
    return [[d.x, d.tensor([...outer, ...attributes.kernel_shape]), bias], { ...attributes, group }];
  });

/** `activations` is how many functions one direction names. */
const recurrent =
  (gates: number, activations: number, own: (d: Draft) => NodeSpec["attributes"]): Recipe =>
  (d) => {
    if (d.rank !== 3 || d.x.type !== "float32") return undefined;
    const [steps, batch, inputs] = d.x.dims;
    const direction = d.random.pick(["forward", "reverse", "bidirectional"]);
    const [ways, hidden] = [direction === "bidirectional" ? 2 : 1, d.random.int(1, 6)];
    const small = (...dims: number[]) => d.tensor([ways, ...dims], "float32", -0.7, 0.7);
    const optional = (...dims: number[]) => (d.random.chance() ? small(...dims) : undefined);
    const operands = [
      d.x,
      small(gates * hidden, inputs),
      small(gates * hidden, hidden),
      optional(2 * gates * hidden),
      d.random.chance() ? d.tensor([batch], "int32", 1, steps) : undefined,
      optional(batch, hidden),
      ...(gates === 4 ? [optional(batch, hidden), optional(3 * hidden)] : []),
    ];
    const names = Array.from({ length: ways * activations }, () =>
      d.random.pick(["Sigmoid", "Tanh", "Relu"]),
    );
    const attributes = { direction, hidden_size: hidden, activations: d.maybe(names), clip: d.float(0.5, 3) };
    return [operands, { ...attributes, ...own(d) }, gates === 4 ? 3 : 2];
  };

/** The layers of neural networks. */
export const LAYER_RECIPES: Record<string, Recipe> = {
  Conv: convolution(false),
  ConvTranspose: convolution(true),
  MaxPool: spatial((d) => [[d.x], { ...windowed(d, 10), ceil_mode: d.flag(10) }]),
  AveragePool: spatial((d) => [[d.x], { ...windowed(d, 19), count_include_pad: d.flag() }]),
  LpPool: spatial((d) => [[d.x], { ...windowed(d, 18), p: d.maybe(d.random.int(1, 3)) }]),
  ...each(
    "GlobalAveragePool GlobalMaxPool",
    spatial((d) => [[d.x]]),
  ),
  BatchNormalization: spatial((d) => {
    const channels = [d.x.dims[1]];
    const operands = [
      d.tensor(channels),
      d.tensor(channels),
      d.tensor(channels),
      d.tensor(channels, "float32", 0.5, 2),
    ];
    return [[d.x, ...operands], { epsilon: d.float(1e-4, 0.1) }];
  }),
  InstanceNormalization: spatial((d) => [
    [d.x, d.tensor([d.x.dims[1]]), d.tensor([d.x.dims[1]])],
    { epsilon: { float: d.random.real(0.01, 0.1) } },
  ]),
  LayerNormalization: (d) => {
    if (d.opset < 17) return undefined;
    const axis = d.axis();
    const dims = d.x.dims.slice(axis);
    const attributes = { axis: d.spell(axis), epsilon: { float: d.random.real(0.01, 0.1) } };
    return [[d.x, d.tensor(dims), d.random.chance() ? d.tensor(dims) : undefined], attributes];
  },
  LRN: spatial((d) => [
    [d.x],
    { size: d.random.pick([1, 3, 5]), alpha: d.float(0.01, 1), beta: d.float(0.5, 1), bias: d.float(1, 2) },
  ]),
  RNN: recurrent(1, 1, () => ({})),
  GRU: recurrent(3, 2, (d) => ({ linear_before_reset: d.flag() })),
  LSTM: recurrent(4, 3, (d) => ({ input_forget: d.flag() })),
};
