import type { GradientCase, GradientCases } from "../finite-differences.js";

/** Each function with its alpha and beta. */
const SMOOTH = [["Tanh"], ["Sigmoid"], ["Affine", 0.7, 0.1], ["ScaledTanh", 0.8, 1.3], ["Softplus"]];
/** Their corners are at 0 and ±0.6. Softsign's is in its slope. */
const CORNERED = [
  ["Relu"],
  ["LeakyRelu", 0.3],
  ["ThresholdedRelu", 0.6],
  ["HardSigmoid", 0.5 / 0.6, 0.5],
  ["Elu", 0.7],
  ["Softsign"],
];

const KINDS = {
  RNN: { gates: 1, functions: 1, outputs: 2, flag: undefined },
  GRU: { gates: 3, functions: 2, outputs: 2, flag: "linear_before_reset" },
  LSTM: { gates: 4, functions: 3, outputs: 3, flag: "input_forget" },
};

/** With `cornered` functions, the biases decide each gate's total, and keep it clear of the corners. */
function layer(type: keyof typeof KINDS, draw, { full = false, cornered = undefined } = {}): GradientCase {
  const { int, pick, floats, indices, shuffled } = draw;
  const { gates, functions, outputs, flag } = KINDS[type];
  const [steps, batch, inputs, hidden, layout] = [
    int(full ? 3 : 1, 4),
    int(full ? 2 : 1, 3),
    int(1, 3),
    int(2, 3),
    int(0, 1),
  ];
  const direction = full ? "bidirectional" : pick("forward", "reverse", "bidirectional");
  const directions = direction === "bidirectional" ? 2 : 1;
  const rows = gates * hidden;
  const perhaps = (input) => (full || int(0, 1) ? input : undefined);
  // With larger values, gates that have no bound make the loss too curved for the differences.
  const small = (dims, size = 0.02) => (cornered ? floats(dims, -size, size) : floats(dims, -0.5, 0.5));
  const state = () => perhaps(floats(layout ? [batch, directions, hidden] : [directions, batch, hidden]));
  const biases = small([directions, 2 * rows]);
  if (cornered)
    biases.data = biases.data.map((value, i) => (i % (2 * rows) < rows ? pick(-0.9, -0.3, 0.3, 0.9) : value));
  // An LSTM's third function reads the cell state, which may be anywhere.
  const chosen = Array.from({ length: directions * functions }, (_, i) =>
    pick(...(cornered && i % functions < 2 ? cornered : SMOOTH)),
  );
  const parameters = (k) => chosen.flatMap((each) => each.slice(k, k + 1));
  const all = [...Array(outputs).keys()];
  return {
    inputs: [
      small(layout ? [batch, steps, inputs] : [steps, batch, inputs], 0.04),
      floats([directions, rows, inputs]),
      small([directions, rows, hidden]),
      cornered ? biases : perhaps(biases),
      perhaps(indices([batch], 0, steps, "int32")),
      state(),
      ...(type === "LSTM" ? [state(), perhaps(small([directions, 3 * hidden]))] : []),
    ],
    attributes: {
      direction,
      layout,
      hidden_size: hidden,
      activations: chosen.map(([name]) => name),
      ...(parameters(1).length > 0 && { activation_alpha: parameters(1) }),
      ...(parameters(2).length > 0 && { activation_beta: parameters(2) }),
      ...(flag && { [flag]: int(0, 1) }),
    },
    outputs,
    read: full ? all : shuffled(all).slice(0, int(1, 2)),
  };
}

function clipped(type: keyof typeof KINDS, draw): GradientCase {
  const { attributes, ...rest } = layer(type, draw, { cornered: [["Tanh"], ["Sigmoid"]] });
  return { ...rest, attributes: { ...attributes, clip: 0.6 } };
}

export default {
  RNN: (draw) => layer("RNN", draw),
  GRU: (draw) => layer("GRU", draw),
  LSTM: (draw) => layer("LSTM", draw),
  "GRU with every input": (draw) => layer("GRU", draw, { full: true }),
  "LSTM with every input": (draw) => layer("LSTM", draw, { full: true }),
  "RNN with corners": (draw) => layer("RNN", draw, { full: true, cornered: CORNERED }),
  "GRU with corners": (draw) => layer("GRU", draw, { cornered: CORNERED }),
  "LSTM with a clip": (draw) => clipped("LSTM", draw),
} satisfies GradientCases;
