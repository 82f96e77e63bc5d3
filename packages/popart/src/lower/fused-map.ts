/** Stores a pending expression, with those that it absorbs, by one `map`. */
import { PoplarError, type Tensor } from "@emu/poplar";
import { getOrCreate, product, sameShape } from "@emu/poplar/internal";
import { wholeVariablesOf } from "@emu/poplar/internal/layout";
import { expr, map, mapInPlace } from "@emu/popops";
import { broadcastToMatch } from "@emu/poputil";
import { describeNode } from "../ir/model.js";
import { deviceType } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import type { Step } from "./step.js";
import type { PendingMap, Value } from "./value.js";

/** The operands that `root`'s map reads, as opposed to those that it absorbs. */
class Fusion {
  readonly absorbed = new Map<Value, PendingMap>();
  /** Each with whether this map is the last to need it. */
  readonly leaves = new Map<Value, boolean>();

  constructor(private readonly root: Value) {
    this.#visit(root, !root.pending?.isAbsorbed);
  }

  #visit(value: Value, computedOnce: boolean): void {
    const { step } = value.source;
    const last = computedOnce && step?.wanted.length === 1;
    const pending = value.pending as PendingMap;
    pending.isAbsorbed = true;
    this.absorbed.set(value, pending);
    for (const operand of pending.operands) {
      // A broadcast operand is stored: absorbing it would compute each element many times.
      const absorbs =
        operand.pending &&
        operand.fusable &&
        product(operand.dims) === product(this.root.dims) &&
        operand.source.step?.ipu === step?.ipu;
      if (!absorbs) this.leaves.set(operand, last && !this.leaves.has(operand));
      else if (!this.absorbed.has(operand)) this.#visit(operand, last && operand.soleRead);
    }
  }
}

function constantOf(literal: Literal): expr.Expr {
  const value = literal.first();
  return expr.Const(literal.type === "bool" ? value !== 0 : value, deviceType(literal.type));
}

/** Places the operands. Weights and feeds of the result's shape take the layout of the first that has one. */
function readOperands(step: Step, root: Value, operands: readonly Value[]): Tensor[] {
  const isFull = (value: Value): boolean => sameShape(value.dims, root.dims);
  const isComputed = (value: Value): boolean => value.tensor !== undefined || value.pending !== undefined;
  const full = operands.filter(isFull);
  const leader = full.find(isComputed) ?? full[0];
  const layout = leader && step.use(leader);
  const canFollow = full.some((value) => !isComputed(value)) && wholeVariablesOf(layout) !== undefined;
  return operands.map((value) =>
    step.use(
      value,
      canFollow && isFull(value)
        ? (debug) => step.graph.clone(deviceType(value.type), layout, debug)
        : undefined,
    ),
  );
}

export function storePending(root: Value, step: Step): Tensor {
  const { absorbed, leaves } = new Fusion(root);
  const varying = [...leaves.keys()].filter((leaf) => !leaf.source.literal?.isUniform);
  const operands = varying.length > 0 ? varying : [...leaves.keys()].slice(0, 1);
  const tensors = readOperands(step, root, operands);
  const type = deviceType(root.type);

  const overwritten = operands.findIndex(
    (operand, i) =>
      leaves.get(operand) &&
      tensors[i].elementType() === type &&
      sameShape(operand.dims, root.dims) &&
      operand.isExclusive() &&
      wholeVariablesOf(tensors[i]) !== undefined,
  );
  if (overwritten > 0)
    for (const list of [operands, tensors] as unknown[][]) list.unshift(...list.splice(overwritten, 1));

  const exprs = new Map<Value, expr.Expr>(operands.map((operand, i) => [operand, expr.PlaceHolder(i + 1)]));
  const exprOf = (value: Value): expr.Expr =>
    getOrCreate(exprs, value, () => {
      const pending = absorbed.get(value);
      if (!pending) return constantOf(value.source.literal as Literal);
      const args = pending.operands.map(exprOf);
      return (value.source.step as Step).attribute(() => pending.build(args));
    });
  const expression = exprOf(root);
  const fused = new Set([...absorbed.keys()].map((value) => describeNode((value.source.step as Step).node)));
  if (fused.size > 1) step.debug.setValue("fused", [...fused].reverse());

  if (overwritten >= 0) {
    mapInPlace(step.graph, expression, tensors, step.prog, step.debug.child());
    return tensors[0];
  }
  const result = map(step.graph, expression, tensors, step.prog, step.debug.child());
  if (result.elementType() === type) return broadcastToMatch(result, root.dims);
  throw new PoplarError(
    "type-mismatch",
    `Its expression gives ${result.elementType()}, but its output is ${root.type}.`,
  );
}
