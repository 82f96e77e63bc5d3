import { type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { product, sameShape, showShape } from "@emu/poplar/internal";
import { createSliceableTensor, dynamicSlice, dynamicUpdate, expr } from "@emu/popops";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp, type OpDefinition } from "../../opx/definition.js";
import type { InputCreator } from "../../opx/devicex.js";
import { normalizeAxes, type Opx } from "../../opx/opx.js";
import { deviceType } from "../../tensors/data-type.js";
import { compute } from "../compute.js";
import { commonType } from "../elementwise/declare.js";
import { getIndices, mismatch, narrowed } from "./rows.js";

/** `noOverlap` is a promise that only training uses. */
const attributes = { axes: attr.ints().required(), sizes: attr.ints().required(), noOverlap: attr.int(0) };

interface Slicing {
  readonly dims: readonly number[];
  readonly sizes: readonly number[];
  readonly offset: Tensor;
  readonly create: InputCreator;
}

function slicingOf(opx: Opx<AttributesOf<typeof attributes>>, prog: Sequence): Slicing {
  const shape = opx.inShape(0);
  const { sizes } = opx.attrs;
  const dims = normalizeAxes(opx.attrs.axes, shape.length);
  const index = getIndices(opx, 1);
  const offset: Tensor =
    index.elementType().size === UNSIGNED_INT.size
      ? index
      : compute(opx, prog, [index], ([value]) => narrowed(value, index));
  const create: InputCreator = (debug) =>
    createSliceableTensor(opx.graph(), deviceType(opx.inType(0)), shape, dims, sizes, debug);
  return { dims, sizes, offset, create };
}

/** The shape of a slice of input 0. */
function sliceShape(opx: Opx<unknown>, { dims, sizes }: Slicing): number[] {
  return opx.inShape(0).map((size, dim) => sizes[dims.indexOf(dim)] ?? size);
}

/** Input 2, a slice. PopART lets it leave out its sliced dimensions, where they are 1. */
function givenSlice(opx: Opx<unknown>, slicing: Slicing): Tensor {
  const given = opx.getInTensor(2);
  return given.rank() < opx.inShape(0).length ? given.reshape(sliceShape(opx, slicing)) : given;
}

function sliceOf(opx: Opx<unknown>, t: Tensor, { offset, dims, sizes }: Slicing, prog: Sequence): Tensor {
  return dynamicSlice(opx.graph(), t, offset, dims, sizes, prog, opx.debugContext());
}

/** An operator that gives its first input with one slice replaced. */
function updating(
  inputs: number,
  replacement: (opx: Opx<unknown>, slicing: Slicing, t: Tensor, prog: Sequence) => Tensor,
): OpDefinition<typeof attributes, 1> {
  return defineOp({
    inputs,
    attributes,
    grow(opx, prog) {
      const slicing = slicingOf(opx, prog);
      const { dims, sizes, offset, create } = slicing;
      const t = opx.getWritableInTensor(0, prog, create);
      const slice = replacement(opx, slicing, t, prog);
      dynamicUpdate(opx.graph(), t, slice, offset, dims, sizes, prog, opx.debugContext());
      return t;
    },
  });
}

export const dynamicSliceOps = {
  DynamicSlice: defineOp({
    inputs: [2, 3],
    attributes,
    grow(opx, prog) {
      const slicing = slicingOf(opx, prog);
      const slice = sliceOf(opx, opx.getInTensor(0, slicing.create), slicing, prog);
      if (!opx.hasInput(2)) return slice;
      // A third input gives the result its shape, and nothing else.
      commonType(opx, "any type", [0, 2]);
      if (product(opx.inShape(2)) === slice.numElements()) return slice.reshape(opx.inShape(2));
      throw mismatch(
        `Its third input is ${showShape(opx.inShape(2))}, but the slice is ${showShape(slice.shape())}.`,
      );
    },
  }),

  DynamicUpdate: updating(3, givenSlice),

  DynamicZero: updating(2, (opx, slicing) => opx.getConst(opx.inType(0), sliceShape(opx, slicing), 0)),

  DynamicAdd: updating(3, (opx, slicing, t, prog) => {
    commonType(opx, "numbers", [0, 2]);
    const operands = [sliceOf(opx, t, slicing, prog), givenSlice(opx, slicing)];
    if (sameShape(operands[0].shape(), operands[1].shape()))
      return compute(opx, prog, operands, ([a, b]) => expr.Add(a, b));
    throw mismatch(`It adds ${showShape(opx.inShape(2))} to a slice of ${showShape(operands[0].shape())}.`);
  }),
};
