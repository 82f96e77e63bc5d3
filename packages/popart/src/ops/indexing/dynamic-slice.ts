import { type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { createSliceableTensor, dynamicSlice, dynamicUpdate } from "@emu/popops";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { InputCreator } from "../../opx/devicex.js";
import { normalizeAxes, type Opx } from "../../opx/opx.js";
import { deviceType } from "../../tensors/data-type.js";
import { compute, getIndices, narrowed } from "./rows.js";

/** `noOverlap` is a promise that only training uses. */
const attributes = { axes: attr.ints().required(), sizes: attr.ints().required(), noOverlap: attr.int(0) };

function slicingOf(opx: Opx<AttributesOf<typeof attributes>>, prog: Sequence) {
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

export const dynamicSliceOps = {
  DynamicSlice: defineOp({
    inputs: 2,
    attributes,
    grow(opx, prog) {
      const { dims, sizes, offset, create } = slicingOf(opx, prog);
      return dynamicSlice(
        opx.graph(),
        opx.getInTensor(0, create),
        offset,
        dims,
        sizes,
        prog,
        opx.debugContext(),
      );
    },
  }),

  DynamicUpdate: defineOp({
    inputs: 3,
    attributes,
    grow(opx, prog) {
      const { dims, sizes, offset, create } = slicingOf(opx, prog);
      const t = opx.getWritableInTensor(0, prog, create);
      const given = opx.getInTensor(2);
      // PopART lets the slice leave out its sliced dimensions, where they are 1.
      const slice =
        given.rank() < t.rank()
          ? given.reshape(t.shape().map((size, dim) => sizes[dims.indexOf(dim)] ?? size))
          : given;
      dynamicUpdate(opx.graph(), t, slice, offset, dims, sizes, prog, opx.debugContext());
      return t;
    },
  }),
};
