/** The operators by which a training step changes what outlives it. */
import { setSeed } from "@emu/poprand";
import type { TypedTensor } from "../ir/typed.js";
import { attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { NodeWriter } from "../opx/node-writer.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { convert } from "./elementwise/declare.js";
import { emuOperator } from "./emu-operator.js";
import { seedOfReplica } from "./random.js";

/** Whether `tensor` is one that `assign` can change. */
export function isVariable(tensor: ModelTensor): boolean {
  return (tensor as TypedTensor).variable !== undefined;
}

/** Overwrites a variable with `value`, which is broadcast and cast. Later nodes must read the result, and not `variable`. */
export function assign(nodes: NodeWriter, variable: ModelTensor, value: ModelTensor): ModelTensor {
  return nodes.add(emuOperator("Assign"), [variable, value]);
}

export const variableOps = {
  /** The lowering stores its expression in the first input's own memory. */
  Assign: defineOp({
    inputs: 2,
    grow: (opx) => opx.setOutExpr(0, ([, value]) => convert(value, opx.inType(0)), [0, 1]),
  }),

  /** What was assigned to a variable, in memory of its own. */
  Snapshot: defineOp({ grow: (opx, prog) => opx.cloneNcopy(prog, opx.getInTensor(0)) }),

  ReplicaSeed: defineOp({ grow: (opx, prog) => seedOfReplica(opx, opx.getInTensor(0), prog) }),

  /** Restarts the tiles' generators, and passes the seed on. */
  SetSeed: defineOp({
    attributes: { modifier: attr.int(0) },
    grow(opx, prog) {
      setSeed(opx.graph(), opx.getInTensor(0), opx.attrs.modifier, prog, opx.debugContext());
      return opx.getInTensor(0);
    },
  }),
};
