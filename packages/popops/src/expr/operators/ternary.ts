import { f32x4, i32x4, i64, select, v128 } from "@emu/poplar/internal/kernel";
import { type Operator, signOf } from "./operator.js";

/** PopLibs' ternary operators, by the names of their classes. */
export const TERNARY = {
  Clamp: {
    name: "CLAMP",
    arity: 3,
    cycles: [1, 0.5, 7],
    exact: true,
    float: (x, low, high) => f32x4.pmin(f32x4.pmax(x, low), high),
    vector: (type, a, low, high) => i32x4[`min_${signOf(type)}`](i32x4[`max_${signOf(type)}`](a, low), high),
    scalar(type, a, low, high) {
      const isLess = i64[`lt_${signOf(type)}`];
      const raised = select(isLess(a, low), low, a);
      return select(isLess(high, raised), high, raised);
    },
  },
  Select: {
    name: "SELECT",
    arity: 3,
    cycles: [5, 5, 5],
    hasCondition: true,
    exact: true,
    float: v128.bitselect,
    bool: v128.bitselect,
    vector: (_, a, b, condition) => v128.bitselect(a, b, condition),
    scalar: (_, a, b, condition) => select(i64.ne(condition, 0), a, b),
  },
} as const satisfies Record<string, Operator>;
