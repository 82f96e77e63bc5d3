/** MatMul and Gemm, and the broadcasting that the quantised products share with them. */

import { FLOAT, type Tensor, type Type } from "@emu/poplar";
import { product, range, sameShape, showShape } from "@emu/poplar/internal";
import { createMatMulGroupedInputLHS, createMatMulGroupedInputRHS } from "@emu/poplin";
import { matMulGroupedWithBias } from "@emu/poplin/internal";
import { expr } from "@emu/popops";
import { broadcastShapes, unshuffle } from "@emu/poputil/internal";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { Opx } from "../../opx/opx.js";
import { planOptionsOf } from "../../opx/plan-options.js";
import { reshaped, transposed } from "../../opx/shorthands.js";
import { deviceType } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { commonType, mismatch } from "../inputs.js";
import type { Product } from "./product.js";

/** A tensor of `shape` seen as a group of matrices, by merging three lists of its axes. */
class Folding {
  readonly folded: number[];
  readonly #order: number[];

  constructor(
    private readonly shape: readonly number[],
    parts: readonly (readonly number[])[],
  ) {
    this.folded = parts.map((axes) => product(axes.map((axis) => shape[axis])));
    this.#order = parts.flat();
  }

  fold(tensor: Tensor): Tensor {
    return tensor.reshape(this.shape).dimShuffle(this.#order).reshape(this.folded);
  }

  unfold(tensor: Tensor): Tensor {
    return unshuffle(tensor.reshape(this.#order.map((axis) => this.shape[axis])), this.#order);
  }
}

/**
 * NumPy's `matmul`, with nothing copied to broadcast: a batch axis that only the first operand has gives more rows,
 * and one that only the second has gives more columns.
 */
export function matMulProduct(
  opx: Opx<unknown>,
  aGiven: readonly number[],
  bGiven: readonly number[],
  input: Type,
  output: Type,
): Product {
  if (aGiven.length === 0 || bGiven.length === 0 || aGiven.at(-1) !== (bGiven.at(-2) ?? bGiven[0])) {
    throw mismatch(
      `Cannot multiply ${showShape(aGiven)} by ${showShape(bGiven)}: the first must have as many columns as the second has rows.`,
    );
  }
  const batch = broadcastShapes("Its inputs' batches", [aGiven.slice(0, -2), bGiven.slice(0, -2)]);
  const [row, column] = [batch.length, batch.length + 1];
  const [a, b] = [aGiven, bGiven.length === 1 ? [...bGiven, 1] : bGiven].map((shape) => [
    ...new Array<number>(column + 1 - shape.length).fill(1),
    ...shape,
  ]);
  const groups = range(row).filter((axis) => a[axis] === b[axis]);
  const [rows, columns] = [a, b].map((shape) =>
    range(row).filter((axis) => shape[axis] !== 1 && !groups.includes(axis)),
  );
  const [left, right, result] = [a, b, [...batch, a[row], b[column]]].map(
    (shape) => new Folding(shape, [groups, [...rows, row], [...columns, column]]),
  );
  const shape = [...batch, ...aGiven.slice(-2, -1), ...(bGiven.length > 1 ? [b[column]] : [])];
  const graph = opx.graph();
  const options = planOptionsOf(opx, "matmul");
  const planned = [graph, input, output, left.folded, right.folded] as const;
  return {
    createFirst: (debug) => left.unfold(createMatMulGroupedInputLHS(...planned, debug, options)),
    createSecond: (debug) => right.unfold(createMatMulGroupedInputRHS(...planned, debug, options)),
    apply(first, second, { bias }, prog) {
      const out = matMulGroupedWithBias(
        graph,
        left.fold(first),
        right.fold(second),
        bias,
        prog,
        opx.debugContext(),
        options,
      );
      return result.unfold(out).reshape(shape);
    },
  };
}

/** The gradients of a product of batches of matrices. Batch axes that an operand lacks are summed within its product. */
function productGradients({ nodes, input, dy, needs }: Backward<unknown>): Gradients {
  const given = [input(0).dims, input(1).dims];
  const shapes = [given[0], given[1].length === 1 ? [...given[1], 1] : given[1]];
  const batch = broadcastShapes(
    "Its inputs' batches",
    shapes.map((shape) => shape.slice(0, -2)),
  );
  const [row, column] = [batch.length, batch.length + 1];
  const [a, b] = shapes.map((shape) => [...new Array<number>(column + 1 - shape.length).fill(1), ...shape]);
  const result = [...batch, a[row], b[column]];
  /** Multiplies two tensors, each with the axis that it keeps, and sums the other and the batch axes that `target` lacks. */
  const contract = (
    target: readonly number[],
    ...operands: [ModelTensor, readonly number[], number][]
  ): ModelTensor => {
    const [summed, kept] = [true, false].map((lacks) =>
      range(row).filter((axis) => (target[axis] === 1) === lacks),
    );
    const [left, right] = operands.map(([tensor, shape, own], side) => {
      const inner = [...summed, row + column - own];
      const parts = [...kept.map((axis) => [axis]), ...(side === 0 ? [[own], inner] : [inner, [own]])];
      const sizes = parts.map((axes) => product(axes.map((axis) => shape[axis])));
      return reshaped(nodes, transposed(nodes, reshaped(nodes, tensor, shape), parts.flat()), sizes);
    });
    return nodes.add("MatMul", [left, right]);
  };
  return [
    needs(0) && reshaped(nodes, contract(a, [dy, result, row], [input(1), b, row]), given[0]),
    needs(1) && reshaped(nodes, contract(b, [input(0), a, column], [dy, result, column]), given[1]),
  ];
}

export const MatMul = defineOp({
  inputs: 2,
  gradient: productGradients,
  grow(opx, prog) {
    const type = deviceType(commonType(opx, "numbers"));
    const { createFirst, createSecond, apply } = matMulProduct(
      opx,
      opx.inShape(0),
      opx.inShape(1),
      type,
      type,
    );
    return apply(opx.getInTensor(0, createFirst), opx.getInTensor(1, createSecond), {}, prog);
  },
});

export const Gemm = defineOp({
  inputs: [2, 3],
  attributes: {
    alpha: attr.float(1),
    beta: attr.float(1),
    transA: attr.int(0),
    transB: attr.int(0),
    broadcast: attr.int(),
  },
  gradient({ attrs: { alpha, beta, transA, transB }, x: a, input, dy, add, times, needs }) {
    const b = input(1);
    const gemm = (left: ModelTensor, right: ModelTensor, transA: unknown, transB: unknown): ModelTensor =>
      add("Gemm", [left, right], { alpha, transA: Boolean(transA), transB: Boolean(transB) });
    return [
      needs(0) && (transA ? gemm(b, dy, transB, true) : gemm(dy, b, false, !transB)),
      needs(1) && (transB ? gemm(dy, a, true, transA) : gemm(a, dy, !transA, false)),
      times(dy, beta),
    ];
  },
  grow(opx, prog) {
    const { alpha, beta, transA, transB } = opx.attrs;
    const [a, b] = [transA, transB].map((transposes, index) => {
      const shape = opx.inShape(index);
      if (shape.length === 2) return transposes ? shape.toReversed() : shape;
      throw mismatch(`Input ${index} is ${showShape(shape)}, but must be a matrix. Flatten it first.`);
    });
    const type = deviceType(commonType(opx, "numbers"));
    const { createFirst, createSecond, apply } = matMulProduct(opx, a, b, type, type);
    const shape = [a[0], b[1]];
    const c = opx.hasInput(2) && beta !== 0 ? opx.inShape(2) : undefined;
    if (c && !sameShape(broadcastShapes("C and the product", [c, shape]), shape))
      throw mismatch(`C is ${showShape(c)}, which does not broadcast to the product's ${showShape(shape)}.`);

    const [first, second] = [createFirst, createSecond].map((create, index) => {
      const turned = (matrix: Tensor): Tensor => ([transA, transB][index] ? matrix.transpose() : matrix);
      return turned(opx.getInTensor(index, (debug) => turned(create(debug))));
    });
    const isBias = c?.at(-1) === shape[1] && product(c) === shape[1];
    if (alpha === 1 && (!c || (beta === 1 && isBias)))
      return apply(first, second, { bias: c && opx.getInTensor(2) }, prog);

    // Halves and fractions of integers are scaled in float, and rounded or truncated once.
    const isExact =
      !type.isFloatingPoint() &&
      [alpha, beta].every((factor) => Number.isInteger(factor) && (factor >= 0 || type.kind === "signed"));
    const scaled = (term: expr.Expr, factor: number): expr.Expr =>
      expr.Mul(isExact ? term : expr.Cast(term, FLOAT), factor);
    const combine = ([ab, term]: expr.Expr[]): expr.Expr =>
      expr.Cast(c ? expr.Add(scaled(ab, alpha), scaled(term, beta)) : scaled(ab, alpha), type);
    return opx.setOutExpr(0, combine, [apply(first, second, {}, prog), ...(c ? [2] : [])]);
  },
});
