/** The gather and the scatter of the domain ai.graphcore, whose first axis may count independent groups. */

import { checkInteger, MAX_ELEMENTS, range, sameShape, showShape } from "@emu/poplar/internal";
import { attr, intAttribute, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { normalizeAxis, type Opx } from "../../opx/opx.js";
import { reshaped, sliced, transposed } from "../../opx/shorthands.js";
import { highest, lowest } from "../../tensors/data-type.js";
import { uniformLiteral } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { commonType, mismatch } from "../inputs.js";
import { spreadZeros } from "../partial-gradients.js";

/** The axis, and how many axes count groups: 0 or 1. */
function readGrouping(opx: Opx<{ axis: number; group_size: number }>): { axis: number; lead: number } {
  const groups = intAttribute(opx.attrs, "group_size", 1, MAX_ELEMENTS);
  const [data, indices] = [opx.inShape(0), opx.inShape(1)];
  const axis = normalizeAxis(opx.attrs.axis, data.length);
  if (groups === 1) return { axis, lead: 0 };
  if (axis === 0) throw invalidAttribute("axis", "names the first axis, which counts the groups.");
  if (data[0] === groups && indices[0] === groups) return { axis, lead: 1 };
  throw mismatch(
    `Its data is ${showShape(data)} and its indices are ${showShape(indices)}, but both must start with the ${groups} groups.`,
  );
}

/** The indices' shape in the rank of the source. One list in each group lies along `axis`. */
function indexShape(opx: Opx<unknown>, axis: number, lead: number): number[] {
  const [source, given] = [opx.inShape(0), opx.inShape(1)];
  const placed = given.length === lead + 1 ? given.toSpliced(lead, 0, ...range(axis - lead).fill(1)) : given;
  const dims = source.map((_, dim) => placed[dim] ?? 1);
  if (given.length <= source.length && dims.every((size, dim) => size <= source[dim])) return dims;
  throw mismatch(`Its indices, of ${showShape(given)}, must fit within its source, ${showShape(source)}.`);
}

export const groupedOps = {
  GroupedGather: defineOp({
    inputs: 2,
    attributes: { axis: attr.int(0), group_size: attr.int(1) },
    expand(opx, nodes) {
      const { axis, lead } = readGrouping(opx);
      if (lead === 0) return [nodes.add("Gather", nodes.inputs, { axis })];
      const [data, indices] = [nodes.input(0), nodes.input(1)];
      const tables = transposed(
        nodes,
        data,
        range(data.dims.length).toSpliced(axis, 1).toSpliced(1, 0, axis),
      );
      const tuples = reshaped(nodes, indices, [...indices.dims, 1]);
      const found = nodes.add("GatherND", [tables, tuples], { batch_dims: 1 });
      const order = range(found.dims.length);
      const looked = order.splice(1, indices.dims.length - 1);
      return [transposed(nodes, found, order.toSpliced(axis, 0, ...looked))];
    },
  }),

  /** Without initial values, what no index names is 0, or 1 for a product. */
  ScatterReduce: defineOp({
    inputs: [2, 3],
    attributes: {
      axis_size: attr.int().required(),
      axis: attr.int(-1),
      reduction: attr.oneOf("sum", "max", "min", "mul", "none"),
      group_size: attr.int(1),
      enable_index_broadcast: attr.int(1),
    },
    signature: {
      parameters: ["axis_size", "axis", "reduction", "enable_index_broadcast"],
      also: { name: "groupedscatterreduce" },
    },
    expand(opx, nodes) {
      const { axis_size, reduction, enable_index_broadcast } = opx.attrs;
      checkInteger("Its axis_size", axis_size, 1, MAX_ELEMENTS, "invalid-attribute");
      checkInteger("Its enable_index_broadcast", enable_index_broadcast, 0, 1, "invalid-attribute");
      const type = commonType(opx, "numbers", opx.hasInput(2) ? [0, 2] : [0]);
      const { axis, lead } = readGrouping(opx);
      const [whole, reach] = [nodes.input(0), indexShape(opx, axis, lead)];
      const list = whole.dims.map((size, dim) => (dim < lead || dim === axis ? size : 1));
      if (enable_index_broadcast && !sameShape(reach, whole.dims) && !sameShape(reach, list))
        throw mismatch(
          `Its indices, of ${showShape(opx.inShape(1))}, must have the shape of its source, ${showShape(whole.dims)}, or be one list along axis ${axis}. Expand them first.`,
        );
      const source = enable_index_broadcast
        ? whole
        : reach.reduce((t, size, dim) => sliced(nodes, t, 0, size, dim), whole);
      const indices = nodes.add("Expand", [reshaped(nodes, nodes.input(1), reach), nodes.ints(source.dims)]);
      const scatter = (into: ModelTensor, values: ModelTensor, how: string): ModelTensor =>
        nodes.add("ScatterElements", [into, indices, values], { axis, reduction: how });
      const start = (): ModelTensor => {
        const dims = source.dims.with(axis, axis_size);
        if (reduction === "mul") return nodes.constant(uniformLiteral(type, dims, 1));
        const blank = spreadZeros(nodes, type, dims);
        if (reduction !== "max" && reduction !== "min") return blank;
        const neutral = reduction === "max" ? lowest(type) : highest(type);
        return scatter(blank, nodes.constant(uniformLiteral(type, source.dims, neutral)), "none");
      };
      return [scatter(nodes.inputs[2] ?? start(), source, reduction === "sum" ? "add" : reduction)];
    },
  }),
};
