import type { GradientCases } from "../finite-differences.js";

function rows({ shape, apart, int, pick }) {
  const dims = shape(int(2, 3), 3);
  const attributes = pick({}, { axis: int(-dims.length, dims.length - 1) });
  return { inputs: [apart(dims, 1 / 4)], attributes, opset: pick(11, 13) };
}

function loss({ shape, floats, indices, int, pick }) {
  const [samples, classes] = [shape(int(1, 3), 3), int(2, 4)];
  const labels = indices(samples, 0, classes - 1, pick("int32", "int64"));
  const ignored = pick(undefined, 1, -100);
  const like = (label, value) => label.constructor(value);
  // One label counts, or a mean would be NaN.
  const data = labels.data.map((label, i) =>
    like(label, i === 0 ? 0 : Number(label) === 1 ? (ignored ?? 1) : label),
  );
  return {
    inputs: [
      floats(samples.toSpliced(1, 0, classes), -2, 2),
      { ...labels, data },
      ...pick([], [floats([classes], 0.5, 2)]),
    ],
    fixed: [2],
    attributes: { reduction: pick("mean", "sum", "none"), ...(ignored && { ignore_index: ignored }) },
  };
}

export default {
  Softmax: rows,
  LogSoftmax: rows,
  Hardmax: rows,
  NegativeLogLikelihoodLoss: loss,
  SoftmaxCrossEntropyLoss: loss,
  "SoftmaxCrossEntropyLoss with its log-probabilities": (draw) => ({
    ...loss(draw),
    outputs: 2,
    read: draw.pick([0], [1], [0, 1]),
  }),
} satisfies GradientCases;
