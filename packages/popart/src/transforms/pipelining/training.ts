/** The stages of a training step. With forward stages 0 to L, the gradient of stage s runs in stage 2L − s. */
import { largest } from "@emu/poplar/internal";
import { EMU_DOMAIN } from "../../ir/model.js";
import { isAssign } from "../../ir/prune.js";
import { outputsOf, type TypedNode, type TypedTensor, tensorsReadBy } from "../../ir/typed.js";
import { emuOperator } from "../../ops/emu-operator.js";
import type { Patch } from "../patch.js";
import { ipusOfStages } from "./stages.js";

type Ipus = readonly (number | undefined)[];

/**
 * Each node's stage, which is none before its inputs': so a sum of gradients goes where its last term is. A node that
 * stands for none of the model's takes the first such stage on its IPU.
 */
function earliestStages(nodes: readonly TypedNode[], ipus: Ipus): Map<TypedNode, number> {
  const stages = new Map<TypedNode, number>();
  const made = new Map<TypedTensor, number>();
  for (const node of nodes) {
    const { stage: forward, pass, ipu } = node.op;
    const own = forward === undefined ? 0 : pass ? ipus.length - 1 - forward : forward;
    const least = Math.max(own, largest(tensorsReadBy(node).map((tensor) => made.get(tensor) ?? 0)));
    const isAtHome = (at: number): boolean => ipus[at] !== undefined && ipus[at] === (ipu ?? ipus[at]);
    const stage =
      forward === undefined
        ? Math.max(
            least,
            ipus.findIndex((_, at) => at >= least && isAtHome(at)),
          )
        : least;
    stages.set(node, stage);
    for (const output of outputsOf(node)) made.set(output, stage);
  }
  return stages;
}

/** A node that stands for none of the model's joins its first reader on that IPU, so an accumulator is read where it is written. */
function joinReaders(stages: Map<TypedNode, number>, ipus: Ipus): void {
  const firstReads = new Map<TypedTensor, number>();
  for (const [node, earliest] of [...stages].reverse()) {
    const read = Math.min(...outputsOf(node).map((output) => firstReads.get(output) ?? Infinity));
    const stage =
      node.op.stage === undefined && read in ipus && ipus[read] === ipus[earliest] ? read : earliest;
    stages.set(node, stage);
    for (const tensor of tensorsReadBy(node))
      firstReads.set(tensor, Math.min(stage, firstReads.get(tensor) ?? stage));
  }
}

/** An Assign's result lies in its variable, which later micro-batches change. So its readers get a copy. */
function withSnapshot(node: TypedNode): TypedNode[] {
  const stored = { ...(node.outputs[0] as TypedTensor) };
  const snapshot: TypedNode = {
    op: { ...node.op, ...emuOperator("Snapshot"), inputs: [stored.name] },
    inputs: [{ tensor: stored, read: "tensor" }],
    outputs: node.outputs,
    bodies: [],
    form: "program",
  };
  return [{ ...node, outputs: [stored] }, snapshot];
}

/** Stages take turns at an IPU's generators, so each restarts them. The first on an IPU does so as a plain step would. */
function seedingEachStage(node: TypedNode, ipus: Ipus): TypedNode[] {
  return ipus.flatMap((ipu, stage): TypedNode[] => {
    if (ipu === undefined) return [];
    const modifier = BigInt(stage - ipus.indexOf(ipu));
    const attributes = new Map(node.op.attributes).set("modifier", { kind: "int", value: modifier });
    const pass = 2 * stage < ipus.length ? undefined : "backward";
    return [
      {
        ...node,
        op: { ...node.op, attributes, ipu, stage, pass },
        outputs: outputsOf(node).map((output) => ({ ...output })),
      },
    ];
  });
}

/** Gives a stage to every node but the update's. So far the nodes have the stages of the forward nodes that they come from. */
export function stageStep(patch: Patch): void {
  if (patch.isBody) return;
  const nodes = patch.graph.nodes.filter(({ op }) => op.pass !== "update");
  const forward = ipusOfStages(nodes);
  const ipus = [...forward, ...forward.toReversed().slice(1)];
  const stages = earliestStages(nodes, ipus);
  joinReaders(stages, ipus);
  for (const [node, stage] of stages) {
    const { op, outputs } = node;
    const staged = { ...node, op: { ...op, stage, ipu: ipus[stage] } };
    const isReadAssign = isAssign(op) && patch.readersOf(outputs[0] as TypedTensor).length > 0;
    if (op.domain === EMU_DOMAIN && op.type === "SetSeed")
      patch.spliceNodes(node, seedingEachStage(node, ipus));
    else patch.spliceNodes(node, isReadAssign ? withSnapshot(staged) : [staged]);
  }
}
