/** Finds the elements of a tensor that decides a shape. */
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import type { Node } from "../ir/model.js";
import { foldNode } from "../passes/fold-constants.js";
import { Literal } from "../tensors/literal.js";
import type { Step } from "./step.js";
import { Dependence, type Value } from "./value.js";

/** Computes a node from constants, through its opx. */
export type NodeRunner = (node: Node, constants: ReadonlyMap<string, Literal>) => (Literal | undefined)[];

function known(value: Value): Literal | undefined {
  return value.source.literal ?? value.evaluated ?? value.source.feed?.elements();
}

function evaluateStep(step: Step, run: NodeRunner): void {
  const constants = new Map<string, Literal>();
  // An input whose elements the operator never asked for can hold anything.
  for (const [name, value] of step.reads)
    constants.set(
      name,
      step.used.has(value)
        ? (known(value) as Literal)
        : Literal.of(value.type, value.dims, value.dims.includes(0) ? [] : [0]),
    );
  const { node } = step;
  const results =
    foldNode(
      node,
      node.inputs.map((name) => constants.get(name)),
    ) ?? run(node, constants);
  for (const [i, output] of step.outputs.entries()) if (output) output.evaluated = results[i];
}

export function evaluate(value: Value, run: NodeRunner): Literal {
  if (value.dependence === Dependence.data && !value.source.feed) {
    throw new PoplarError(
      "data-dependent-shape",
      `A shape depends on the data in ${show(value.name ?? "a loop")}, but an IPU program has fixed shapes. Make it a constant, or an input of the model.`,
    );
  }
  // A stack of its own: a chain of nodes can be longer than the call stack.
  const waiting = [value];
  while (waiting.length > 0) {
    const next = waiting[waiting.length - 1];
    if (known(next)) {
      waiting.pop();
      continue;
    }
    const step = next.source.step as Step;
    const missing = [...step.reads.values()].filter((input) => step.used.has(input) && !known(input));
    if (missing.length > 0) waiting.push(...missing);
    else evaluateStep(step, run);
  }
  return known(value) as Literal;
}
