/** The calls that follow PopLibs' rules for C++, where the library's own differ. */
import { FLOAT, HALF, PoplarError, type Type } from "@emu/poplar";
import * as popops from "@emu/popops";
import type { Callable } from "../../bridge/server.js";
import type { Bindings } from "../../common/bindings.js";
import type { Flags } from "../standard-types.js";

const RULES = { poplibsRules: true };

/** The named functions that C++ may give a constant. The rules concern nothing else in them. */
const BINARY = [
  "add",
  "atan2",
  "bitwiseAnd",
  "bitwiseOr",
  "bitwiseXnor",
  "bitwiseXor",
  "div",
  "eq",
  "gt",
  "gteq",
  "invStdDevToVariance",
  "logicalAnd",
  "logicalOr",
  "lt",
  "lteq",
  "max",
  "min",
  "mul",
  "neq",
  "pow",
  "rem",
  "shiftLeft",
  "shiftRight",
  "shiftRightSignExtend",
  "sub",
  "varianceToInvStdDev",
] as const;

/** For a function whose last argument in C++ is its options. */
function withRules(run: (...args: never[]) => unknown): Callable {
  return (...args) => (run as Callable)(...args.slice(0, -1), { ...(args.at(-1) as Flags), ...RULES });
}

/** For a function that has no options in C++. */
function thenRules(run: (...args: never[]) => unknown): Callable {
  return (...args) => (run as Callable)(...args, RULES);
}

/** Only C++'s constants have types, so the library has no such check. */
function checkConstantType(elementType: Type, constantType: Type): void {
  if (constantType === (elementType === HALF ? FLOAT : elementType)) return;
  throw new PoplarError(
    "type-mismatch",
    `The constant is ${constantType}, but the tensor beside it is ${elementType}. Write the constant in the tensor's type, as in 1.0f or 1u.`,
  );
}

export const POPLIBS_RULES: Bindings = {
  calls: {
    "popops::map": withRules(popops.map),
    "popops::mapInPlace": withRules(popops.mapInPlace),
    "popops::mapWithOutput": withRules(popops.mapWithOutput),
    "popops::scatter": withRules(popops.scatter),
    "popops::countedLoop": thenRules(popops.countedLoop),
    "popops::sequenceSlice": thenRules(popops.sequenceSlice),
    "popops::detail::checkConstantType": checkConstantType,
    ...Object.fromEntries(
      BINARY.flatMap((name) => [name, `${name}InPlace`, `${name}WithOutput`] as const).map((name) => [
        `popops::detail::${name}`,
        // biome-ignore lint/performance/noDynamicNamespaceImportAccess: the server loads the whole library
        withRules(popops[name]),
      ]),
    ),
  },
};
