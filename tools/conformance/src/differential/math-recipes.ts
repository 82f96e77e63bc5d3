import { onnxCode } from "@emu/popart/internal";
import { each, type Recipe } from "./draft.js";

const reduction =
  (axesInputSince: number): Recipe =>
  (d) =>
    d.moved("axes", d.maybe(d.axes().map((axis) => d.spell(axis))), axesInputSince, { keepdims: d.flag() });

/** Element-wise operators, reductions and products. */
export const MATH_RECIPES: Record<string, Recipe> = {
  ...each(
    `Abs Neg Relu Sigmoid Tanh Exp Erf Sin Cos Atan Asinh Sinh Cosh Softplus Softsign Sign Floor Ceil Round
     HardSwish Mish Identity Not BitwiseNot IsNaN Dropout`,
    (d) => [[d.x]],
  ),
  ...each(
    "Add Sub Mul Equal Less Greater LessOrEqual GreaterOrEqual And Or Xor BitwiseAnd BitwiseXor",
    (d) => [d.random.shuffle([d.x, d.partner()])],
  ),
  ...each("Sum Max Min Mean", (d) => [[d.x, d.partner(), d.partner()].slice(0, d.random.int(1, 3))]),
  ...each("LeakyRelu Elu Celu ThresholdedRelu", (d) => [[d.x], { alpha: d.float(0.1, 1.5) }]),
  Div: (d) => [[d.x, d.partner(d.x.type, 1, 4)]],
  Mod: (d) => [[d.x, d.partner(d.x.type, 1, 4)], { fmod: d.x.type === "float32" ? 1 : d.flag() }],
  Pow: (d) => [[d.x, d.constant([d.random.int(0, 3)], d.x.type, [])]],
  PRelu: (d) => [[d.x, d.partner()]],
  Selu: (d) => [[d.x], { alpha: d.float(1, 2), gamma: d.float(1, 2) }],
  HardSigmoid: (d) => [[d.x], { alpha: d.float(0.1, 1), beta: d.float(0, 1) }],
  Shrink: (d) => [[d.x], { bias: d.float(0, 1), lambd: d.float(0, 1) }],
  Gelu: (d) => [[d.x], { approximate: d.maybe(d.random.pick(["none", "tanh"])) }],
  Clip: (d) =>
    d.opset < 11
      ? [[d.x], { min: d.float(-1, 0), max: d.float(0, 1) }]
      : [
          [
            d.x,
            ...[-1, 0].map((low) =>
              d.random.chance(0.7) ? d.tensor([], d.x.type, low, low + 1) : undefined,
            ),
          ],
        ],
  Where: (d) => [[d.partner("bool"), ...d.random.shuffle([d.x, d.partner()])]],
  Cast: (d) => [[d.x], { to: onnxCode(d.random.pick(["float32", "int32", "int64", "bool"] as const)) }],
  ReduceSum: reduction(13),
  // The specification does not say where an integer version rounds.
  ReduceLogSumExp: (d) => (d.x.type === "float32" ? reduction(18)(d) : undefined),
  ...each("ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare", reduction(18)),
  ...each("ArgMax ArgMin", (d) => [
    [d.x],
    { axis: d.maybe(d.spell(d.axis())), keepdims: d.flag(), select_last_index: d.flag(12) },
  ]),
  ...each("Softmax LogSoftmax Hardmax", (d) => [[d.x], { axis: d.maybe(d.spell(d.axis())) }]),
  ...each("CumSum CumProd", (d) => [
    [d.x, d.constant([d.spell(d.axis())], "int32", [])],
    { exclusive: d.flag(), reverse: d.flag() },
  ]),
  // The bits of the floats from 1/8 to 2.
  BitCast: (d) => [[d.tensor(d.x.dims, "int32", 0x3e000000, 0x40000000)], { to: 1 }],
  TopK: (d) => {
    const axis = d.axis();
    const k = d.random.int(1, d.x.dims[axis]);
    if (d.opset < 10) return [[d.x], { axis, k }, 2];
    return [[d.x, d.ints([k])], { axis: d.spell(axis), largest: d.flag(11) }, 2];
  },
  MatMul: (d) => {
    const batch = d.x.dims.slice(d.random.int(0, d.rank), -2).map((n) => (d.random.chance() ? 1 : n));
    const inner = d.x.dims[d.rank - 1];
    return [[d.x, d.tensor(d.random.chance(0.2) ? [inner] : [...batch, inner, d.random.int(1, 9)])]];
  },
  Gemm: (d) => {
    if (d.rank !== 2) return undefined;
    const [transA, transB, n] = [d.random.int(0, 1), d.random.int(0, 1), d.random.int(1, 9)];
    const [m, k] = [d.x.dims[transA], d.x.dims[1 - transA]];
    const c =
      d.opset < 11 || d.random.chance() ? d.tensor(d.random.pick([[], [n], [m, 1], [m, n]])) : undefined;
    return [
      [d.x, d.tensor(transB ? [n, k] : [k, n]), c],
      { transA, transB, alpha: d.float(-2, 2), beta: d.float(-2, 2) },
    ];
  },
  Einsum: (d) => {
    const own = [..."abcde"].slice(0, d.rank);
    const shared = d.axes();
    const other = [...shared.map((axis) => own[axis]), "z"];
    const kept = d.random.shuffle([...own, "z"]).filter(() => d.random.chance(0.6));
    const equation = `${own.join("")},${other.join("")}${d.maybe(`->${kept.join("")}`) ?? ""}`;
    return [[d.x, d.tensor([...shared.map((axis) => d.x.dims[axis]), d.random.int(1, 4)])], { equation }];
  },
  Det: (d) => {
    const size = d.random.int(1, 5);
    return [[d.tensor([...d.x.dims.slice(0, 1), size, size], "float32")]];
  },
  DFT: (d) => {
    const parts = d.random.int(1, 2);
    const signal = d.tensor([d.random.int(1, 3), d.random.int(2, 9), d.random.int(2, 9), parts], "float32");
    const length = d.random.chance() ? d.constant([d.random.int(2, 12)], "int64", []) : undefined;
    const attributes = parts === 1 && d.random.chance() ? { onesided: 1 } : { inverse: d.flag() };
    const axis = d.random.int(1, 2);
    if (d.opset < 20) return [[signal, length], { ...attributes, axis }];
    return [[signal, length, d.constant([axis], "int64", [])], attributes];
  },
};
