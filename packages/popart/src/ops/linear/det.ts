import { PoplarError } from "@emu/poplar";
import { product, showShape } from "@emu/poplar/internal";
import { determinant } from "@emu/poplin/internal";
import { expr } from "@emu/popops";
import { defineOp } from "../../opx/definition.js";
import { deviceType, isFloat } from "../../tensors/data-type.js";
import { mismatch } from "../inputs.js";

/** Each matrix is factorised on one tile, and must fit there. */
export const Det = defineOp({
  since: 11,
  grow(opx, prog) {
    const [shape, type] = [opx.inShape(0), opx.inType(0)];
    const size = shape[shape.length - 1];
    if (shape.length < 2 || shape.at(-2) !== size)
      throw mismatch(`The input must be square matrices, but is ${showShape(shape)}.`);
    if (!isFloat(type)) throw new PoplarError("type-mismatch", `The input must hold floats, but is ${type}.`);
    const batchShape = shape.slice(0, -2);
    if (product(shape) === 0) return opx.getConst(type, batchShape, 1);

    const out = determinant(opx.graph(), opx.getInTensor(0), prog, opx.debugContext());
    return opx.setOutExpr(0, ([value]) => expr.Cast(value, deviceType(type)), [out], type);
  },
});
