import { tensor } from "../../run-op.js";
import type { GradientCases } from "../finite-differences.js";

const each = (types, make) => Object.fromEntries(types.split(/,\s+/).map((type) => [type, make]));
const changed = (t, change) => ({ ...t, data: t.data.map(change) });

const within =
  (low, high) =>
  ({ shape, floats }) => ({ inputs: [floats(shape(), low, high)] });

/** Kinks are at multiples of a half, and the inputs are on both sides of them all. */
const activation =
  (attributes = (_draw) => ({}), opset = undefined) =>
  (draw) => ({ inputs: [draw.apart([3, 6], 1 / 2)], attributes: attributes(draw), opset });

const alpha = ({ pick }) => ({ alpha: pick(0.5, 1, 2, -1.5) });

/** Positive operands, of which either may be broadcast. */
function positive({ shape, floats, broadcastOf }) {
  const dims = shape();
  return { inputs: [floats(broadcastOf(dims), 0.5, 2), floats(broadcastOf(dims), 0.5, 2)] };
}

function byAxis({ shape, floats, int }) {
  const [dims, axis] = [shape(4, 3).map((size) => size + 1), int(0, 2)];
  return {
    inputs: [floats(dims, 0.5, 2), floats(dims.slice(axis, axis + int(1, 2)), 0.5, 2)],
    attributes: { broadcast: 1, axis },
    opset: 6,
  };
}

/** No element of one operand is near an element of another. */
function variadic({ shape, apart, broadcastOf, int }) {
  const dims = shape();
  return {
    inputs: Array.from({ length: int(1, 3) }, (_, i) => changed(apart(broadcastOf(dims)), (x) => x + i / 24)),
  };
}

export default {
  ...each("Add, Sub, Mul, Div, Pow, ai.graphcore:Atan2", positive),
  ...each("Add by axis, Sub by axis, Mul by axis, Div by axis, Pow by axis", byAxis),
  ...each("Sum, Mean, Max, Min", variadic),
  ...each(
    "Neg, Exp, Erf, Sin, Cos, Atan, Sinh, Cosh, Asinh, Sigmoid, Tanh, Softplus, Mish, ai.graphcore:Expm1",
    within(-3, 3),
  ),
  ...each("ai.graphcore:Gelu, ai.graphcore:GeluErf, ai.graphcore:Swish", within(-4, 4)),
  ...each("Reciprocal, Sqrt, Log, Acosh", within(1.2, 3)),
  ...each("Tan, Asin, Acos, Atanh, ai.graphcore:Log1p", within(-0.8, 0.8)),
  ...each(
    "Abs, Relu, Softsign, HardSwish, Sign, Ceil, Floor, Round, ai.graphcore:Round, ai.graphcore:NearbyInt",
    activation(),
  ),
  ...each("LeakyRelu, ThresholdedRelu, Elu, Celu", activation(alpha)),
  Selu: activation(({ pick }) => pick({}, { alpha: 2, gamma: 0.5 })),
  Swish: activation(alpha, 24),
  HardSigmoid: activation(({ pick }) => pick({}, { alpha: -0.5, beta: 0.25 })),
  Gelu: activation(({ pick }) => ({ approximate: pick("none", "tanh") })),
  Shrink: activation(({ pick }) => ({ lambd: pick(0.5, 1.5), bias: pick(0, 1) })),
  "ai.graphcore:Scale": activation(({ pick }) => ({ scale: pick(1, 0, -2.5) })),
  "Clip with attributes": activation(({ pick }) => pick({ min: -1, max: 2 }, { min: 0 }, { max: 0 }), 6),
  Clip: ({ apart, floats, pick }) => {
    const bounds = pick([-1, 2], [0], [undefined, 1], [2, -1], []);
    return {
      inputs: [apart([3, 6], 1 / 2), ...bounds.map((at) => (at === undefined ? at : floats([], at, at)))],
    };
  },
  PRelu: ({ shape, apart, floats, broadcastOf }) => {
    const dims = shape();
    return { inputs: [apart(dims), floats(broadcastOf(dims))] };
  },
  "PRelu by channel": ({ apart, floats }) => ({ inputs: [apart([2, 3, 2, 3]), floats([3])], opset: 6 }),
  "Pow of any base to a whole constant": ({ pick }) => ({
    inputs: [
      tensor("float32", [5], [-2, -0.5, 0, 0.5, 2]),
      tensor(pick("float32", "int64"), [], [pick(0, 1, 2, 3, 4)]),
    ],
    fixed: [1],
  }),
  Mod: ({ apart, floats, pick, int }) => {
    const divisor = pick(1, -1.5);
    return {
      inputs: [apart([4, 3], 1 / 2), floats(pick([], [3]), divisor, divisor)],
      attributes: { fmod: int(0, 1) },
    };
  },
  Where: ({ shape, floats, indices, broadcastOf }) => {
    const dims = shape();
    return {
      inputs: [
        indices(broadcastOf(dims), 0, 1, "bool"),
        floats(broadcastOf(dims)),
        floats(broadcastOf(dims)),
      ],
    };
  },
  Cast: ({ shape, floats }) => ({ inputs: [floats(shape())], attributes: { to: 1 } }),
  CastLike: ({ shape, floats }) => ({ inputs: [floats(shape()), tensor("float32", [1], [0])], fixed: [1] }),
  "ai.graphcore:ScaledAdd": ({ shape, floats, int }) => {
    const dims = shape();
    return {
      inputs: [floats(dims), floats(dims), floats([]), floats([])].slice(0, int(2, 4)),
      attributes: { scale0: 0.5, scale1: -2 },
    };
  },
} satisfies GradientCases;
