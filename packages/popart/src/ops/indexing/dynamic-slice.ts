import { type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { product, sameShape, showShape } from "@emu/poplar/internal";
import { createSliceableTensor, dynamicSlice, dynamicUpdate, expr } from "@emu/popops";
import { GRAPHCORE_DOMAIN } from "../../ir/model.js";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp, type OpDefinition, type StatedSignature } from "../../opx/definition.js";
import type { InputCreator } from "../../opx/devicex.js";
import type { Backward, OwnGradientRule } from "../../opx/gradient.js";
import { normalizeAxes, type Opx } from "../../opx/opx.js";
import { reshaped, zeros } from "../../opx/shorthands.js";
import { deviceType } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { compute } from "../compute.js";
import { commonType, getIndices, mismatch } from "../inputs.js";
import { narrowed } from "./rows.js";

/** `noOverlap` is a promise that nothing here needs: the gradients of slices are summed either way. */
const attributes = { axes: attr.ints().required(), sizes: attr.ints().required(), noOverlap: attr.int(0) };
type Attributes = AttributesOf<typeof attributes>;

interface Slicing {
  readonly dims: readonly number[];
  readonly sizes: readonly number[];
  readonly offset: Tensor;
  readonly create: InputCreator;
}

function slicingOf(opx: Opx<Attributes>, prog: Sequence): Slicing {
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
function sliceShape(opx: Opx<unknown>, { dims, sizes }: Pick<Slicing, "dims" | "sizes">): number[] {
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

/** Another of these operators, on the same slice of `t`. */
function onSlice(
  { add, attrs, input }: Backward<Attributes>,
  type: string,
  t: ModelTensor,
  ...slice: ModelTensor[]
): ModelTensor {
  return add({ domain: GRAPHCORE_DOMAIN, type, opset: 1 }, [t, input(1), ...slice], attrs);
}

function sliceGradient(node: Backward<Attributes>): ModelTensor {
  return reshaped(node.nodes, onSlice(node, "DynamicSlice", node.dy), node.input(2).dims);
}

/** An operator that gives its first input with one slice replaced. */
function updating(
  inputs: number,
  gradient: OwnGradientRule<Attributes>,
  replacement: (opx: Opx<unknown>, slicing: Slicing, t: Tensor, prog: Sequence) => Tensor,
  signature?: StatedSignature,
): OpDefinition<typeof attributes, 1> {
  return defineOp({
    inputs,
    attributes,
    signature,
    gradient,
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

const ONLY_PLACE = { parameters: ["axes", "sizes"] };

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
    gradient(node) {
      const { opx, nodes, attrs, x, dy } = node;
      const shape = sliceShape(opx, { dims: normalizeAxes(attrs.axes, x.dims.length), sizes: attrs.sizes });
      return [onSlice(node, "DynamicUpdate", zeros(nodes, x.type, x.dims), reshaped(nodes, dy, shape))];
    },
  }),

  DynamicUpdate: updating(
    3,
    (node) => [onSlice(node, "DynamicZero", node.dy), undefined, sliceGradient(node)],
    givenSlice,
  ),

  DynamicZero: updating(
    2,
    (node) => [onSlice(node, "DynamicZero", node.dy)],
    (opx, slicing) => opx.getConst(opx.inType(0), sliceShape(opx, slicing), 0),
    ONLY_PLACE,
  ),

  DynamicAdd: updating(
    3,
    (node) => [node.dy, undefined, sliceGradient(node)],
    (opx, slicing, t, prog) => {
      commonType(opx, "numbers", [0, 2]);
      const operands = [sliceOf(opx, t, slicing, prog), givenSlice(opx, slicing)];
      if (sameShape(operands[0].shape(), operands[1].shape()))
        return compute(opx, prog, operands, ([a, b]) => expr.Add(a, b));
      throw mismatch(`It adds ${showShape(opx.inShape(2))} to a slice of ${showShape(operands[0].shape())}.`);
    },
    ONLY_PLACE,
  ),
};
