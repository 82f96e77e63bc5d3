/** Unique sorts one key for each entry, and keeps the first of each run of equal keys. */
import { product, range } from "@emu/poplar/internal";
import { paddedOf, sizesOf } from "../../ir/compound.js";
import { attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import { normalizeAxis } from "../../opx/opx.js";
import { Padding } from "../../padding/padding.js";
import { flattened } from "../../padding/reshape.js";
import { isFloat } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

/** Each line of `keys` in ascending order, and where each key was. Equal keys keep their order. */
function sorted({ nodes }: Padding, keys: ModelTensor): ModelTensor[] {
  return nodes.addMany(2, "TopK", [keys, nodes.ints(keys.dims.slice(-1))], { largest: 0 });
}

function part({ nodes }: Padding, x: ModelTensor, axis: number, start: number, end: number, step = 1) {
  return nodes.add("Slice", [x, ...[start, end, axis, step].map((n) => nodes.ints([n]))]);
}

/** Sorts each line of `keys`. `starts` marks the first of each run, and `ranks` numbers each key by its run. */
function findRuns(padding: Padding, keys: ModelTensor) {
  const { nodes } = padding;
  const [values, order] = sorted(padding, keys);
  const pair = [part(padding, values, -1, 0, -1), part(padding, values, -1, 1, keys.dims.at(-1) as number)];
  let isSame = nodes.add("Equal", pair);
  // All NaNs are one value, as in NumPy, and come last.
  if (isFloat(keys.type)) isSame = nodes.add("Or", [isSame, nodes.add("IsNaN", [pair[0]])]);
  const first = nodes.constant(Literal.of("bool", keys.dims.with(-1, 1), [1]));
  const starts = nodes.add("Concat", [first, nodes.add("Not", [isSame])], { axis: -1 });
  const counted = nodes.add("CumSum", [padding.cast(starts, "int32"), nodes.scalar("int64", -1)]);
  const runs = nodes.add("Sub", [counted, padding.tensor(1)]);
  const ranks = nodes.add("GatherElements", [runs, sorted(padding, order)[1]], { axis: -1 });
  return { order, starts, ranks: padding.cast(ranks, "int64") };
}

/** One key for each of the `count` columns of `lines`, in the columns' lexicographic order. Each round halves the lines. */
function keysOf(padding: Padding, lines: ModelTensor, count: number): ModelTensor {
  const { nodes } = padding;
  const [length] = lines.dims;
  if (length <= 1) return padding.view(padding.resize(lines, [1, count]), [count]);
  const even = length + (length % 2);
  const ranks = padding.resize(findRuns(padding, lines).ranks, [even, count]);
  const [major, minor] = [0, 1].map((start) => part(padding, ranks, 0, start, even, 2));
  const joined = nodes.add("Add", [nodes.add("Mul", [major, padding.tensor(count, "int64")]), minor]);
  return keysOf(padding, joined, count);
}

export const Unique = defineOp({
  since: 11,
  outputs: [1, 4],
  attributes: { axis: attr.int(), sorted: attr.int(1) },
  takes: "bounded",
  expand({ attrs }, nodes) {
    const padding = new Padding(nodes);
    const x = attrs.axis === undefined ? flattened(padding, nodes.input(0)) : nodes.input(0);
    const axis = normalizeAxis(attrs.axis ?? 0, x.dims.length);
    const [size, count] = [sizesOf(x)[axis], x.dims[axis]];
    if (count === 0) return [x, ...range(3).map(() => nodes.ints([]))];

    const others = range(x.dims.length).toSpliced(axis, 1);
    const sortable = padding.cast(padding.fill(x, 0), x.type === "bool" ? "int32" : x.type);
    const turned = nodes.add("Transpose", [sortable], { perm: [...others, axis] });
    let keys = keysOf(padding, padding.view(turned, [product(x.dims) / count, count]), count);
    // No rank is as large as the count, so the padding sorts last.
    if (typeof size !== "number")
      keys = padding.fill(padding.bound(findRuns(padding, keys).ranks, [size]), count);
    const { order, starts, ranks } = findRuns(padding, keys);
    const found = padding.truePositions(padding.fill(padding.bound(starts, [size]), 0));
    const [unique] = sizesOf(found);

    const total = padding.tensor(size);
    const ends = nodes.add("Concat", [padding.fill(found, total), padding.view(total, [1])], { axis: 0 });
    const lengths = nodes.add("Sub", [part(padding, ends, 0, 1, count + 1), paddedOf(found)]);
    let [firsts, inverse, counts] = [nodes.add("Gather", [order, paddedOf(found)]), ranks, lengths];
    if (!attrs.sorted) {
      const [, byPlace] = sorted(padding, padding.fill(padding.bound(firsts, [unique]), count));
      [firsts, counts] = [firsts, counts].map((each) => nodes.add("Gather", [each, byPlace]));
      inverse = nodes.add("Gather", [sorted(padding, byPlace)[1], ranks]);
    }
    return [
      padding.take(x, axis, firsts, unique),
      padding.bound(firsts, [unique]),
      padding.bound(inverse, [size]),
      padding.bound(padding.cast(counts, "int64"), [unique]),
    ];
  },
});
