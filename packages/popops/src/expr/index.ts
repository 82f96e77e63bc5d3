/** The `expr` namespace: PopLibs' expression classes, as functions. */
import {
  type BinaryFunction,
  functionsOf,
  PlaceHolder,
  type TernaryFunction,
  type UnaryFunction,
} from "./build.js";
import { BINARY } from "./operators/binary.js";
import { TERNARY } from "./operators/ternary.js";
import { UNARY } from "./operators/unary.js";

export { Cast, Const, ConstHalf, deepEquals, type ExprLike, PlaceHolder } from "./build.js";
export { type ConstExpr, Expr, type PrintOptions } from "./tree.js";

const functions = functionsOf({ ...UNARY, ...BINARY, ...TERNARY });

/** `map`'s tensor number 1. */
export const _1 = PlaceHolder(1);
/** `map`'s tensor number 2. */
export const _2 = PlaceHolder(2);
/** `map`'s tensor number 3. */
export const _3 = PlaceHolder(3);
/** `map`'s tensor number 4. */
export const _4 = PlaceHolder(4);
/** `map`'s tensor number 5. */
export const _5 = PlaceHolder(5);
/** `map`'s tensor number 6. */
export const _6 = PlaceHolder(6);
/** `map`'s tensor number 7. */
export const _7 = PlaceHolder(7);
/** `map`'s tensor number 8. */
export const _8 = PlaceHolder(8);
/** `map`'s tensor number 9. */
export const _9 = PlaceHolder(9);
/** `map`'s tensor number 10. */
export const _10 = PlaceHolder(10);
/** `map`'s tensor number 11. */
export const _11 = PlaceHolder(11);
/** `map`'s tensor number 12. */
export const _12 = PlaceHolder(12);
/** `map`'s tensor number 13. */
export const _13 = PlaceHolder(13);
/** `map`'s tensor number 14. */
export const _14 = PlaceHolder(14);
/** `map`'s tensor number 15. */
export const _15 = PlaceHolder(15);
/** `map`'s tensor number 16. */
export const _16 = PlaceHolder(16);
/** `map`'s tensor number 17. */
export const _17 = PlaceHolder(17);
/** `map`'s tensor number 18. */
export const _18 = PlaceHolder(18);
/** `map`'s tensor number 19. */
export const _19 = PlaceHolder(19);
/** `map`'s tensor number 20. */
export const _20 = PlaceHolder(20);

/** The absolute value. */
export const Abs: UnaryFunction = functions.Abs;
/** The inverse sine. */
export const Asin: UnaryFunction = functions.Asin;
/** Every bit inverted. */
export const BitwiseNot: UnaryFunction = functions.BitwiseNot;
/** The cube root. */
export const Cbrt: UnaryFunction = functions.Cbrt;
/** Rounds up. */
export const Ceil: UnaryFunction = functions.Ceil;
/** The cosine. */
export const Cos: UnaryFunction = functions.Cos;
/** The zero bits above the highest one bit. */
export const CountLeadingZeros: UnaryFunction = functions.CountLeadingZeros;
/** The error function. */
export const Erf: UnaryFunction = functions.Erf;
/** e^a. */
export const Exp: UnaryFunction = functions.Exp;
/** e^a − 1. */
export const Expm1: UnaryFunction = functions.Expm1;
/** 2^a. */
export const Exp2: UnaryFunction = functions.Exp2;
/** Rounds down. */
export const Floor: UnaryFunction = functions.Floor;
/** a·Φ(a), the exact GELU. */
export const GeluErf: UnaryFunction = functions.GeluErf;
/** 1 / a. */
export const Inv: UnaryFunction = functions.Inv;
/** Whether a is neither infinite nor NaN. */
export const IsFinite: UnaryFunction = functions.IsFinite;
/** Whether a is infinite. */
export const IsInf: UnaryFunction = functions.IsInf;
/** Whether a is NaN. */
export const IsNaN: UnaryFunction = functions.IsNaN;
/** The natural logarithm. */
export const Log: UnaryFunction = functions.Log;
/** ln(1 + a). */
export const Log1p: UnaryFunction = functions.Log1p;
/** The opposite of a bool. */
export const Not: UnaryFunction = functions.Not;
/** −a. */
export const Neg: UnaryFunction = functions.Neg;
/** Rounds to the nearest integer, halves to even. */
export const NearbyInt: UnaryFunction = functions.NearbyInt;
/** The number of one bits. */
export const Popcount: UnaryFunction = functions.Popcount;
/** a where it is positive, and otherwise 0, also for NaN. */
export const Relu: UnaryFunction = functions.Relu;
/** −1, 0 or 1. NaN gives 0. */
export const Signum: UnaryFunction = functions.Signum;
/** The sine. */
export const Sin: UnaryFunction = functions.Sin;
/** The tangent. */
export const Tan: UnaryFunction = functions.Tan;
/** The hyperbolic tangent. */
export const Tanh: UnaryFunction = functions.Tanh;
/** Rounds to the nearest integer, halves away from zero. */
export const Round: UnaryFunction = functions.Round;
/** The square root, rounded down for integers. */
export const Sqrt: UnaryFunction = functions.Sqrt;
/** a². */
export const Square: UnaryFunction = functions.Square;
/** 1 / (1 + e^−a). */
export const Sigmoid: UnaryFunction = functions.Sigmoid;
/** 1 / √a. */
export const Rsqrt: UnaryFunction = functions.Rsqrt;
/** Rounds toward zero. */
export const Trunc: UnaryFunction = functions.Trunc;
/** a + b. */
export const Add: BinaryFunction = functions.Add;
/** The angle of the point (b, a). */
export const Atan2: BinaryFunction = functions.Atan2;
/** a & b. */
export const BitwiseAnd: BinaryFunction = functions.BitwiseAnd;
/** a | b. */
export const BitwiseOr: BinaryFunction = functions.BitwiseOr;
/** a ^ b. */
export const BitwiseXor: BinaryFunction = functions.BitwiseXor;
/** ~(a ^ b). */
export const BitwiseXnor: BinaryFunction = functions.BitwiseXnor;
/** a / b. Integers truncate, and give 0 where b is 0. */
export const Divide: BinaryFunction = functions.Divide;
/** a = b. */
export const Equal: BinaryFunction = functions.Equal;
/** a ≥ b. */
export const Gte: BinaryFunction = functions.Gte;
/** a > b. */
export const Gt: BinaryFunction = functions.Gt;
/** 1 / a² − b. */
export const InvStdDevToVariance: BinaryFunction = functions.InvStdDevToVariance;
/** a ≤ b. */
export const Lte: BinaryFunction = functions.Lte;
/** Whether both bools are true. */
export const And: BinaryFunction = functions.And;
/** Whether either bool is true. */
export const Or: BinaryFunction = functions.Or;
/** a < b. */
export const Lt: BinaryFunction = functions.Lt;
/** The greater operand, or the one that is not NaN. */
export const Max: BinaryFunction = functions.Max;
/** The lesser operand, or the one that is not NaN. */
export const Min: BinaryFunction = functions.Min;
/** a × b. */
export const Mul: BinaryFunction = functions.Mul;
/** a ≠ b. */
export const NotEqual: BinaryFunction = functions.NotEqual;
/** a to the power of b. For integers, a negative b gives 0. */
export const Pow: BinaryFunction = functions.Pow;
/** The remainder, with the sign of a. */
export const Rem: BinaryFunction = functions.Rem;
/** a << b. */
export const Shl: BinaryFunction = functions.Shl;
/** a >> b, filling with zeros. */
export const Shr: BinaryFunction = functions.Shr;
/** a >> b, filling with the sign. */
export const ShrSE: BinaryFunction = functions.ShrSE;
/** a − b. */
export const Sub: BinaryFunction = functions.Sub;
/** 1 / √(a + b). */
export const VarianceToInvStdDev: BinaryFunction = functions.VarianceToInvStdDev;
/** a, raised to at least b and then lowered to at most c. NaN passes through. */
export const Clamp: TernaryFunction = functions.Clamp;
/** a where the bool c is true, and b elsewhere. */
export const Select: TernaryFunction = functions.Select;
