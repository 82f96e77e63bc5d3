/**
 * Makes a step's random numbers follow from one variable. So they don't depend on what was compiled or run before, and
 * a checkpoint can hold them.
 */
import type { Analysis } from "../analyse/analysis.js";
import { allTypedNodes, type TypedNode, type TypedTensor } from "../ir/typed.js";
import { emuOperator } from "../ops/emu-operator.js";
import { STREAM } from "../ops/random.js";
import { assign } from "../ops/variables.js";
import { findDefinition, isRandomOp } from "../registry.js";
import { Literal } from "../tensors/literal.js";
import { stepNode } from "./update.js";
import type { VariableList } from "./variables.js";

export const SEED_NAME = "RandomSeed___";

/** From one micro-batch's seed to the next: odd, and far from the seeds that users count through. */
const STRIDE = 0x9e3779b9;

/** No draw of the forward pass has this stream. */
const UPDATE_MODIFIER = 2 ** 32 - 1;

export function seedLiteral(seed: number | bigint): Literal {
  return Literal.of("uint32", [2], [BigInt(seed), BigInt(seed) >> 32n]);
}

const isRandom = ({ op }: TypedNode): boolean => isRandomOp(op);

/** A loop's turns must draw apart, so a node in a body uses the tiles' generators. */
function withoutOwnSeeds(node: TypedNode): TypedNode {
  const attributes = new Map(node.op.attributes);
  if (isRandom(node)) attributes.set(STREAM, { kind: "int", value: 0n }).delete("seed");
  const bodies = node.bodies.map((body) => ({ ...body, nodes: body.nodes.map(withoutOwnSeeds) }));
  return { ...node, op: { ...node.op, attributes }, bodies };
}

export interface Seeded {
  readonly forward: readonly TypedNode[];
  /** Makes all the replicas round alike from there on, so that their weights stay equal. */
  readonly beforeUpdate: readonly TypedNode[];
}

export function seeded(
  forward: readonly TypedNode[],
  roundsStochastically: boolean,
  isReplicated: boolean,
  analysis: Analysis,
  variables: VariableList,
): Seeded {
  const inner = allTypedNodes(forward.flatMap(({ bodies }) => bodies.flatMap(({ nodes }) => nodes)));
  const usesGenerators =
    roundsStochastically ||
    inner.some(isRandom) ||
    allTypedNodes(forward).some(({ op }) => findDefinition(op)?.custom);
  if (!usesGenerators && !forward.some(isRandom)) return { forward, beforeUpdate: [] };
  const seed = variables.declare({
    name: SEED_NAME,
    type: "uint32",
    dims: [2],
    role: "state",
    start: (origins) => seedLiteral(origins.seed),
  });
  const first: TypedNode[] = [];
  const key = analysis.write(stepNode(SEED_NAME, undefined), [], first, (nodes) => {
    const next = assign(nodes, seed, nodes.add("Add", [seed, nodes.constant(seedLiteral(STRIDE))]));
    const own = isReplicated ? nodes.add(emuOperator("ReplicaSeed"), [next]) : next;
    if (usesGenerators) nodes.add(emuOperator("SetSeed"), [own]);
    return own as TypedTensor;
  });
  const beforeUpdate: TypedNode[] = [];
  // This reads the variable, since a pipeline keeps no tensor of a micro-batch for the update.
  if (isReplicated && roundsStochastically)
    analysis.write(stepNode(SEED_NAME, "update"), [], beforeUpdate, (nodes) =>
      nodes.add(emuOperator("SetSeed"), [seed], { modifier: UPDATE_MODIFIER }),
    );
  let streams = 0;
  const keyed = (node: TypedNode): TypedNode => {
    const attributes = new Map(node.op.attributes).set(STREAM, { kind: "int", value: BigInt(++streams) });
    return {
      ...node,
      op: { ...node.op, attributes },
      inputs: [node.inputs[0], { tensor: key, read: "tensor" }],
    };
  };
  const rest = forward.map((node) =>
    isRandom(node) ? keyed(node) : allTypedNodes([node]).some(isRandom) ? withoutOwnSeeds(node) : node,
  );
  return { forward: [...first, ...rest], beforeUpdate };
}
