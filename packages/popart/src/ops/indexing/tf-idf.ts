/** Counts the n-grams of integer tokens, by comparing every window of the input with every n-gram of the pool. */

import { PoplarError } from "@emu/poplar";
import { largest, range } from "@emu/poplar/internal";
import { attr, intAttribute, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { castTo, plus, reshaped, sliced, zeros } from "../../opx/shorthands.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { checkInRank } from "../inputs.js";

/** How often each row of `tokens` has each of `grams`, whose `n` tokens lie `stride` apart. */
function occurrences(
  nodes: NodeWriter,
  tokens: ModelTensor,
  grams: readonly bigint[],
  n: number,
  stride: number,
): ModelTensor {
  const windows = tokens.dims[1] - (n - 1) * stride;
  const matches = range(n)
    .map((place) => {
      const wanted = grams.filter((_, i) => i % n === place);
      return nodes.add("Equal", [
        sliced(nodes, tokens, place * stride, place * stride + windows, 1),
        nodes.constant(Literal.of("int64", [wanted.length], wanted)),
      ]);
    })
    .reduce((a, b) => nodes.add("And", [a, b]));
  return nodes.add("ReduceSum", [castTo(nodes, matches, "float32"), nodes.ints([1])], { keepdims: 0 });
}

export const TfIdfVectorizer = defineOp({
  since: 9,
  attributes: {
    max_gram_length: attr.int().required(),
    max_skip_count: attr.int().required(),
    min_gram_length: attr.int().required(),
    mode: attr.oneOf("TF", "IDF", "TFIDF").required(),
    ngram_counts: attr.ints().required(),
    ngram_indexes: attr.ints().required(),
    pool_int64s: attr.exactInts().required(),
    weights: attr.floats([]),
  },
  expand(opx, nodes) {
    const { mode, ngram_counts: starts, ngram_indexes: columns, pool_int64s: pool, weights } = opx.attrs;
    const atLeast = (name: "min_gram_length" | "max_gram_length" | "max_skip_count", least: number): number =>
      intAttribute(opx.attrs, name, least, Infinity);
    const shortest = atLeast("min_gram_length", 1);
    const [longest, skips] = [atLeast("max_gram_length", shortest), atLeast("max_skip_count", 0)];
    if (!["int32", "int64"].includes(opx.inType(0)))
      throw new PoplarError("type-mismatch", `Its input must be int32 or int64, but is ${opx.inType(0)}.`);
    const shape = opx.inShape(0);
    if (shape.length !== 1) checkInRank(opx, 0, "input", 2);
    const [rows, length] = shape.length === 1 ? [1, ...shape] : shape;
    const tokens = reshaped(nodes, castTo(nodes, nodes.input(0), "int64"), [rows, length, 1]);

    const counts = starts.map((start, i) => {
      const [n, end] = [i + 1, starts[i + 1] ?? pool.length];
      if (start < 0 || end < start || end > pool.length || (end - start) % n !== 0)
        throw invalidAttribute("ngram_counts", `must cut the pool into whole n-grams, but not for n = ${n}.`);
      const grams = pool.slice(start, end);
      const isCounted = n >= shortest && n <= longest && n <= length && grams.length > 0;
      const strides = n === 1 ? 1 : Math.min(skips + 1, Math.floor((length - 1) / (n - 1)));
      return range(isCounted ? strides : 0).reduce(
        (total, skip) => plus(nodes, total, occurrences(nodes, tokens, grams, n, skip + 1)),
        zeros(nodes, "float32", [rows, grams.length / n]),
      );
    });
    const found = nodes.add("Concat", counts, { axis: 1 });
    if (columns.length !== found.dims[1] || columns.some((column) => column < 0))
      throw invalidAttribute("ngram_indexes", `must give a column to each of the ${found.dims[1]} n-grams.`);
    if (weights.length > 0 && weights.length !== columns.length)
      throw invalidAttribute("weights", `must have a weight for each of the ${columns.length} n-grams.`);

    let values = mode === "IDF" ? nodes.add("Sign", [found]) : found;
    if (mode !== "TF" && weights.length > 0)
      values = nodes.add("Mul", [values, nodes.constant(Literal.of("float32", [weights.length], weights))]);
    const width = largest(columns) + 1;
    const places = nodes.add("Expand", [nodes.ints(columns), nodes.ints(found.dims)]);
    const result = nodes.add("ScatterElements", [zeros(nodes, "float32", [rows, width]), places, values], {
      axis: 1,
      reduction: "add",
    });
    return [reshaped(nodes, result, shape.with(-1, width))];
  },
});
