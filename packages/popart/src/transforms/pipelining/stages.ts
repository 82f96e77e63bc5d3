/** Which stage of a pipeline each node of the forward pass runs in. */
import { getOrCreate, show } from "@emu/poplar/internal";
import { describeNode, type Node } from "../../ir/model.js";
import { outputsOf, type TypedNode, type TypedTensor, tensorsReadBy } from "../../ir/typed.js";
import type { Transform } from "../patch.js";
import type { Sharding } from "../shard.js";
import { PipelineRefusal } from "./refusal.js";

function checkIpus(ipus: readonly (number | undefined)[], numIPUs: number): void {
  if (numIPUs === 1) throw new PipelineRefusal("the target has one IPU", "Use a target with more");
  if (ipus.includes(undefined))
    throw new PipelineRefusal(
      "the model has no virtual graphs",
      'Set virtualGraphMode to "Auto", or place the operators with virtualGraph',
    );
  if (new Set(ipus).size < 2)
    throw new PipelineRefusal("all the operators are on one IPU", "Put some on another with virtualGraph");
}

/** Each node's stage as the user knows it: its mark, or else its IPU. */
function numbersOf(ops: readonly Node[]): number[] {
  const marked = ops.find(({ stageMark }) => stageMark !== undefined);
  const unmarked = ops.find(({ stageMark }) => stageMark === undefined);
  if (marked && unmarked)
    throw new PipelineRefusal(
      `${describeNode(marked)} has a pipelineStage, but ${describeNode(unmarked)} has none`,
      "Mark every operator, or none",
    );
  return ops.map(({ stageMark, ipu }) => stageMark ?? (ipu as number));
}

function checkOneIpuEach(ops: readonly Node[], numbers: readonly number[]): void {
  const firsts = new Map<number, Node>();
  for (const [i, op] of ops.entries()) {
    const first = getOrCreate(firsts, numbers[i], () => op);
    if (first.ipu !== op.ipu)
      throw new PipelineRefusal(
        `stage ${numbers[i]} has ${describeNode(first)} on IPU ${first.ipu} and ${describeNode(op)} on IPU ${op.ipu}`,
        "Give all the operators of a stage one virtualGraph",
      );
  }
}

function checkFlow(nodes: readonly TypedNode[], numbers: readonly number[]): void {
  const made = new Map<TypedTensor, number>();
  for (const [i, node] of nodes.entries()) {
    const late = tensorsReadBy(node).find((tensor) => (made.get(tensor) ?? -Infinity) > numbers[i]);
    if (late)
      throw new PipelineRefusal(
        `${describeNode(node.op)} in stage ${numbers[i]} reads ${show(late.name)}, which stage ${made.get(late)} makes`,
        node.op.stageMark === undefined
          ? "The stages follow the virtual graphs: to come back to an IPU, number them with pipelineStage"
          : "Number the stages in the order that the data flows",
      );
    for (const output of outputsOf(node)) made.set(output, numbers[i]);
  }
}

/** `shard`, which also numbers the stages from 0, with no gaps. */
export function stageForward(sharding: Sharding, numIPUs: number): Transform {
  return (patch) => {
    if (patch.isBody) return;
    const { nodes } = patch.graph;
    const ipus = sharding(nodes, numIPUs);
    checkIpus(ipus, numIPUs);
    const ops = nodes.map(({ op }, i) => ({ ...op, ipu: ipus[i] }));
    const numbers = numbersOf(ops);
    checkOneIpuEach(ops, numbers);
    checkFlow(nodes, numbers);
    const order = [...new Set(numbers)].sort((a, b) => a - b);
    for (const [i, node] of nodes.entries())
      patch.editNode(node, { op: { ...ops[i], stage: order.indexOf(numbers[i]) } });
  };
}

/** Each stage's IPU, as the nodes say. */
export function ipusOfStages(nodes: readonly TypedNode[]): (number | undefined)[] {
  const ipus: (number | undefined)[] = [];
  for (const { op } of nodes) if (op.stage !== undefined) ipus[op.stage] = op.ipu;
  return [...ipus];
}
