import { range } from "@emu/poplar/internal";
import type { Draft, Recipe, Value } from "./draft.js";

/** A recipe for floats of one of these ranks, from opset `since` on. */
export function floatsOfRank(ranks: readonly number[], since: number, recipe: Recipe): Recipe {
  return (d) =>
    ranks.includes(d.rank) && d.x.type === "float32" && d.opset >= since ? recipe(d) : undefined;
}

export function divisorOf(d: Draft, n: number): number {
  return d.random.pick(range(n + 1).filter((each) => n % each === 0));
}

const attention: Recipe = (d) => {
  const { dims } = d.x;
  const isPacked = d.rank === 3;
  const heads = isPacked ? divisorOf(d, dims[2]) : dims[1];
  const [batch, queries, size] = isPacked ? [dims[0], dims[1], dims[2] / heads] : [dims[0], dims[2], dims[3]];
  const [groups, fresh, valueSize] = [divisorOf(d, heads), d.random.int(1, 5), d.random.int(1, 5)];
  const past = d.random.chance(0.4) ? d.random.int(1, 3) : 0;
  const sizes = [size, valueSize];
  const maskDims = [d.random.pick([1, batch]), d.random.pick([1, heads]), queries, past + fresh].slice(
    d.random.int(0, 2),
  );
  const hasLengths = d.opset >= 24 && !past && d.random.chance(0.4);
  const mode = d.random.int(0, 3);
  return [
    [
      d.x,
      ...sizes.map((n) => d.tensor(isPacked ? [batch, fresh, groups * n] : [batch, groups, fresh, n])),
      d.random.chance() ? d.tensor(maskDims, d.random.pick(["bool", "float32"] as const)) : undefined,
      ...sizes.map((n) => (past ? d.tensor([batch, groups, past, n]) : undefined)),
      hasLengths ? d.tensor([batch], "int64", 1, fresh) : undefined,
    ],
    {
      ...(isPacked && { q_num_heads: heads, kv_num_heads: groups }),
      // onnxruntime lets a lone query with a past see every key, against the specification.
      is_causal: queries === 1 && past && fresh > 1 ? undefined : d.flag(),
      scale: d.float(0.1, 1),
      softcap: d.float(0.5, 3),
      qk_matmul_output_mode: mode,
    },
    past ? d.random.int(3, 4) : 1,
  ];
};

const rotaryEmbedding: Recipe = (d) => {
  const { dims } = d.x;
  const heads = d.rank === 3 ? divisorOf(d, dims[2]) : undefined;
  const [tokens, size] = heads ? [dims.slice(0, 2), dims[2] / heads] : [[dims[0], dims[2]], dims[3]];
  if (size < 2) return undefined;
  const pairs = d.random.int(1, size >> 1);
  const ids = d.random.chance() ? d.tensor(tokens, "int64", 0, 8) : undefined;
  const cache = (): Value => d.tensor([...(ids ? [9] : tokens), pairs], "float32", -1, 1);
  return [
    [d.x, cache(), cache(), ids],
    {
      num_heads: heads,
      interleaved: d.flag(),
      rotary_embedding_dim: 2 * pairs === size ? d.maybe(0) : 2 * pairs,
    },
  ];
};

/** ONNX's operators for transformers, up to the last opset that onnxruntime-web has. */
export const TRANSFORMER_RECIPES: Record<string, Recipe> = {
  Attention: floatsOfRank([3, 4], 23, attention),
  RotaryEmbedding: floatsOfRank([3, 4], 23, rotaryEmbedding),
  TensorScatter: (d) => {
    if (d.opset < 24 || d.rank < 2) return undefined;
    const [axis, mode] = [d.random.int(1, d.rank - 1), d.random.pick(["linear", "circular"])];
    const length = d.random.int(1, d.x.dims[axis]);
    const starts = d.maybe(mode === "linear" ? d.x.dims[axis] - length : 20);
    return [
      [
        d.x,
        d.tensor(d.x.dims.with(axis, length)),
        starts === undefined ? undefined : d.tensor([d.x.dims[0]], "int64", 0, starts),
      ],
      { axis: d.spell(axis), mode },
    ];
  },
  RMSNormalization: floatsOfRank([1, 2, 3, 4], 23, (d) => {
    const axis = d.axis();
    return [
      [d.x, d.tensor(d.x.dims.slice(axis))],
      { axis: d.spell(axis), epsilon: { float: d.random.real(0.01, 0.1) } },
    ];
  }),
  Swish: floatsOfRank([1, 2, 3, 4], 24, (d) => [[d.x], { alpha: d.float(0.5, 2) }]),
};
