import { sizesOf } from "../../ir/compound.js";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { Padding } from "../../padding/padding.js";

/** How a tensor of any sizes leaves a graph: in an ordinary one of `dims`, with zeros for padding; and its int32 shape. */
export const Release = defineOp({
  outputs: 2,
  attributes: { dims: attr.ints().required() },
  takes: "bounded",
  expand({ attrs }, nodes) {
    const [x, padding] = [nodes.input(0), new Padding(nodes)];
    return [padding.resize(padding.fill(x, 0), attrs.dims), padding.vector(sizesOf(x))];
  },
});
