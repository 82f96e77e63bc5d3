/** How the normalizations read their inputs and set their outputs. */

import { FLOAT, HALF, type Sequence, type Tensor } from "@emu/poplar";
import { product, showShape } from "@emu/poplar/internal";
import { keepDims } from "@emu/popnn/internal";
import { expr, map, Operation, reduce } from "@emu/popops";
import { checkElementType } from "@emu/poputil/internal";
import { attr } from "../../opx/attributes.js";
import type { Opx } from "../../opx/opx.js";
import { mismatch } from "../inputs.js";

const { _1, Add, Cast, Const, Divide, Rsqrt } = expr;

export const EPSILON = { epsilon: attr.float(1e-5) };

export function floating(x: Tensor): Tensor {
  checkElementType("A normalization", "the input", x, [FLOAT, HALF]);
  return x;
}

/** `shape` with every other axis of size 1. */
export function onlyAlong(shape: readonly number[], axes: readonly number[]): number[] {
  return shape.map((size, axis) => (axes.includes(axis) ? size : 1));
}

/** An input with one element for each entry of the `axes` of `x`, shaped so as to broadcast against it. */
export function parameter(opx: Opx<unknown>, index: number, x: Tensor, axes: readonly number[]): Tensor {
  const shape = onlyAlong(x.shape(), axes);
  if (product(opx.inShape(index)) === product(shape)) return opx.getInTensor(index).reshape(shape);
  const message = `Input ${index} must have ${product(shape)} elements, but is ${showShape(opx.inShape(index))}.`;
  throw mismatch(message);
}

/** Sets an output to `build` of its operands as floats, in the type of input `like`. */
export function setFromFloats(
  opx: Opx<unknown>,
  index: number,
  build: (operands: expr.Expr[]) => expr.Expr,
  operands: readonly Tensor[],
  like = 0,
): void {
  const type = opx.inType(like);
  const inFloat = (inputs: expr.Expr[]): expr.Expr => build(inputs.map((input) => Cast(input, FLOAT)));
  opx.setOutExpr(index, (inputs) => Cast(inFloat(inputs), type === "float16" ? HALF : FLOAT), operands, type);
}

/** One over the root of the mean square of `x` along `dims`, as floats that broadcast against `x`. */
export function inverseRms(
  opx: Opx<{ epsilon: number }>,
  x: Tensor,
  dims: readonly number[],
  prog: Sequence,
): Tensor {
  const squares = reduce(opx.graph(), x, FLOAT, dims, Operation.SQUARE_ADD, prog, opx.debugContext());
  const mean = Divide(_1, Const(product(dims.map((dim) => x.dim(dim))), FLOAT));
  return map(
    opx.graph(),
    Rsqrt(Add(mean, Const(opx.attrs.epsilon, FLOAT))),
    [keepDims(squares, x, dims)],
    prog,
    opx.debugContext(),
  );
}
