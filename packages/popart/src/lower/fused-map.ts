/** Stores an expression, with the fused expressions that it reads, by one `map`. */
import { PoplarError, type Tensor } from "@emu/poplar";
import { getOrCreate, sameShape } from "@emu/poplar/internal";
import { wholeVariablesOf } from "@emu/poplar/internal/layout";
import { expr, map, mapInPlace, mapWithOutput } from "@emu/popops";
import { isShredded } from "@emu/popops/internal";
import { broadcastToMatch } from "@emu/poputil";
import { blame } from "../ir/blame.js";
import { deviceType } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import type { Expression, Maker, Value } from "./value.js";

/** The expressions that `root`'s map computes, and how often they name each stored value. */
function partsOf(root: Value): { computed: Set<Value>; leaves: Map<Value, number> } {
  const computed = new Set<Value>();
  const leaves = new Map<Value, number>();
  const visit = (value: Value): void => {
    if (!value.expression) leaves.set(value, (leaves.get(value) ?? 0) + 1);
    else if (!computed.has(value)) {
      computed.add(value);
      value.expression.operands.forEach(visit);
    }
  };
  visit(root);
  return { computed, leaves };
}

/** A constant of one value needs no memory. A NaN stays a tensor, since a number would lose the NaN's bits. */
function isInlined({ source: { literal } }: Value): boolean {
  return literal?.isUniform === true && !Number.isNaN(literal.first());
}

function constantOf(literal: Literal): expr.Expr {
  const value = literal.first();
  return expr.Const(literal.type === "bool" ? value !== 0 : value, deviceType(literal.type));
}

/** Places the operands. Weights and feeds of the result's shape take the layout of `into`, or of the first that has one. */
function readOperands(
  maker: Maker,
  root: Value,
  operands: readonly Value[],
  into: Tensor | undefined,
): Tensor[] {
  const isFull = (value: Value): boolean => sameShape(value.dims, root.dims);
  const full = operands.filter(isFull);
  const leader = full.find((value) => value.tensor) ?? full[0];
  const layout = into ?? (leader && maker.use(leader));
  const canFollow = full.some((value) => !value.tensor) && wholeVariablesOf(layout) !== undefined;
  return operands.map((value) =>
    maker.use(
      value,
      canFollow && isFull(value)
        ? (debug) => maker.graph.clone(deviceType(value.type), layout, debug)
        : undefined,
    ),
  );
}

/** `mayOverwrite` is false where the node still needs its operands, as for another output. The result goes `into` a tensor, or into a new one. */
export function storeExpression(root: Value, maker: Maker, mayOverwrite: boolean, into?: Tensor): Tensor {
  const { computed, leaves } = partsOf(root);
  const varying = [...leaves.keys()].filter((leaf) => !isInlined(leaf));
  const operands = varying.length > 0 ? varying : [...leaves.keys()].slice(0, 1);
  const tensors = readOperands(maker, root, operands, into);
  const type = deviceType(root.type);

  const overwritten = operands.findIndex((operand, i) =>
    into
      ? tensors[i] === into
      : mayOverwrite &&
        leaves.get(operand) === 1 &&
        tensors[i].elementType() === type &&
        sameShape(operand.dims, root.dims) &&
        operand.isExclusive() &&
        wholeVariablesOf(tensors[i]) !== undefined &&
        !isShredded(maker.graph, tensors[i], tensors),
  );
  if (overwritten > 0)
    for (const list of [operands, tensors] as unknown[][]) list.unshift(...list.splice(overwritten, 1));

  // A variable and what was assigned to it are two values in one tensor.
  const distinct = [...new Set(tensors)];
  const exprs = new Map<Value, expr.Expr>(
    operands.map((operand, i) => [operand, expr.PlaceHolder(distinct.indexOf(tensors[i]) + 1)]),
  );
  const exprOf = (value: Value): expr.Expr =>
    getOrCreate(exprs, value, () => {
      if (!computed.has(value)) return constantOf(value.source.literal as Literal);
      const { build, operands: own } = value.expression as Expression;
      const { node, debug } = value.source.maker as Maker;
      const args = own.map(exprOf);
      return blame(
        node,
        () => debug.location,
        () => build(args),
      );
    });
  const expression = exprOf(root);

  if (overwritten >= 0) {
    mapInPlace(maker.graph, expression, distinct, maker.prog, maker.debug.child());
    return distinct[0];
  }
  if (into) {
    mapWithOutput(maker.graph, expression, distinct, into, maker.prog, maker.debug.child());
    return into;
  }
  const result = map(maker.graph, expression, distinct, maker.prog, maker.debug.child());
  if (result.elementType() === type) return broadcastToMatch(result, root.dims);
  throw new PoplarError(
    "type-mismatch",
    `Its expression gives ${result.elementType()}, but its output is ${root.type}.`,
  );
}
