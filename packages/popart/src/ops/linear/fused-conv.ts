import { product, sameShape, show } from "@emu/poplar/internal";
import { expr } from "@emu/popops";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { deviceType } from "../../tensors/data-type.js";
import { commonType } from "../inputs.js";
import { convAttributes, convParams, growConv, readBias } from "./conv.js";

const ADDEND = 3;

function clampOf(given: readonly number[] | undefined): [number, number] | undefined {
  if (!given || given.length === 2) return given as [number, number] | undefined;
  throw invalidAttribute("clamp", `must be the least and the greatest result, but is ${show(given)}.`);
}

/** Whether a tensor of `dims` broadcasts to a convolution's `result` as one value for each channel. */
export function isChannelVector(dims: readonly number[], result: readonly number[]): boolean {
  return (
    dims.length <= result.length && dims.at(1 - result.length) === result[1] && product(dims) === result[1]
  );
}

/** A Conv, plus a fourth input, kept within `clamp`. The vertices that finish the sums do it all. */
export const FusedConv = defineOp({
  inputs: [2, 4],
  attributes: { ...convAttributes, clamp: attr.floats() },
  grow(opx, prog) {
    const type = deviceType(commonType(opx, "floats"));
    const params = convParams(opx.attrs, opx.inShape(0), opx.inShape(1), type, type);
    const [bias, clamp] = [readBias(opx, 2, params), clampOf(opx.attrs.clamp)];
    if (!opx.hasInput(ADDEND)) return growConv(opx, params, false, { bias, clamp }, prog);

    const shape = [params.batchSize, params.getNumOutputChans(), ...params.getOutputFieldShape()];
    const given = opx.inShape(ADDEND);
    if (!bias && isChannelVector(given, shape))
      return growConv(opx, params, false, { bias: opx.getInTensor(ADDEND), clamp }, prog);
    if (sameShape(given, shape))
      return growConv(opx, params, false, { bias, residual: opx.getInTensor(ADDEND), clamp }, prog);
    // No transform makes this form, but a model may name the operator itself.
    const finish = ([sums, addend]: expr.Expr[]): expr.Expr =>
      clamp ? expr.Clamp(expr.Add(sums, addend), ...clamp) : expr.Add(sums, addend);
    return opx.setOutExpr(0, finish, [growConv(opx, params, false, { bias }, prog), ADDEND]);
  },
});
