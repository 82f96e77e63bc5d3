/** The gradient of an If is another If. Each of its branches computes the forward branch again, and then goes back. */
import { type Attribute, type Node, undeclared } from "../../ir/model.js";
import { hasEffect } from "../../ir/prune.js";
import { Dependence, type TypedGraph, type TypedNode, tensorsReadBy } from "../../ir/typed.js";
import { isRandomOp } from "../../registry.js";
import { isOnnx } from "../match.js";

/** `nodes`, with the random numbers of each If's branches drawn before the If: so both passes see the same. */
export function withDrawsOutsideBranches(nodes: readonly TypedNode[], ipu?: number): TypedNode[] {
  const isDraw = (node: TypedNode): boolean => isRandomOp(node.op) && tensorsReadBy(node).length === 0;
  return nodes.flatMap((node) => {
    if (!isOnnx(node, "If")) return [node];
    const home = ipu ?? node.op.ipu;
    const inner = node.bodies.map((body) => withDrawsOutsideBranches(body.nodes, home));
    const draws = inner.flat().filter(isDraw);
    if (draws.length === 0) return [node];
    const bodies = node.bodies.map((body, i) => ({
      ...body,
      nodes: inner[i].filter((each) => !isDraw(each)),
    }));
    return [...draws.map((draw) => ({ ...draw, op: { ...draw.op, ipu: home } })), { ...node, bodies }];
  });
}

/** Forward nodes as the backward pass repeats them: without changing a variable, or printing, a second time. */
function repeated(nodes: readonly TypedNode[]): TypedNode[] {
  return nodes
    .filter(({ op }) => !hasEffect(op))
    .map((node) => ({
      ...node,
      op: { ...node.op, pass: "backward", isRecomputed: true },
      bodies: node.bodies.map((body) => ({ ...body, nodes: repeated(body.nodes) })),
    }));
}

/** An If on the condition of `forward`, whose outputs are those of the backward `branches`. */
export function backwardIf(
  forward: TypedNode,
  op: Node,
  branches: readonly Omit<TypedGraph, "inputs">[],
): TypedNode {
  const outputs = branches[0].outputs.map(({ name, type, dims }) => ({
    name,
    type,
    dims,
    dependence: Dependence.data,
  }));
  const names = outputs.map(({ name }) => name);
  // The lowering grows the typed bodies, so the attributes need only say how many outputs there are.
  const branch: Attribute = {
    kind: "graph",
    value: {
      name: "gradient",
      inputs: [],
      outputs: names.map(undeclared),
      initializers: new Map(),
      nodes: [],
    },
  };
  const attributes = new Map(op.attributes).set("then_branch", branch).set("else_branch", branch);
  const bodies = branches.map(({ nodes, outputs }, i) => ({
    inputs: [],
    outputs,
    nodes: [...repeated(forward.bodies[i].nodes), ...nodes],
  }));
  return { ...forward, op: { ...op, attributes, outputs: names }, outputs, bodies };
}
