/** PopLibs' named functions of one operand. */
import * as expr from "../expr/index.js";
import { unary } from "./named-forms.js";

const ABS = unary("abs", expr.Abs);
/** The absolute value. */
export const abs = ABS.toNew;
/** `abs`, written over its first operand. */
export const absInPlace = ABS.inPlace;
/** `abs`, written to `out`. */
export const absWithOutput = ABS.withOutput;

const ASIN = unary("asin", expr.Asin);
/** The inverse sine. */
export const asin = ASIN.toNew;
/** `asin`, written over its first operand. */
export const asinInPlace = ASIN.inPlace;
/** `asin`, written to `out`. */
export const asinWithOutput = ASIN.withOutput;

const BITWISE_NOT = unary("bitwiseNot", expr.BitwiseNot);
/** Every bit inverted. */
export const bitwiseNot = BITWISE_NOT.toNew;
/** `bitwiseNot`, written over its first operand. */
export const bitwiseNotInPlace = BITWISE_NOT.inPlace;
/** `bitwiseNot`, written to `out`. */
export const bitwiseNotWithOutput = BITWISE_NOT.withOutput;

const CBRT = unary("cbrt", expr.Cbrt);
/** The cube root. */
export const cbrt = CBRT.toNew;
/** `cbrt`, written over its first operand. */
export const cbrtInPlace = CBRT.inPlace;
/** `cbrt`, written to `out`. */
export const cbrtWithOutput = CBRT.withOutput;

const CEIL = unary("ceil", expr.Ceil);
/** Rounds up. */
export const ceil = CEIL.toNew;
/** `ceil`, written over its first operand. */
export const ceilInPlace = CEIL.inPlace;
/** `ceil`, written to `out`. */
export const ceilWithOutput = CEIL.withOutput;

const COS = unary("cos", expr.Cos);
/** The cosine. */
export const cos = COS.toNew;
/** `cos`, written over its first operand. */
export const cosInPlace = COS.inPlace;
/** `cos`, written to `out`. */
export const cosWithOutput = COS.withOutput;

const COUNT_LEADING_ZEROS = unary("countLeadingZeros", expr.CountLeadingZeros);
/** The zero bits above the highest one bit. */
export const countLeadingZeros = COUNT_LEADING_ZEROS.toNew;
/** `countLeadingZeros`, written over its first operand. */
export const countLeadingZerosInPlace = COUNT_LEADING_ZEROS.inPlace;
/** `countLeadingZeros`, written to `out`. */
export const countLeadingZerosWithOutput = COUNT_LEADING_ZEROS.withOutput;

const ERF = unary("erf", expr.Erf);
/** The error function. */
export const erf = ERF.toNew;
/** `erf`, written over its first operand. */
export const erfInPlace = ERF.inPlace;
/** `erf`, written to `out`. */
export const erfWithOutput = ERF.withOutput;

const EXP = unary("exp", expr.Exp);
/** e^a. */
export const exp = EXP.toNew;
/** `exp`, written over its first operand. */
export const expInPlace = EXP.inPlace;
/** `exp`, written to `out`. */
export const expWithOutput = EXP.withOutput;

const EXPM1 = unary("expm1", expr.Expm1);
/** e^a − 1. */
export const expm1 = EXPM1.toNew;
/** `expm1`, written over its first operand. */
export const expm1InPlace = EXPM1.inPlace;
/** `expm1`, written to `out`. */
export const expm1WithOutput = EXPM1.withOutput;

const EXP2 = unary("exp2", expr.Exp2);
/** 2^a. */
export const exp2 = EXP2.toNew;
/** `exp2`, written over its first operand. */
export const exp2InPlace = EXP2.inPlace;
/** `exp2`, written to `out`. */
export const exp2WithOutput = EXP2.withOutput;

const FLOOR = unary("floor", expr.Floor);
/** Rounds down. */
export const floor = FLOOR.toNew;
/** `floor`, written over its first operand. */
export const floorInPlace = FLOOR.inPlace;
/** `floor`, written to `out`. */
export const floorWithOutput = FLOOR.withOutput;

const GELU_ERF = unary("geluErf", expr.GeluErf);
/** a·Φ(a), the exact GELU. */
export const geluErf = GELU_ERF.toNew;
/** `geluErf`, written over its first operand. */
export const geluErfInPlace = GELU_ERF.inPlace;
/** `geluErf`, written to `out`. */
export const geluErfWithOutput = GELU_ERF.withOutput;

const INV = unary("inv", expr.Inv);
/** 1 / a. */
export const inv = INV.toNew;
/** `inv`, written over its first operand. */
export const invInPlace = INV.inPlace;
/** `inv`, written to `out`. */
export const invWithOutput = INV.withOutput;

const IS_FINITE = unary("isFinite", expr.IsFinite);
/** Whether a is neither infinite nor NaN. */
const isFiniteTensor = IS_FINITE.toNew;

export { isFiniteTensor as isFinite };
/** `isFinite`, written to `out`. */
export const isFiniteWithOutput = IS_FINITE.withOutput;

const IS_INF = unary("isInf", expr.IsInf);
/** Whether a is infinite. */
export const isInf = IS_INF.toNew;
/** `isInf`, written to `out`. */
export const isInfWithOutput = IS_INF.withOutput;

const IS_NAN = unary("isNaN", expr.IsNaN);
/** Whether a is NaN. */
const isNaNTensor = IS_NAN.toNew;

export { isNaNTensor as isNaN };
/** `isNaN`, written to `out`. */
export const isNaNWithOutput = IS_NAN.withOutput;

const LOG = unary("log", expr.Log);
/** The natural logarithm. */
export const log = LOG.toNew;
/** `log`, written over its first operand. */
export const logInPlace = LOG.inPlace;
/** `log`, written to `out`. */
export const logWithOutput = LOG.withOutput;

const LOG1P = unary("log1p", expr.Log1p);
/** ln(1 + a). */
export const log1p = LOG1P.toNew;
/** `log1p`, written over its first operand. */
export const log1pInPlace = LOG1P.inPlace;
/** `log1p`, written to `out`. */
export const log1pWithOutput = LOG1P.withOutput;

const LOGICAL_NOT = unary("logicalNot", expr.Not);
/** The opposite of a bool. */
export const logicalNot = LOGICAL_NOT.toNew;
/** `logicalNot`, written over its first operand. */
export const logicalNotInPlace = LOGICAL_NOT.inPlace;
/** `logicalNot`, written to `out`. */
export const logicalNotWithOutput = LOGICAL_NOT.withOutput;

const NEG = unary("neg", expr.Neg);
/** −a. */
export const neg = NEG.toNew;
/** `neg`, written over its first operand. */
export const negInPlace = NEG.inPlace;
/** `neg`, written to `out`. */
export const negWithOutput = NEG.withOutput;

const NEARBYINT = unary("nearbyint", expr.NearbyInt);
/** Rounds to the nearest integer, halves to even. */
export const nearbyint = NEARBYINT.toNew;
/** `nearbyint`, written over its first operand. */
export const nearbyintInPlace = NEARBYINT.inPlace;
/** `nearbyint`, written to `out`. */
export const nearbyintWithOutput = NEARBYINT.withOutput;

const POPCOUNT = unary("popcount", expr.Popcount);
/** The number of one bits. */
export const popcount = POPCOUNT.toNew;
/** `popcount`, written over its first operand. */
export const popcountInPlace = POPCOUNT.inPlace;
/** `popcount`, written to `out`. */
export const popcountWithOutput = POPCOUNT.withOutput;

const RELU = unary("relu", expr.Relu);
/** a where it is positive, and otherwise 0, also for NaN. */
export const relu = RELU.toNew;
/** `relu`, written over its first operand. */
export const reluInPlace = RELU.inPlace;
/** `relu`, written to `out`. */
export const reluWithOutput = RELU.withOutput;

const SIGNUM = unary("signum", expr.Signum);
/** −1, 0 or 1. NaN gives 0. */
export const signum = SIGNUM.toNew;
/** `signum`, written over its first operand. */
export const signumInPlace = SIGNUM.inPlace;
/** `signum`, written to `out`. */
export const signumWithOutput = SIGNUM.withOutput;

const SIN = unary("sin", expr.Sin);
/** The sine. */
export const sin = SIN.toNew;
/** `sin`, written over its first operand. */
export const sinInPlace = SIN.inPlace;
/** `sin`, written to `out`. */
export const sinWithOutput = SIN.withOutput;

const TAN = unary("tan", expr.Tan);
/** The tangent. */
export const tan = TAN.toNew;
/** `tan`, written over its first operand. */
export const tanInPlace = TAN.inPlace;
/** `tan`, written to `out`. */
export const tanWithOutput = TAN.withOutput;

const TANH = unary("tanh", expr.Tanh);
/** The hyperbolic tangent. */
export const tanh = TANH.toNew;
/** `tanh`, written over its first operand. */
export const tanhInPlace = TANH.inPlace;
/** `tanh`, written to `out`. */
export const tanhWithOutput = TANH.withOutput;

const ROUND = unary("round", expr.Round);
/** Rounds to the nearest integer, halves away from zero. */
export const round = ROUND.toNew;
/** `round`, written over its first operand. */
export const roundInPlace = ROUND.inPlace;
/** `round`, written to `out`. */
export const roundWithOutput = ROUND.withOutput;

const SQRT = unary("sqrt", expr.Sqrt);
/** The square root, rounded down for integers. */
export const sqrt = SQRT.toNew;
/** `sqrt`, written over its first operand. */
export const sqrtInPlace = SQRT.inPlace;
/** `sqrt`, written to `out`. */
export const sqrtWithOutput = SQRT.withOutput;

const SQUARE = unary("square", expr.Square);
/** a². */
export const square = SQUARE.toNew;
/** `square`, written over its first operand. */
export const squareInPlace = SQUARE.inPlace;
/** `square`, written to `out`. */
export const squareWithOutput = SQUARE.withOutput;

const SIGMOID = unary("sigmoid", expr.Sigmoid);
/** 1 / (1 + e^−a). */
export const sigmoid = SIGMOID.toNew;
/** `sigmoid`, written over its first operand. */
export const sigmoidInPlace = SIGMOID.inPlace;
/** `sigmoid`, written to `out`. */
export const sigmoidWithOutput = SIGMOID.withOutput;

const RSQRT = unary("rsqrt", expr.Rsqrt);
/** 1 / √a. */
export const rsqrt = RSQRT.toNew;
/** `rsqrt`, written over its first operand. */
export const rsqrtInPlace = RSQRT.inPlace;
/** `rsqrt`, written to `out`. */
export const rsqrtWithOutput = RSQRT.withOutput;

const TRUNC = unary("trunc", expr.Trunc);
/** Rounds toward zero. */
export const trunc = TRUNC.toNew;
/** `trunc`, written over its first operand. */
export const truncInPlace = TRUNC.inPlace;
/** `trunc`, written to `out`. */
export const truncWithOutput = TRUNC.withOutput;
