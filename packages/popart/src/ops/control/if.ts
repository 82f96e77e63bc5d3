import { Copy, If, PoplarError, Sequence } from "@emu/poplar";
import { getOrCreate, product, sameShape } from "@emu/poplar/internal";
import type { Node } from "../../ir/model.js";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import type { Literal } from "../../tensors/literal.js";
import { checkOutputCount } from "./iteration.js";

const attributes = { then_branch: attr.graph().required(), else_branch: attr.graph().required() };
type IfOpx = Opx<AttributesOf<typeof attributes>>;

/** The Ifs whose condition has decided a shape. Trying both branches each time would double the work at every level. */
const decidedByGraph = new WeakMap<object, Set<Node>>();

/** The condition, if it can be known while compiling. */
function conditionOf(opx: IfOpx): Literal | undefined {
  try {
    return opx.getInValue(0);
  } catch (reason) {
    if ((reason as PoplarError).code === "needs-feed") throw reason;
    return undefined;
  }
}

function growTakenBranch(opx: IfOpx, condition: Literal): void {
  const branch = condition.first() ? opx.attrs.then_branch : opx.attrs.else_branch;
  for (const [i, output] of opx.devicex.inlineGraph(branch, []).entries()) opx.devicex.setOutput(i, output);
}

function growBothBranches(opx: IfOpx, prog: Sequence): void {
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
  grow(opx, prog) {
    if (opx.inType(0) !== "bool" || product(opx.inShape(0)) !== 1)
      throw new PoplarError("type-mismatch", "Its condition must be one bool.");
    for (const branch of Object.values(opx.attrs)) checkOutputCount(branch, opx.numOutputs());
    const known = opx.getInConstant(0);
    if (known) return growTakenBranch(opx, known);
    const decided = getOrCreate(decidedByGraph, opx.graph().getTopLevelGraph(), () => new Set<Node>());
    const again = decided.has(opx.devicex.node) ? conditionOf(opx) : undefined;
    if (again) return growTakenBranch(opx, again);
    try {
      growBothBranches(opx, prog);
    } catch (error) {
      // Only one branch suits these shapes, or the two give different ones: then the condition decides a shape.
      const condition = conditionOf(opx);
      if (!condition) throw error;
      decided.add(opx.devicex.node);
      growTakenBranch(opx, condition);
    }
  },
});
