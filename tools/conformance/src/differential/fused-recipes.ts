import { range, sum } from "@emu/poplar/internal";
import type { Draft, Recipe, Value } from "./draft.js";
import { divisorOf, floatsOfRank } from "./transformer-recipes.js";

const ANY_RANK = [1, 2, 3, 4];

/** A new operand, half of the time. */
function optional(d: Draft, ...dims: number[]): Value | undefined {
  return d.random.chance() ? d.tensor(dims) : undefined;
}

/** A mask in one of onnxruntime's forms, or none. Each query keeps a key: a row of filtered scores has few bits left. */
function maskOf(
  d: Draft,
  batch: number,
  queries: number,
  keys: number,
  isCausal: boolean,
): Value | undefined {
  const ends = range(batch).map(() => d.random.int(1, keys));
  const starts = ends.map((end) => (isCausal ? 0 : d.random.int(0, end - 1)));
  const flags = (rows: number): number[] =>
    range(rows * keys).map((i) => (i % keys === 0 ? 1 : d.random.int(0, 1)));
  const forms: [number[], number[]][] = [
    [ends, [batch]],
    [[...ends, ...starts], [2 * batch]],
    [flags(batch), [batch, keys]],
    [flags(batch * queries), [batch, queries, keys]],
  ];
  const [values, dims] = d.random.pick(forms);
  return d.random.chance(0.7) ? d.constant(values, "int32", dims, d.random.chance()) : undefined;
}

/** What Attention and MultiHeadAttention share: a mask, a bias and attributes. */
function weighting(d: Draft, heads: number, keys: number, past = 0) {
  const [batch, queries] = d.x.dims;
  const unidirectional = queries === 1 || keys <= past + queries ? d.flag() : undefined;
  return {
    mask: maskOf(d, batch, queries, keys, unidirectional === 1),
    bias: optional(d, d.random.pick([1, batch]), d.random.pick([1, heads]), queries, keys),
    attributes: {
      num_heads: heads,
      unidirectional,
      scale: d.float(0.1, 1),
      mask_filter_value: unidirectional ? undefined : d.float(-5, -1),
    },
  };
}

const attention: Recipe = (d) => {
  const [batch, length, features] = d.x.dims;
  const [heads, size, past] = [d.random.int(1, 3), d.random.int(1, 4), d.random.pick([0, 0, 1, 3])];
  const valueSize = past ? size : d.random.int(1, 4);
  const widths = [size, size, valueSize].map((n) => n * heads);
  const { mask, bias, attributes } = weighting(d, heads, past + length, past);
  const small = (...dims: number[]): Value => d.tensor(dims, "float32", -0.5, 0.5);
  return [
    [
      d.x,
      small(features, sum(widths)),
      small(sum(widths)),
      mask,
      past ? small(2, batch, heads, past, size) : undefined,
      past ? undefined : bias,
    ],
    { ...attributes, qkv_hidden_sizes: size === valueSize ? d.maybe(widths) : widths },
    past ? 2 : 1,
  ];
};

const multiHeadAttention: Recipe = (d) => {
  const [batch, , width] = d.x.dims;
  const [heads, keys, isSplit] = [divisorOf(d, width), d.random.int(1, 5), d.random.chance(0.3)];
  const sizes = [width / heads, isSplit ? width / heads : d.random.int(1, 4)];
  const { mask, bias, attributes } = weighting(d, heads, keys);
  const operands = sizes.map((n) => d.tensor(isSplit ? [batch, heads, keys, n] : [batch, keys, heads * n]));
  return [[d.x, ...operands, optional(d, 2 * width + heads * sizes[1]), mask, bias], attributes];
};

const skipNorm = (optionals: number): Recipe =>
  floatsOfRank([2, 3], 1, (d) => {
    const width = d.x.dims[d.rank - 1];
    const skip = d.rank === 3 ? d.random.pick([d.x.dims, d.x.dims.slice(1), d.x.dims.with(0, 1)]) : d.x.dims;
    return [
      [d.x, d.tensor(skip), d.tensor([width]), ...range(optionals).map(() => optional(d, width))],
      { epsilon: { float: d.random.real(0.01, 0.1) } },
    ];
  });

const embedLayerNorm: Recipe = (d) => {
  const [[words, width], batch, length] = [d.x.dims, d.random.int(1, 3), d.random.int(1, 5)];
  const ids = (most: number, rows = batch): Value => d.tensor([rows, length], "int32", 0, most);
  const segments = optional(d, 2, width);
  const positions = d.random.chance() ? ids(5, d.random.pick([1, batch])) : undefined;
  return [
    [
      ids(words - 1),
      segments && ids(1),
      d.x,
      d.tensor([6, width]),
      segments,
      d.tensor([width]),
      d.tensor([width]),
      d.random.chance() ? ids(1) : undefined,
      positions,
    ],
    { epsilon: { float: d.random.real(0.01, 0.1) } },
    d.random.int(2, 3),
  ];
};

const fusedConv: Recipe = (d) => {
  const [batch, channels, ...field] = d.x.dims;
  const [outputs, kernel] = [d.random.int(1, 4), field.map((n) => d.random.int(1, n))];
  const [activation, ...params] = d.random.pick<[string, ...number[]]>([
    ["Relu"],
    ["Tanh"],
    ["Sigmoid"],
    ["LeakyRelu", 0.3],
    ["Clip", -1, 2],
    ["HardSigmoid", 0.1, 0.4],
  ]);
  return [
    [
      d.x,
      d.tensor([outputs, channels, ...kernel]),
      optional(d, outputs),
      optional(d, batch, outputs, ...field.map((n, i) => n - kernel[i] + 1)),
    ],
    { activation, activation_params: params.length > 0 ? { floats: params } : undefined },
  ];
};

const fusedGemm: Recipe = (d) => {
  const [transA, transB, columns] = [d.flag(), d.flag(), d.random.int(1, 5)];
  const inner = d.x.dims[transA ? 0 : 1];
  const [activation, ...names] = d.random
    .pick([
      "Relu",
      "Tanh",
      "Sigmoid",
      "Softplus",
      "Softsign",
      "Elu alpha",
      "LeakyRelu alpha",
      "HardSigmoid alpha beta",
      "Selu alpha gamma",
      "ScaledTanh alpha beta",
      "ParametricSoftplus alpha beta",
    ])
    .split(" ");
  const params = names.map((name) => [`activation_${name}`, { float: d.random.real(0.2, 1.5) }]);
  return [
    [d.x, d.tensor(transB ? [columns, inner] : [inner, columns]), optional(d, columns)],
    {
      transA,
      transB,
      alpha: d.float(-1, 1),
      beta: d.float(-1, 1),
      activation,
      ...Object.fromEntries(params),
    },
  ];
};

const fusedMatMul: Recipe = (d) => {
  const [transA, transB] = [d.flag(), d.flag()];
  const [transBatchA, transBatchB] = range(2).map(() => (d.rank > 2 ? d.flag() : undefined));
  const a = transBatchA ? d.x.dims.slice(1).toSpliced(-1, 0, d.x.dims[0]) : d.x.dims;
  const matrix = [a.at(transA && d.rank > 1 ? -2 : -1) as number, d.random.int(1, 5)];
  const [rows, columns] = transB ? matrix.reverse() : matrix;
  const b = transBatchB ? [rows, ...a.slice(0, -2), columns] : [...a.slice(0, -2), rows, columns];
  return [[d.x, d.tensor(b)], { transA, transB, transBatchA, transBatchB, alpha: d.float(-1, 1) }];
};

const groupQueryAttention: Recipe = (d) => {
  const [batch, length] = d.x.dims;
  const [groups, size, past] = [d.random.int(1, 2), 16, d.random.pick([0, 1, 3])];
  const [heads, total] = [groups * d.random.int(1, 2), past + length];
  const fresh = [heads, groups, groups].map((count) => d.tensor([batch, length, count * size]));
  const pasts = range(2).map(() => d.tensor([batch, groups, past, size]));
  const lasts = range(batch).map(() => (length === 1 ? d.random.int(0, past) : total - 1));
  const isRotated = d.flag();
  const tables = isRotated ? range(2).map(() => d.tensor([total, size / 2], "float32", -1, 1)) : [];
  return [
    [...fresh, ...pasts, d.constant(lasts, "int32", [batch]), d.constant([total], "int32", []), ...tables],
    {
      num_heads: heads,
      kv_num_heads: groups,
      do_rotary: isRotated,
      rotary_interleaved: d.flag(),
      local_window_size: d.maybe(d.random.int(1, 3)),
      smooth_softmax: d.flag(),
      scale: d.float(0.1, 0.5),
      softcap: d.float(1, 3),
    },
    3,
  ];
};

const rotaryEmbedding: Recipe = (d) => {
  const [batch, length, size] = [d.x.dims[0], ...d.x.dims.slice(-2)];
  if (size % 2 !== 0) return undefined;
  const ids = d.tensor(d.random.pick([[1], [batch, length]]), "int64", 0, 3);
  return [[d.x, ids, ...range(2).map(() => d.tensor([length + 4, size / 2]))], { interleaved: d.flag() }];
};

const bytes = (d: Draft, ...dims: number[]): Value => d.tensor(dims, "uint8", 0, 255);
const steps = (d: Draft, ...dims: number[]): Value => d.tensor(dims, "float32", 0.002, 0.01);

const quantizedAttention: Recipe = (d) => {
  const [batch, length, features] = d.x.dims;
  const heads = d.random.int(1, 3);
  const width = 3 * heads * d.random.int(1, 4);
  const columns = d.random.pick([[], [width]]);
  const mask = d.maybe(d.tensor([batch], "int32", 1, length));
  const operands = [bytes(d, ...d.x.dims), bytes(d, features, width), d.tensor([width])];
  return [
    [...operands, steps(d), steps(d, ...columns), mask, bytes(d), bytes(d, ...columns)],
    { num_heads: heads, unidirectional: d.flag() },
  ];
};

const quantizedEmbedding: Recipe = (d) => {
  const width = d.random.int(4, 8);
  const ids = range(2).map(() => d.tensor(d.x.dims, "int32", 0, 2));
  const weights = [[3, width], [d.x.dims[1], width], [3, width], [width], [width]].map((dims) =>
    bytes(d, ...dims),
  );
  return [
    [...ids, ...weights, undefined, ...weights.map(() => steps(d)), ...weights.map(() => bytes(d))],
    { epsilon: { float: 0.01 } },
    2,
  ];
};

/** What onnxruntime's optimisers write. */
export const FUSED_RECIPES: Record<string, Recipe> = {
  "com.microsoft.Attention": floatsOfRank([3], 1, attention),
  "com.microsoft.MultiHeadAttention": floatsOfRank([3], 1, multiHeadAttention),
  "com.microsoft.GroupQueryAttention": floatsOfRank([2], 1, groupQueryAttention),
  "com.microsoft.RotaryEmbedding": floatsOfRank([3, 4], 1, rotaryEmbedding),
  "com.microsoft.QAttention": floatsOfRank([3], 1, quantizedAttention),
  "com.microsoft.QEmbedLayerNormalization": floatsOfRank([2], 1, quantizedEmbedding),
  "com.microsoft.SkipLayerNormalization": skipNorm(2),
  "com.microsoft.SkipSimplifiedLayerNormalization": skipNorm(1),
  "com.microsoft.EmbedLayerNormalization": floatsOfRank([2], 1, embedLayerNorm),
  "com.microsoft.Gelu": floatsOfRank(ANY_RANK, 1, (d) => [[d.x]]),
  "com.microsoft.BiasGelu": floatsOfRank(ANY_RANK, 1, (d) => [[d.x, d.tensor(d.x.dims.slice(-1))]]),
  "com.microsoft.FastGelu": floatsOfRank(ANY_RANK, 1, (d) => [[d.x, optional(d, ...d.x.dims.slice(-1))]]),
  "com.microsoft.QuickGelu": floatsOfRank(ANY_RANK, 1, (d) => [[d.x], { alpha: d.float(0.5, 2) }]),
  "com.microsoft.FusedConv": floatsOfRank([3, 4], 1, fusedConv),
  "com.microsoft.FusedGemm": floatsOfRank([2], 1, fusedGemm),
  "com.microsoft.FusedMatMul": floatsOfRank(ANY_RANK, 1, fusedMatMul),
};
