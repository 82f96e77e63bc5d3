/** Operators that choose elements by their position or their rank. */

import { INT, LONGLONG, UNSIGNED_INT } from "@emu/poplar";
import { checkInteger, checkShape, MAX_ELEMENTS, product, showShape } from "@emu/poplar/internal";
import { cast, expr, SortOrder, TopKParams, topKWithPermutation } from "@emu/popops";
import { attr, intAttribute, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { normalizeAxis, type Opx } from "../../opx/opx.js";
import { reshaped } from "../../opx/shorthands.js";
import { deviceType, fromOnnxCode } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { compute } from "../compute.js";
import { checkInRank, checkInShape, getIndices, mismatch } from "../inputs.js";
import { elementsBack } from "./gather-scatter.js";
import { asTables, fromStart, narrowed, positions, readRows } from "./rows.js";

const { Cast, Equal, Gte, Lt, Lte, Select, Sub } = expr;

/** The gradient of chosen values needs their indices, even where the model does not read those. */
export function withIndices(opx: Opx<unknown>, nodes: NodeWriter): ModelTensor[] | undefined {
  if (opx.hasOutput(1)) return undefined;
  return nodes.addMany(2, opx.getOp().opid, nodes.inputs, nodes.own(...Object.keys(opx.attrs as object)));
}

export const selectionOps = {
  OneHot: defineOp({
    since: 9,
    inputs: 3,
    attributes: { axis: attr.int(-1), depth: attr.float().required().orInput(1) },
    grow(opx, prog) {
      const indices = opx.getInTensor(0);
      const axis = normalizeAxis(opx.attrs.axis, indices.rank() + 1);
      const depth = checkInteger("Its depth", Math.trunc(opx.attrs.depth), 0, MAX_ELEMENTS);
      checkShape("Its output", [...indices.shape(), depth]);
      checkInShape(opx, 2, "values", [2]);
      const hot = compute(opx, prog, [indices], ([index]) =>
        opx.opset < 11 ? narrowed(index, indices) : fromStart(narrowed(index, indices), depth),
      );
      const values = opx.getInTensor(2);
      const operands = [
        values.at(0),
        values.at(1),
        hot.expand([axis]),
        positions(opx, depth, indices.rank() - axis),
      ];
      opx.setOutExpr(
        0,
        ([off, on, index, own]) => Select(on, off, Equal(index, own)),
        operands,
        opx.inType(2),
      );
    },
    gradient({ opx, nodes, attrs, input, where, dy }) {
      const flags = nodes.constant(Literal.of("bool", [2], [0, 1]));
      const isOn = nodes.add({ type: "OneHot", opset: opx.opset }, [input(0), input(1), flags], {
        axis: attrs.axis,
      });
      const sums = [where(isOn, 0, dy), where(isOn, dy, 0)].map((part) =>
        nodes.add("ReduceSum", [reshaped(nodes, part, [product(dy.dims)])]),
      );
      return [undefined, undefined, nodes.add("Concat", sums, { axis: 0 })];
    },
  }),

  TopK: defineOp({
    inputs: [1, 2],
    outputs: 2,
    attributes: {
      k: attr.int().required().orInput(1, 10),
      axis: attr.int(-1),
      largest: attr.int(1),
      sorted: attr.int(1),
    },
    grow(opx, prog) {
      const x = opx.getInTensor(0);
      const [axis, last] = [normalizeAxis(opx.attrs.axis, x.rank()), x.rank() - 1];
      const params = new TopKParams(opx.attrs.k, opx.attrs.largest !== 0, SortOrder.NONE);
      const [values, indices] = topKWithPermutation(
        opx.graph(),
        prog,
        x.dimRoll(axis, last),
        params,
        opx.debugContext(),
      );
      const signed = opx.hasOutput(1)
        ? cast(opx.graph(), indices, opx.popartRules ? INT : LONGLONG, prog, opx.debugContext())
        : undefined;
      return [values, signed].map((t) => t?.dimRoll(last, axis));
    },
    inTraining: withIndices,
    gradient: ({ nodes, attrs, output, x, dy }) => [elementsBack(nodes, x, output(1), dy, attrs.axis)],
  }),

  Trilu: defineOp({
    since: 14,
    inputs: [1, 2],
    attributes: { upper: attr.int(1) },
    grow(opx, prog) {
      const shape = opx.inShape(0);
      if (shape.length < 2)
        throw mismatch(`Its input must have at least 2 dimensions, but is ${showShape(shape)}.`);
      const [rows, columns] = shape.slice(-2);
      const given = opx.hasInput(1) ? getIndices(opx, 1).reshape([]) : undefined;
      const k = given
        ? compute(opx, prog, [given], ([value]) => narrowed(value, given))
        : opx.getConst("int32", [], 0);
      const keeps = opx.attrs.upper ? Gte : Lte;
      opx.setOutExpr(0, ([x, row, column, diagonal]) => Select(x, 0, keeps(Sub(column, row), diagonal)), [
        0,
        positions(opx, rows, 1),
        positions(opx, columns),
        k,
      ]);
    },
    gradient: ({ nodes, attrs, dy }) => [nodes.add("Trilu", nodes.inputs.with(0, dy), attrs)],
  }),

  EyeLike: defineOp({
    since: 9,
    attributes: { dtype: attr.int(), k: attr.int(0) },
    grow(opx) {
      checkInRank(opx, 0, "input", 2);
      const [rows, columns] = opx.inShape(0);
      const { dtype, k } = opx.attrs;
      const type = dtype === undefined ? opx.inType(0) : fromOnnxCode("Its dtype", dtype);
      const diagonal = Math.max(-rows, Math.min(columns, k));
      opx.setOutExpr(
        0,
        ([row, column]) => Cast(Equal(Sub(column, row), diagonal), deviceType(type)),
        [positions(opx, rows, 1), positions(opx, columns)],
        type,
      );
    },
  }),

  ReverseSequence: defineOp({
    since: 10,
    inputs: 2,
    attributes: { batch_axis: attr.int(1), time_axis: attr.int(0) },
    grow(opx, prog) {
      const batchAxis = intAttribute(opx.attrs, "batch_axis", 0, 1);
      if (opx.attrs.time_axis !== 1 - batchAxis)
        throw invalidAttribute("time_axis", `must be ${1 - batchAxis}, since batch_axis is ${batchAxis}.`);
      const x = opx.getInTensor(0).dimRoll(batchAxis, 0);
      checkInShape(opx, 1, "sequence_lens", [x.dim(0)]);
      const lengths = getIndices(opx, 1);
      const rows = compute(opx, prog, [lengths.expand([1]), positions(opx, x.dim(1))], ([given, time]) => {
        const length = narrowed(given, lengths);
        return Cast(Select(Sub(Sub(length, 1), time), time, Lt(time, length)), UNSIGNED_INT);
      });
      return readRows(opx, prog, asTables(x, 1, 2), rows)
        .reshape(x.shape())
        .dimRoll(0, batchAxis);
    },
    gradient: ({ add, attrs, input, dy }) => [add("ReverseSequence", [dy, input(1)], attrs)],
  }),
};
