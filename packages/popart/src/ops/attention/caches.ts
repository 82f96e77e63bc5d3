/** Operators that carry a decoder's history from one run to the next, in a tensor of a fixed shape. */

import { checkInteger, range } from "@emu/poplar/internal";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { normalizeAxis } from "../../opx/opx.js";
import { castTo, counted, reshaped, sliced, transposed, zeros } from "../../opx/shorthands.js";
import { checkInRank, checkInShape, commonType } from "../inputs.js";

export const TensorScatter = defineOp({
  since: 24,
  inputs: [2, 3],
  attributes: { axis: attr.int(-2), mode: attr.oneOf("linear", "circular") },
  expand(opx, nodes) {
    commonType(opx, "any type", [0, 1]);
    const shape = opx.inShape(0);
    const axis = normalizeAxis(opx.attrs.axis, shape.length);
    if (axis === 0) throw invalidAttribute("axis", "must not name the first axis, which is the batch.");
    checkInShape(
      opx,
      1,
      "update",
      shape.map((size, i) => (i === axis ? undefined : size)),
    );
    const [batch, capacity] = [shape[0], shape[axis]];
    const length = checkInteger(
      "The length of its update",
      opx.inShape(1)[axis],
      0,
      capacity,
      "shape-mismatch",
    );
    if (!opx.hasInput(2))
      return [
        nodes.add("Concat", [nodes.input(1), sliced(nodes, nodes.input(0), length, capacity, axis)], {
          axis,
        }),
      ];

    checkInShape(opx, 2, "write_indices", [batch]);
    const starts = reshaped(nodes, castTo(nodes, nodes.input(2), "int64"), [batch, 1, 1]);
    const linear = nodes.add("Add", [starts, counted(nodes, "int64", length, 1)]);
    const places =
      opx.attrs.mode === "linear" ? linear : nodes.add("Mod", [linear, nodes.scalar("int64", capacity)]);
    const entries = nodes.add("Expand", [counted(nodes, "int64", batch, 2), nodes.ints(places.dims)]);
    const swap = range(shape.length).with(1, axis).with(axis, 1);
    const [cache, update] = [0, 1].map((i) => transposed(nodes, nodes.input(i), swap));
    const indices = nodes.add("Concat", [entries, places], { axis: 2 });
    return [transposed(nodes, nodes.add("ScatterND", [cache, indices, update]), swap)];
  },
});

export const CausalConvWithState = defineOp({
  since: 27,
  inputs: [2, 4],
  outputs: [1, 2],
  attributes: { activation: attr.oneOf("none", "silu", "swish") },
  countOutputs: () => 2,
  expand(opx, nodes) {
    const type = commonType(opx, "floats");
    checkInRank(opx, 0, "input", 3);
    const [batch, channels, length] = opx.inShape(0);
    checkInShape(opx, 1, "weight", [channels, 1, undefined]);
    const kept =
      checkInteger("The length of its kernel", opx.inShape(1)[2], 1, Infinity, "shape-mismatch") - 1;
    if (opx.hasInput(3)) checkInShape(opx, 3, "past_state", [batch, channels, kept]);
    const [x, weight, bias, past = zeros(nodes, type, [batch, channels, kept])] = nodes.inputs;
    if (length === 0) return [x, past];
    const history = nodes.add("Concat", [past, x], { axis: 2 });
    const sums = nodes.add("Conv", [history, weight, bias], { group: channels });
    return [
      opx.attrs.activation === "none" ? sums : nodes.add({ type: "Swish", opset: 24 }, [sums]),
      sliced(nodes, history, length, length + kept, 2),
    ];
  },
});
