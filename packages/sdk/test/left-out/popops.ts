const because = (reason: string, names: string[]) => Object.fromEntries(names.map((name) => [name, reason]));

/** The exports of @emu/popops that C++ has under no such name, each with the reason. */
export default {
  ...because("PopLibs has the operator, for `map`, but no function of this name", [
    ...["isInf", "isNaN", "relu", "trunc"].flatMap((name) => [name, `${name}WithOutput`]),
    "reluInPlace",
    "truncInPlace",
  ]),
  ...because("PopLibs has no such class: it is a UnaryOp", [
    "expr.CountLeadingZeros",
    "expr.Popcount",
    "expr.Relu",
  ]),
  ...because("PopLibs has it in popnn", ["argMax", "argMin", "maxAndArgMax", "minAndArgMin"]),
  ...because("a namespace in C++", ["embedding", "padding"]),
  "expr.ConstExpr": "expr::Const is the class",
  "expr.Expr.toString": "operator<<",
  MASKED_LABEL_CODE: "a macro",
  cumulativeSum: "PopLibs has none",
};
