import { Copy, If, PoplarError, Sequence } from "@emu/poplar";
import { product, sameShape } from "@emu/poplar/internal";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { checkOutputCount } from "./iteration.js";

const attributes = { then_branch: attr.graph().required(), else_branch: attr.graph().required() };
type IfOpx = Opx<AttributesOf<typeof attributes>>;

function checkIf(opx: IfOpx): void {
  if (opx.inType(0) !== "bool" || product(opx.inShape(0)) !== 1)
    throw new PoplarError("type-mismatch", "Its condition must be one bool.");
  for (const branch of Object.values(opx.attrs)) checkOutputCount(branch, opx.numOutputs());
}

function growBothBranches(opx: IfOpx, prog: Sequence): void {
  checkIf(opx);
  const branches = [opx.attrs.then_branch, opx.attrs.else_branch].map((branch) =>
    opx.devicex.growGraph(branch, []),
  );
  const programs = branches.map(({ program }) => new Sequence([program]));
  for (const [i, { tensor, type }] of branches[0].outputs.entries()) {
    if (!opx.hasOutput(i)) continue;
    const other = branches[1].outputs[i];
    if (other.type !== type)
      throw new PoplarError(
        "type-mismatch",
        `Its output ${i} is ${type} in one branch and ${other.type} in the other.`,
      );
    if (!sameShape(tensor.shape(), other.tensor.shape()))
      throw new PoplarError(
        "data-dependent-shape",
        `Its output ${i} is ${tensor} in one branch and ${other.tensor} in the other, but an IPU program has fixed shapes.`,
      );
    const result = opx.clone(tensor, "result");
    for (const [b, program] of programs.entries())
      program.add(new Copy(branches[b].outputs[i].tensor, result, opx.debugContext("result")));
    opx.setOutTensor(i, result, type);
  }
  prog.add(new If(opx.getInTensor(0), programs[0], programs[1], opx.debugContext()));
}

export const ifOp = defineOp({
  outputs: [1, Infinity],
  attributes,
  countOutputs: ({ then_branch }) => then_branch?.outputs.length,
  grow: growBothBranches,
  expand(opx, nodes) {
    checkIf(opx);
    return nodes.inline(opx.getInValue(0).first() ? opx.attrs.then_branch : opx.attrs.else_branch, []);
  },
});
