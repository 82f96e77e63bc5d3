/** Reverse-mode differentiation of typed nodes. The result is ordinary nodes, which the other transforms then improve. */

import { product } from "@emu/poplar/internal";
import type { Analysis } from "../../analyse/analysis.js";
import type { Node } from "../../ir/model.js";
import {
  constantTensor,
  inputsOf,
  outputsOf,
  type TypedGraph,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../../ir/typed.js";
import { emuOperator } from "../../ops/emu-operator.js";
import { DETACHED } from "../../opx/gradient.js";
import { findGradient } from "../../registry.js";
import { isFloat } from "../../tensors/data-type.js";
import { uniformLiteral } from "../../tensors/literal.js";
import { isOnnx } from "../match.js";
import { applyRule, backwardOf } from "./backward.js";
import { backwardIf } from "./branches.js";

/** A map keeps all its terms alive at once, and each slice of a tensor gives a term of the whole tensor's size. */
const MAX_FUSED_TERMS = 4;
const ACCUMULATE = emuOperator("Accumulate");

export function zerosLike({ name, type, dims }: TypedTensor): TypedTensor {
  return constantTensor(name, uniformLiteral(type, dims, 0));
}

/** `sources`, and the tensors that change smoothly with any of them. */
function varyingWith(nodes: readonly TypedNode[], sources: Iterable<TypedTensor>): Set<TypedTensor> {
  const varying = new Set(sources);
  for (const node of nodes)
    if (findGradient(node.op) !== DETACHED && tensorsReadBy(node).some((tensor) => varying.has(tensor)))
      for (const output of outputsOf(node))
        if (isFloat(output.type) && product(output.dims) > 0) varying.add(output);
  return varying;
}

/** The backward pass of one list of nodes. */
export class Differentiation {
  readonly nodes: TypedNode[] = [];
  /** A tensor that no gradient reaches has no entry. */
  readonly gradients = new Map<TypedTensor, TypedTensor>();
  readonly #varying: Set<TypedTensor>;
  readonly #terms = new Map<TypedTensor, number>();

  /** Finds the gradients of `sources`. `lacking` gets the nodes on the way that have no rule. */
  constructor(
    private readonly analysis: Analysis,
    private readonly forward: readonly TypedNode[],
    sources: Iterable<TypedTensor>,
    readonly lacking: Node[] = [],
  ) {
    this.#varying = varyingWith(forward, sources);
  }

  /** Adds `gradient` to that of `tensor`, in the name of `op`. */
  contribute(tensor: TypedTensor, gradient: TypedTensor, op: Node): void {
    if (!this.#varying.has(tensor)) return;
    const earlier = this.gradients.get(tensor);
    const terms = (this.#terms.get(tensor) ?? 0) + 1;
    this.#terms.set(tensor, terms);
    const add = terms > MAX_FUSED_TERMS ? ACCUMULATE : "Add";
    const sum =
      earlier && this.analysis.write(op, [], this.nodes, (nodes) => nodes.add(add, [earlier, gradient]));
    this.gradients.set(tensor, (sum as TypedTensor | undefined) ?? gradient);
  }

  /** Takes what has been contributed back through the nodes. */
  run(): void {
    for (const node of this.forward.toReversed()) {
      const gradients = node.outputs.map((output) => output && this.gradients.get(output));
      if (!gradients.some(Boolean) || !tensorsReadBy(node).some((tensor) => this.#varying.has(tensor)))
        continue;
      const op: Node = { ...node.op, pass: "backward" };
      for (const [tensor, gradient] of this.#through(node, op, gradients))
        this.contribute(tensor, gradient, op);
    }
  }

  #through(
    node: TypedNode,
    op: Node,
    gradients: readonly (TypedTensor | undefined)[],
  ): Iterable<readonly [TypedTensor, TypedTensor]> {
    const needs = (tensor: TypedTensor): boolean => this.#varying.has(tensor);
    const sources = [...new Set(tensorsReadBy(node).filter(needs))];
    if (isOnnx(node, "If")) return this.#throughIf(node, op, gradients, sources);
    const rule = findGradient(node.op);
    if (rule === DETACHED) return [];
    if (!rule) {
      this.lacking.push(node.op);
      // Going on finds the other nodes that have no rule.
      return sources.map((source) => [source, zerosLike(source)]);
    }
    return this.analysis.write(op, inputsOf(node), this.nodes, (nodes, opx) =>
      applyRule(rule, backwardOf(node, opx(), nodes, { gradients, needs })),
    );
  }

  #throughIf(
    node: TypedNode,
    op: Node,
    gradients: readonly (TypedTensor | undefined)[],
    sources: readonly TypedTensor[],
  ): [TypedTensor, TypedTensor][] {
    const passes = node.bodies.map((body: TypedGraph) => {
      const pass = new Differentiation(this.analysis, body.nodes, sources, this.lacking);
      for (const [i, gradient] of gradients.entries())
        if (gradient) pass.contribute(body.outputs[i], gradient, op);
      pass.run();
      return pass;
    });
    const reached = sources.filter((source) => passes.some((pass) => pass.gradients.has(source)));
    if (reached.length === 0) return [];
    const branches = passes.map(({ nodes, gradients: found }) => ({
      nodes,
      outputs: reached.map((source) => found.get(source) ?? zerosLike(source)),
    }));
    const backward = backwardIf(node, op, branches);
    this.nodes.push(backward);
    return reached.map((source, i) => [source, backward.outputs[i] as TypedTensor]);
  }
}
