/** PopLibs' named element-wise functions. Each comes with an `InPlace` and a `WithOutput` form. */
import * as expr from "../expr/index.js";
import { type Binary, namedForms, type Ternary, type Unary } from "./named-forms.js";

/** The absolute value. */
export const [abs, absInPlace, absWithOutput] = namedForms<Unary>("abs", 1, expr.Abs);
/** The inverse sine. */
export const [asin, asinInPlace, asinWithOutput] = namedForms<Unary>("asin", 1, expr.Asin);
/** Every bit inverted. */
export const [bitwiseNot, bitwiseNotInPlace, bitwiseNotWithOutput] = namedForms<Unary>(
  "bitwiseNot",
  1,
  expr.BitwiseNot,
);
/** The cube root. */
export const [cbrt, cbrtInPlace, cbrtWithOutput] = namedForms<Unary>("cbrt", 1, expr.Cbrt);
/** Rounds up. */
export const [ceil, ceilInPlace, ceilWithOutput] = namedForms<Unary>("ceil", 1, expr.Ceil);
/** The cosine. */
export const [cos, cosInPlace, cosWithOutput] = namedForms<Unary>("cos", 1, expr.Cos);
/** The zero bits above the highest one bit. */
export const [countLeadingZeros, countLeadingZerosInPlace, countLeadingZerosWithOutput] = namedForms<Unary>(
  "countLeadingZeros",
  1,
  expr.CountLeadingZeros,
);
/** The error function. */
export const [erf, erfInPlace, erfWithOutput] = namedForms<Unary>("erf", 1, expr.Erf);
/** e^a. */
export const [exp, expInPlace, expWithOutput] = namedForms<Unary>("exp", 1, expr.Exp);
/** e^a − 1. */
export const [expm1, expm1InPlace, expm1WithOutput] = namedForms<Unary>("expm1", 1, expr.Expm1);
/** 2^a. */
export const [exp2, exp2InPlace, exp2WithOutput] = namedForms<Unary>("exp2", 1, expr.Exp2);
/** Rounds down. */
export const [floor, floorInPlace, floorWithOutput] = namedForms<Unary>("floor", 1, expr.Floor);
/** a·Φ(a), the exact GELU. */
export const [geluErf, geluErfInPlace, geluErfWithOutput] = namedForms<Unary>("geluErf", 1, expr.GeluErf);
/** 1 / a. */
export const [inv, invInPlace, invWithOutput] = namedForms<Unary>("inv", 1, expr.Inv);
/** Whether a is neither infinite nor NaN. */
const [isFiniteTensor, , isFiniteWithOutput] = namedForms<Unary>("isFinite", 1, expr.IsFinite);

export { isFiniteTensor as isFinite, isFiniteWithOutput };
/** Whether a is infinite. */
export const [isInf, , isInfWithOutput] = namedForms<Unary>("isInf", 1, expr.IsInf);
/** Whether a is NaN. */
const [isNaNTensor, , isNaNWithOutput] = namedForms<Unary>("isNaN", 1, expr.IsNaN);

export { isNaNTensor as isNaN, isNaNWithOutput };
/** The natural logarithm. */
export const [log, logInPlace, logWithOutput] = namedForms<Unary>("log", 1, expr.Log);
/** ln(1 + a). */
export const [log1p, log1pInPlace, log1pWithOutput] = namedForms<Unary>("log1p", 1, expr.Log1p);
/** The opposite of a bool. */
export const [logicalNot, logicalNotInPlace, logicalNotWithOutput] = namedForms<Unary>(
  "logicalNot",
  1,
  expr.Not,
);
/** −a. */
export const [neg, negInPlace, negWithOutput] = namedForms<Unary>("neg", 1, expr.Neg);
/** Rounds to the nearest integer, halves to even. */
export const [nearbyint, nearbyintInPlace, nearbyintWithOutput] = namedForms<Unary>(
  "nearbyint",
  1,
  expr.NearbyInt,
);
/** The number of one bits. */
export const [popcount, popcountInPlace, popcountWithOutput] = namedForms<Unary>(
  "popcount",
  1,
  expr.Popcount,
);
/** a where it is positive, and otherwise 0, also for NaN. */
export const [relu, reluInPlace, reluWithOutput] = namedForms<Unary>("relu", 1, expr.Relu);
/** −1, 0 or 1. NaN gives 0. */
export const [signum, signumInPlace, signumWithOutput] = namedForms<Unary>("signum", 1, expr.Signum);
/** The sine. */
export const [sin, sinInPlace, sinWithOutput] = namedForms<Unary>("sin", 1, expr.Sin);
/** The tangent. */
export const [tan, tanInPlace, tanWithOutput] = namedForms<Unary>("tan", 1, expr.Tan);
/** The hyperbolic tangent. */
export const [tanh, tanhInPlace, tanhWithOutput] = namedForms<Unary>("tanh", 1, expr.Tanh);
/** Rounds to the nearest integer, halves away from zero. */
export const [round, roundInPlace, roundWithOutput] = namedForms<Unary>("round", 1, expr.Round);
/** The square root, rounded down for integers. */
export const [sqrt, sqrtInPlace, sqrtWithOutput] = namedForms<Unary>("sqrt", 1, expr.Sqrt);
/** a². */
export const [square, squareInPlace, squareWithOutput] = namedForms<Unary>("square", 1, expr.Square);
/** 1 / (1 + e^−a). */
export const [sigmoid, sigmoidInPlace, sigmoidWithOutput] = namedForms<Unary>("sigmoid", 1, expr.Sigmoid);
/** 1 / √a. */
export const [rsqrt, rsqrtInPlace, rsqrtWithOutput] = namedForms<Unary>("rsqrt", 1, expr.Rsqrt);
/** Rounds toward zero. */
export const [trunc, truncInPlace, truncWithOutput] = namedForms<Unary>("trunc", 1, expr.Trunc);
/** a + b. */
export const [add, addInPlace, addWithOutput] = namedForms<Binary>("add", 2, expr.Add);
/** The angle of the point (b, a). */
export const [atan2, atan2InPlace, atan2WithOutput] = namedForms<Binary>("atan2", 2, expr.Atan2);
/** a & b. */
export const [bitwiseAnd, bitwiseAndInPlace, bitwiseAndWithOutput] = namedForms<Binary>(
  "bitwiseAnd",
  2,
  expr.BitwiseAnd,
);
/** a | b. */
export const [bitwiseOr, bitwiseOrInPlace, bitwiseOrWithOutput] = namedForms<Binary>(
  "bitwiseOr",
  2,
  expr.BitwiseOr,
);
/** a ^ b. */
export const [bitwiseXor, bitwiseXorInPlace, bitwiseXorWithOutput] = namedForms<Binary>(
  "bitwiseXor",
  2,
  expr.BitwiseXor,
);
/** ~(a ^ b). */
export const [bitwiseXnor, bitwiseXnorInPlace, bitwiseXnorWithOutput] = namedForms<Binary>(
  "bitwiseXnor",
  2,
  expr.BitwiseXnor,
);
/** a / b. Integers truncate, and give 0 where b is 0. */
export const [div, divInPlace, divWithOutput] = namedForms<Binary>("div", 2, expr.Divide);
/** a = b. */
export const [eq, eqInPlace, eqWithOutput] = namedForms<Binary>("eq", 2, expr.Equal);
/** a ≥ b. */
export const [gteq, gteqInPlace, gteqWithOutput] = namedForms<Binary>("gteq", 2, expr.Gte);
/** a > b. */
export const [gt, gtInPlace, gtWithOutput] = namedForms<Binary>("gt", 2, expr.Gt);
/** 1 / a² − b. */
export const [invStdDevToVariance, invStdDevToVarianceInPlace, invStdDevToVarianceWithOutput] =
  namedForms<Binary>("invStdDevToVariance", 2, expr.InvStdDevToVariance);
/** a ≤ b. */
export const [lteq, lteqInPlace, lteqWithOutput] = namedForms<Binary>("lteq", 2, expr.Lte);
/** Whether both bools are true. */
export const [logicalAnd, logicalAndInPlace, logicalAndWithOutput] = namedForms<Binary>(
  "logicalAnd",
  2,
  expr.And,
);
/** Whether either bool is true. */
export const [logicalOr, logicalOrInPlace, logicalOrWithOutput] = namedForms<Binary>("logicalOr", 2, expr.Or);
/** a < b. */
export const [lt, ltInPlace, ltWithOutput] = namedForms<Binary>("lt", 2, expr.Lt);
/** The greater operand, or the one that is not NaN. */
export const [max, maxInPlace, maxWithOutput] = namedForms<Binary>("max", 2, expr.Max);
/** The lesser operand, or the one that is not NaN. */
export const [min, minInPlace, minWithOutput] = namedForms<Binary>("min", 2, expr.Min);
/** a × b. */
export const [mul, mulInPlace, mulWithOutput] = namedForms<Binary>("mul", 2, expr.Mul);
/** a ≠ b. */
export const [neq, neqInPlace, neqWithOutput] = namedForms<Binary>("neq", 2, expr.NotEqual);
/** a to the power of b. For integers, a negative b gives 0. */
export const [pow, powInPlace, powWithOutput] = namedForms<Binary>("pow", 2, expr.Pow);
/** The remainder, with the sign of a. */
export const [rem, remInPlace, remWithOutput] = namedForms<Binary>("rem", 2, expr.Rem);
/** a << b. */
export const [shiftLeft, shiftLeftInPlace, shiftLeftWithOutput] = namedForms<Binary>(
  "shiftLeft",
  2,
  expr.Shl,
);
/** a >> b, filling with zeros. */
export const [shiftRight, shiftRightInPlace, shiftRightWithOutput] = namedForms<Binary>(
  "shiftRight",
  2,
  expr.Shr,
);
/** a >> b, filling with the sign. */
export const [shiftRightSignExtend, shiftRightSignExtendInPlace, shiftRightSignExtendWithOutput] =
  namedForms<Binary>("shiftRightSignExtend", 2, expr.ShrSE);
/** a − b. */
export const [sub, subInPlace, subWithOutput] = namedForms<Binary>("sub", 2, expr.Sub);
/** 1 / √(a + b). */
export const [varianceToInvStdDev, varianceToInvStdDevInPlace, varianceToInvStdDevWithOutput] =
  namedForms<Binary>("varianceToInvStdDev", 2, expr.VarianceToInvStdDev);
/** a, raised to at least b and then lowered to at most c. NaN passes through. */
export const [clamp, clampInPlace, clampWithOutput] = namedForms<Ternary>("clamp", 3, expr.Clamp);
/** a where the bool c is true, and b elsewhere. */
export const [select, selectInPlace, selectWithOutput] = namedForms<Ternary>("select", 3, expr.Select);
