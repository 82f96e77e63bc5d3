import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { reshaped, sliced } from "../../opx/shorthands.js";
import { checkInRank, checkInShape, commonType } from "../inputs.js";
import { headSize } from "./heads.js";

const POSITIONS = 3;

export const RotaryEmbedding = defineOp({
  since: 23,
  inputs: [3, 4],
  attributes: { interleaved: attr.int(0), num_heads: attr.int(), rotary_embedding_dim: attr.int(0) },
  expand(opx, nodes) {
    const { interleaved, num_heads, rotary_embedding_dim } = opx.attrs;
    commonType(opx, "floats", [0, 1, 2]);
    const given = opx.inShape(0);
    const isPacked = given.length === 3;
    if (!isPacked) checkInRank(opx, 0, "input", 4);
    const size = isPacked ? headSize(given[2], "num_heads", num_heads) : given[3];
    const outer = [given[0], given[1], isPacked ? (num_heads as number) : given[2]];
    const rotated = rotary_embedding_dim || size;
    if (rotated < 0 || rotated > size || rotated % 2 !== 0)
      throw invalidAttribute(
        "rotary_embedding_dim",
        `must be even and at most the head size of ${size}, which 0 stands for, but is ${rotary_embedding_dim}.`,
      );

    // The two elements that turn together lie along an axis of their own.
    const pair = interleaved ? [rotated / 2, 2] : [2, rotated / 2];
    const axis = interleaved ? 4 : 3;
    const tokens = [given[0], given[isPacked ? 1 : 2]];
    const tokensOf = (index: number): number[] => tokens.map((n, i) => (opx.inShape(index)[i] === 1 ? 1 : n));
    const ids = nodes.inputs[POSITIONS];
    if (ids) checkInShape(opx, POSITIONS, "position_ids", tokensOf(POSITIONS));
    const [cos, sin] = ["cos_cache", "sin_cache"].map((name, i) => {
      checkInShape(opx, 1 + i, name, [...(ids ? [undefined] : tokensOf(1 + i)), rotated / 2]);
      const rows = ids ? nodes.add("Gather", [nodes.input(1 + i), ids]) : nodes.input(1 + i);
      const dims = rows.dims.slice(0, 2).toSpliced(isPacked ? 2 : 1, 0, 1);
      return reshaped(nodes, rows, [...dims, ...pair].with(axis, 1));
    });

    const x = reshaped(nodes, nodes.input(0), [...outer, size]);
    const pairs = reshaped(nodes, sliced(nodes, x, 0, rotated, 3), [...outer, ...pair]);
    const [a, b] = [0, 1].map((i) => sliced(nodes, pairs, i, i + 1, axis));
    const real = nodes.add("Sub", [nodes.add("Mul", [a, cos]), nodes.add("Mul", [b, sin])]);
    const imaginary = nodes.add("Add", [nodes.add("Mul", [a, sin]), nodes.add("Mul", [b, cos])]);
    const turned = reshaped(nodes, nodes.add("Concat", [real, imaginary], { axis }), [...outer, rotated]);
    return [
      reshaped(nodes, nodes.add("Concat", [turned, sliced(nodes, x, rotated, size, 3)], { axis: 3 }), given),
    ];
  },
});
