import { tensor } from "../../run-op.js";
import type { GradientCases } from "../finite-differences.js";

const reduction = (values) => (draw) => {
  const { shape, shuffled, int, pick } = draw;
  const dims = shape(int(1, 3), 3);
  const axes = shuffled(dims.map((_, axis) => pick(axis, axis - dims.length))).slice(int(0, dims.length));
  const [x, keepdims] = [values(draw, dims), int(0, 1)];
  return pick(
    { inputs: [x], attributes: { keepdims, ...(axes.length > 0 && { axes }) }, opset: 11 },
    {
      inputs: [x, tensor("int64", [axes.length], axes)],
      attributes: { keepdims, noop_with_empty_axes: int(0, 1) },
    },
  );
};

const apart = ({ apart }, dims) => apart(dims, 1 / 4);
const positive = ({ floats }, dims) => floats(dims, 0.5, 2);

function withZeros({ floats, next }, dims) {
  const t = floats(dims, -1.5, 1.5);
  return { ...t, data: t.data.map((x) => (next() < 0.25 ? 0 : x)) };
}

const scan = (draw) => {
  const dims = draw.shape();
  return {
    inputs: [withZeros(draw, dims), draw.indices([], -dims.length, dims.length - 1)],
    attributes: { exclusive: draw.int(0, 1), reverse: draw.int(0, 1) },
    opset: 26,
  };
};

const einsum =
  (equation, ...shapes) =>
  ({ floats }) => ({ inputs: shapes.map((dims) => floats(dims)), attributes: { equation } });

export default {
  ReduceSum: reduction(apart),
  ReduceMean: reduction(apart),
  ReduceSumSquare: reduction(apart),
  ReduceMax: reduction(apart),
  ReduceMin: reduction(apart),
  ReduceL1: reduction(apart),
  ReduceL2: reduction(apart),
  ReduceLogSumExp: reduction(apart),
  ReduceLogSum: reduction(positive),
  ReduceProd: reduction(withZeros),
  CumSum: scan,
  CumProd: scan,
  "Einsum with an ellipsis that broadcasts": einsum("...ij,...jk", [2, 1, 3, 2], [4, 2, 3]),
  "Einsum that sums its ellipsis": einsum("i...,...->i", [2, 3, 2], [2]),
  "Einsum of a trace": einsum("ii", [3, 3]),
  "Einsum of a diagonal": einsum("ijii,jk->ki", [2, 3, 2, 2], [3, 2]),
  /** Labels repeat, broadcast, and are summed in one operand or in several. */
  Einsum: ({ int, next, floats, shuffled }) => {
    const sizes = { a: 2, b: 3, c: 2, D: 3 };
    const letters = Object.keys(sizes);
    const terms = Array.from({ length: int(1, 3) }, () =>
      Array.from({ length: int(0, 3) }, () => letters[int(0, 3)]),
    );
    const output = shuffled([...new Set(terms.flat())]).filter(() => next() < 0.6);
    return {
      inputs: terms.map((term) => {
        const single = letters[int(0, 7)];
        return floats(term.map((letter) => (letter === single ? 1 : sizes[letter])));
      }),
      attributes: { equation: `${terms.map((term) => term.join("")).join(",")}->${output.join("")}` },
    };
  },
} satisfies GradientCases;
