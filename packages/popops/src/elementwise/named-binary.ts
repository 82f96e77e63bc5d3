/** PopLibs' named functions of two and three operands. */
import * as expr from "../expr/index.js";
import { binary, ternary } from "./named-forms.js";

const ADD = binary("add", expr.Add);
/** a + b. */
export const add = ADD.toNew;
/** `add`, written over its first operand. */
export const addInPlace = ADD.inPlace;
/** `add`, written to `out`. */
export const addWithOutput = ADD.withOutput;

const ATAN2 = binary("atan2", expr.Atan2);
/** The angle of the point (b, a). */
export const atan2 = ATAN2.toNew;
/** `atan2`, written over its first operand. */
export const atan2InPlace = ATAN2.inPlace;
/** `atan2`, written to `out`. */
export const atan2WithOutput = ATAN2.withOutput;

const BITWISE_AND = binary("bitwiseAnd", expr.BitwiseAnd);
/** a & b. */
export const bitwiseAnd = BITWISE_AND.toNew;
/** `bitwiseAnd`, written over its first operand. */
export const bitwiseAndInPlace = BITWISE_AND.inPlace;
/** `bitwiseAnd`, written to `out`. */
export const bitwiseAndWithOutput = BITWISE_AND.withOutput;

const BITWISE_OR = binary("bitwiseOr", expr.BitwiseOr);
/** a | b. */
export const bitwiseOr = BITWISE_OR.toNew;
/** `bitwiseOr`, written over its first operand. */
export const bitwiseOrInPlace = BITWISE_OR.inPlace;
/** `bitwiseOr`, written to `out`. */
export const bitwiseOrWithOutput = BITWISE_OR.withOutput;

const BITWISE_XOR = binary("bitwiseXor", expr.BitwiseXor);
/** a ^ b. */
export const bitwiseXor = BITWISE_XOR.toNew;
/** `bitwiseXor`, written over its first operand. */
export const bitwiseXorInPlace = BITWISE_XOR.inPlace;
/** `bitwiseXor`, written to `out`. */
export const bitwiseXorWithOutput = BITWISE_XOR.withOutput;

const BITWISE_XNOR = binary("bitwiseXnor", expr.BitwiseXnor);
/** ~(a ^ b). */
export const bitwiseXnor = BITWISE_XNOR.toNew;
/** `bitwiseXnor`, written over its first operand. */
export const bitwiseXnorInPlace = BITWISE_XNOR.inPlace;
/** `bitwiseXnor`, written to `out`. */
export const bitwiseXnorWithOutput = BITWISE_XNOR.withOutput;

const DIV = binary("div", expr.Divide);
/** a / b. Integers truncate, and give 0 where b is 0. */
export const div = DIV.toNew;
/** `div`, written over its first operand. */
export const divInPlace = DIV.inPlace;
/** `div`, written to `out`. */
export const divWithOutput = DIV.withOutput;

const EQ = binary("eq", expr.Equal);
/** a = b. */
export const eq = EQ.toNew;
/** `eq`, written over its first operand. */
export const eqInPlace = EQ.inPlace;
/** `eq`, written to `out`. */
export const eqWithOutput = EQ.withOutput;

const GTEQ = binary("gteq", expr.Gte);
/** a ≥ b. */
export const gteq = GTEQ.toNew;
/** `gteq`, written over its first operand. */
export const gteqInPlace = GTEQ.inPlace;
/** `gteq`, written to `out`. */
export const gteqWithOutput = GTEQ.withOutput;

const GT = binary("gt", expr.Gt);
/** a > b. */
export const gt = GT.toNew;
/** `gt`, written over its first operand. */
export const gtInPlace = GT.inPlace;
/** `gt`, written to `out`. */
export const gtWithOutput = GT.withOutput;

const LTEQ = binary("lteq", expr.Lte);
/** a ≤ b. */
export const lteq = LTEQ.toNew;
/** `lteq`, written over its first operand. */
export const lteqInPlace = LTEQ.inPlace;
/** `lteq`, written to `out`. */
export const lteqWithOutput = LTEQ.withOutput;

const LOGICAL_AND = binary("logicalAnd", expr.And);
/** Whether both bools are true. */
export const logicalAnd = LOGICAL_AND.toNew;
/** `logicalAnd`, written over its first operand. */
export const logicalAndInPlace = LOGICAL_AND.inPlace;
/** `logicalAnd`, written to `out`. */
export const logicalAndWithOutput = LOGICAL_AND.withOutput;

const LOGICAL_OR = binary("logicalOr", expr.Or);
/** Whether either bool is true. */
export const logicalOr = LOGICAL_OR.toNew;
/** `logicalOr`, written over its first operand. */
export const logicalOrInPlace = LOGICAL_OR.inPlace;
/** `logicalOr`, written to `out`. */
export const logicalOrWithOutput = LOGICAL_OR.withOutput;

const LT = binary("lt", expr.Lt);
/** a < b. */
export const lt = LT.toNew;
/** `lt`, written over its first operand. */
export const ltInPlace = LT.inPlace;
/** `lt`, written to `out`. */
export const ltWithOutput = LT.withOutput;

const MAX = binary("max", expr.Max);
/** The greater operand, or the one that is not NaN. */
export const max = MAX.toNew;
/** `max`, written over its first operand. */
export const maxInPlace = MAX.inPlace;
/** `max`, written to `out`. */
export const maxWithOutput = MAX.withOutput;

const MIN = binary("min", expr.Min);
/** The lesser operand, or the one that is not NaN. */
export const min = MIN.toNew;
/** `min`, written over its first operand. */
export const minInPlace = MIN.inPlace;
/** `min`, written to `out`. */
export const minWithOutput = MIN.withOutput;

const MUL = binary("mul", expr.Mul);
/** a × b. */
export const mul = MUL.toNew;
/** `mul`, written over its first operand. */
export const mulInPlace = MUL.inPlace;
/** `mul`, written to `out`. */
export const mulWithOutput = MUL.withOutput;

const NEQ = binary("neq", expr.NotEqual);
/** a ≠ b. */
export const neq = NEQ.toNew;
/** `neq`, written over its first operand. */
export const neqInPlace = NEQ.inPlace;
/** `neq`, written to `out`. */
export const neqWithOutput = NEQ.withOutput;

const POW = binary("pow", expr.Pow);
/** a to the power of b. For integers, a negative b gives 0. */
export const pow = POW.toNew;
/** `pow`, written over its first operand. */
export const powInPlace = POW.inPlace;
/** `pow`, written to `out`. */
export const powWithOutput = POW.withOutput;

const REM = binary("rem", expr.Rem);
/** The remainder, with the sign of a. */
export const rem = REM.toNew;
/** `rem`, written over its first operand. */
export const remInPlace = REM.inPlace;
/** `rem`, written to `out`. */
export const remWithOutput = REM.withOutput;

const SHIFT_LEFT = binary("shiftLeft", expr.Shl);
/** a << b. */
export const shiftLeft = SHIFT_LEFT.toNew;
/** `shiftLeft`, written over its first operand. */
export const shiftLeftInPlace = SHIFT_LEFT.inPlace;
/** `shiftLeft`, written to `out`. */
export const shiftLeftWithOutput = SHIFT_LEFT.withOutput;

const SHIFT_RIGHT = binary("shiftRight", expr.Shr);
/** a >> b, filling with zeros. */
export const shiftRight = SHIFT_RIGHT.toNew;
/** `shiftRight`, written over its first operand. */
export const shiftRightInPlace = SHIFT_RIGHT.inPlace;
/** `shiftRight`, written to `out`. */
export const shiftRightWithOutput = SHIFT_RIGHT.withOutput;

const SHIFT_RIGHT_SIGN_EXTEND = binary("shiftRightSignExtend", expr.ShrSE);
/** a >> b, filling with the sign. */
export const shiftRightSignExtend = SHIFT_RIGHT_SIGN_EXTEND.toNew;
/** `shiftRightSignExtend`, written over its first operand. */
export const shiftRightSignExtendInPlace = SHIFT_RIGHT_SIGN_EXTEND.inPlace;
/** `shiftRightSignExtend`, written to `out`. */
export const shiftRightSignExtendWithOutput = SHIFT_RIGHT_SIGN_EXTEND.withOutput;

const SUB = binary("sub", expr.Sub);
/** a − b. */
export const sub = SUB.toNew;
/** `sub`, written over its first operand. */
export const subInPlace = SUB.inPlace;
/** `sub`, written to `out`. */
export const subWithOutput = SUB.withOutput;

const CLAMP = ternary("clamp", expr.Clamp);
/** a, raised to at least b and then lowered to at most c. NaN passes through. */
export const clamp = CLAMP.toNew;
/** `clamp`, written over its first operand. */
export const clampInPlace = CLAMP.inPlace;
/** `clamp`, written to `out`. */
export const clampWithOutput = CLAMP.withOutput;

const SELECT = ternary("select", expr.Select);
/** a where the bool c is true, and b elsewhere. */
export const select = SELECT.toNew;
/** `select`, written over its first operand. */
export const selectInPlace = SELECT.inPlace;
/** `select`, written to `out`. */
export const selectWithOutput = SELECT.withOutput;
