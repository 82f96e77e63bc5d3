import { expr } from "@emu/popops";
import { attr } from "../opx/attributes.js";
import { defineOp, type OpDefinition } from "../opx/definition.js";

/** Before opset 7, the second input lines up with the first from `axis` on, not from the last dimension. */
const legacyBroadcast = { broadcast: attr.int(), axis: attr.int() };

function binary(apply: (a: expr.Expr, b: expr.Expr) => expr.Expr): OpDefinition<typeof legacyBroadcast, 1> {
  return defineOp({
    inputs: 2,
    attributes: legacyBroadcast,
    elementwise: true,
    grow(opx) {
      const { axis } = opx.attrs;
      const shape = opx.inShape(1);
      const ones = axis === undefined ? 0 : opx.inShape(0).length - axis - shape.length;
      const second = ones > 0 ? opx.getInTensor(1).reshape([...shape, ...new Array(ones).fill(1)]) : 1;
      opx.setOutExpr(0, ([a, b]) => apply(a, b), [0, second]);
    },
  });
}

export const arithmeticOps = {
  Add: binary(expr.Add),
  Mul: binary(expr.Mul),
  // Max would turn NaN into 0.
  Relu: defineOp({ expr: ([x]) => expr.Select(expr.Const(0), x, expr.Lt(x, expr.Const(0))) }),
};
