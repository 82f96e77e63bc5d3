/** The operators of the domain ai.graphcore that make, view or order a tensor. */

import { Copy, INT } from "@emu/poplar";
import { checkShape, MAX_ELEMENTS, show } from "@emu/poplar/internal";
import { cast, SortOrder, TopKParams, topKWithPermutation } from "@emu/popops";
import { AttributeSpec, attr, intAttribute, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { DETACHED } from "../../opx/gradient.js";
import { normalizeAxes, normalizeAxis } from "../../opx/opx.js";
import { zeros } from "../../opx/shorthands.js";
import { fromOnnxCode } from "../../tensors/data-type.js";
import { codeOfName, POPART_TYPES } from "../../tensors/tensor-info.js";
import { elementsBack } from "../indexing/gather-scatter.js";
import { withIndices } from "../indexing/selection.js";
import { shapeOps } from "../shape.js";
import { gradientOfRun, reversed } from "../strided.js";

export const graphcoreTensorOps = {
  Detach: defineOp({ elementwise: true, view: true, grow: (opx) => opx.getInTensor(0), gradient: DETACHED }),
  Nop: defineOp({ elementwise: true, expand: (_, nodes) => [nodes.add("Identity", nodes.inputs)] }),
  DepthToSpace: shapeOps.DepthToSpace,

  /** A copy that is spread evenly over the tiles. Its gradient is spread too, unless `remap_type` is 2. */
  TensorRemap: defineOp({
    attributes: { remap_type: attr.int(0) },
    signature: { parameters: ["remap_type", "debugPrefix:debugContext"] },
    grow(opx, prog) {
      intAttribute(opx.attrs, "remap_type", 0, 2);
      const copy = opx.addVariable(opx.inType(0), opx.inShape(0));
      prog.add(new Copy(opx.getInTensor(0), copy, opx.debugContext()));
      return copy;
    },
    gradient: ({ opx, add, attrs, dy }) => [attrs.remap_type === 2 ? dy : add(opx.getOp().opid, [dy])],
  }),

  Reshape: defineOp({
    attributes: { shape: attr.ints([]) },
    expand: ({ attrs }, nodes) => [nodes.add("Reshape", [nodes.input(0), nodes.ints(attrs.shape)])],
  }),

  Slice: defineOp({
    signature: { parameters: ["ends", "starts", "axes"] },
    attributes: { starts: attr.ints().required(), ends: attr.ints().required(), axes: attr.ints() },
    expand: (_, nodes) => [
      nodes.add({ type: "Slice", opset: 1 }, nodes.inputs, nodes.own("starts", "ends", "axes")),
    ],
  }),

  Reverse: defineOp({
    attributes: { dimensions: attr.ints([]) },
    view: true,
    grow(opx) {
      const x = opx.getInTensor(0);
      return normalizeAxes(opx.attrs.dimensions, x.rank()).reduce((t, axis) => t.reverse(axis), x);
    },
    gradient: ({ nodes, attrs, dy }) => [
      normalizeAxes(attrs.dimensions, dy.dims.length).reduce((t, axis) => reversed(nodes, t, axis), dy),
    ],
  }),

  Subsample: defineOp({
    attributes: { strides: attr.ints().required() },
    view: true,
    grow(opx) {
      const [x, { strides }] = [opx.getInTensor(0), opx.attrs];
      if (strides.length !== x.rank() || strides.some((stride) => stride < 1))
        throw invalidAttribute("strides", `must be ${x.rank()} positive numbers, but is ${show(strides)}.`);
      return strides.reduce((t, stride, axis) => t.subSample(Math.min(stride, MAX_ELEMENTS), axis), x);
    },
    gradient: ({ nodes, attrs, x, dy }) => [
      attrs.strides.reduce(
        (t, step, axis) =>
          gradientOfRun(nodes, t, axis, { first: 0, step, count: dy.dims[axis] }, x.dims[axis]),
        dy,
      ),
    ],
  }),

  /** It gives zeros even where `init_type` leaves the elements undefined. The other two are notes for training. */
  Init: defineOp({
    signature: { parameters: ["shape", "data_type", "init_type", "batch_axis"] },
    inputs: 0,
    attributes: {
      shape: attr.ints().required(),
      data_type: new AttributeSpec<number | undefined>("int", undefined, {
        choices: POPART_TYPES,
      }).required(),
      init_type: attr.int(1),
      tensor_type: attr.int(0),
      batch_axis: attr.int(-1),
    },
    expand({ attrs }, nodes) {
      intAttribute(attrs, "init_type", 0, 1);
      const index = intAttribute(attrs, "data_type", 0, POPART_TYPES.length - 1);
      const type = fromOnnxCode("Its output", codeOfName("Its data_type", POPART_TYPES[index]));
      return [zeros(nodes, type, checkShape("Its shape", attrs.shape))];
    },
  }),

  /** It is stable whatever `stable` says. */
  Sort: defineOp({
    outputs: 2,
    attributes: { axis: attr.int(-1), descending: attr.int(0), stable: attr.int(0) },
    grow(opx, prog) {
      const [graph, x] = [opx.graph(), opx.getInTensor(0)];
      const [axis, last] = [normalizeAxis(opx.attrs.axis, x.rank()), x.rank() - 1];
      const params = new TopKParams(x.dim(axis), opx.attrs.descending !== 0, SortOrder.NONE);
      const [values, indices] = topKWithPermutation(
        graph,
        prog,
        x.dimRoll(axis, last),
        params,
        opx.debugContext(),
      );
      opx.setOutTensor(0, values.dimRoll(last, axis));
      if (opx.hasOutput(1))
        opx.setOutTensor(1, cast(graph, indices, INT, prog, opx.debugContext()).dimRoll(last, axis), "int32");
    },
    inTraining: withIndices,
    gradient: ({ nodes, attrs, output, x, dy }) => [elementsBack(nodes, x, output(1), dy, attrs.axis)],
  }),
};
