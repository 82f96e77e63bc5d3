import { range } from "@emu/poplar/internal";
import { randomFloats, seededRandom, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { Builder, type DataType, type HostTensor } from "../src/index.js";
import { floats, ints, numbers, open, runOp, tensor } from "./run-op.js";

const random = seededRandom(23);
const between = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
const pick = <T>(...choices: T[]) => choices[between(0, choices.length - 1)];
const total = (length: number, term: (i: number) => number) =>
  range(length).reduce((sum, i) => sum + term(i), 0);

/** Every index of `dims`, in order. */
const indices = (dims: readonly number[]): number[][] =>
  dims.reduce<number[][]>((all, size) => all.flatMap((index) => range(size).map((i) => [...index, i])), [[]]);

const drawn = (dims: number[], type: DataType = "float32", low = -1, high = 1) =>
  tensor(
    type,
    dims,
    indices(dims).map(() => (type === "bool" ? between(0, 1) : low + (high - low) * random())),
  );

/** Reads `t` as it broadcasts. */
function reader(t: HostTensor) {
  const values = numbers(t);
  return (...index: number[]) =>
    values[t.dims.reduce((at, size, i) => at * size + (index.at(i - t.dims.length) % size), 0)];
}

function expectValues(
  got: HostTensor,
  dims: number[],
  valueAt: (...index: number[]) => number,
  within = 1e-5,
) {
  expect(got.dims).toEqual(dims);
  const values = numbers(got);
  const wrong = indices(dims).filter(
    (index, i) => values[i] !== valueAt(...index) && !(Math.abs(values[i] - valueAt(...index)) <= within),
  );
  expect(wrong).toEqual([]);
}

test.each(range(40))("Attention follows its definition, %i", () => {
  const [batch, groups, queries, fresh, size, valueSize] = [2, 2, 4, 5, 3, 3].map((most) => between(1, most));
  const [heads, past] = [groups * between(1, 2), pick(0, 0, 2)];
  const keys = past + fresh;
  const [type, valueType] = pick<DataType[]>(
    ["float32", "float32"],
    ["float16", "float16"],
    ["float32", "float16"],
  );
  const q = drawn([batch, heads, queries, size], type);
  const [k, pastK] = [fresh, past].map((length) => drawn([batch, groups, length, size], type));
  const [v, pastV] = [fresh, past].map((length) => drawn([batch, groups, length, valueSize], valueType));
  const maskDims = [pick(1, batch), pick(1, heads), pick(1, queries), pick(keys, between(1, keys))].slice(
    between(0, 3),
  );
  const mask = pick(
    undefined,
    drawn(maskDims, "bool"),
    drawn(maskDims, type),
    drawn(maskDims, "int32", -3, 3),
  );
  const lengths = past
    ? undefined
    : pick(
        undefined,
        range(batch).map(() => between(0, keys)),
      );
  const attrs = {
    is_causal: between(0, 1),
    scale: pick(undefined, 0.75),
    softcap: pick(0, 0.5),
    softmax_precision: pick(undefined, 1),
    left_window_size: pick(-1, -1, 0, 2),
    right_window_size: pick(-1, -1, 1),
    qk_matmul_output_mode: between(0, 3),
  };

  const joined = (before: HostTensor, after: HostTensor) => (b: number, h: number, j: number, d: number) =>
    j < past ? reader(before)(b, h, j, d) : reader(after)(b, h, j - past, d);
  const [query, key, value] = [reader(q), joined(pastK, k), joined(pastV, v)];
  const groupOf = (h: number) => Math.floor((h * groups) / heads);
  const score = (b, h, i, j) =>
    (attrs.scale ?? size ** -0.5) * total(size, (d) => query(b, h, i, d) * key(b, groupOf(h), j, d));
  const capped = (b, h, i, j) =>
    attrs.softcap ? attrs.softcap * Math.tanh(score(b, h, i, j) / attrs.softcap) : score(b, h, i, j);
  const biased = (b, h, i, j) => {
    const at = i + (lengths ? lengths[b] - queries : past);
    const given = mask ? reader(mask)(b, h, i, j) : 0;
    const isHidden =
      (mask && j >= maskDims.at(-1)) ||
      (lengths && j >= lengths[b]) ||
      (attrs.is_causal && j > at) ||
      (attrs.left_window_size >= 0 && j < at - attrs.left_window_size) ||
      (attrs.right_window_size >= 0 && j > at + attrs.right_window_size);
    return isHidden ? -Infinity : capped(b, h, i, j) + (mask?.type === "bool" ? Math.log(given) : given);
  };
  const weight = (b, h, i, j) =>
    Math.exp(biased(b, h, i, j)) / (total(keys, (n) => Math.exp(biased(b, h, i, n))) || 1);

  const inputs = [
    q,
    k,
    v,
    mask,
    ...(past ? [pastK, pastV] : [undefined, undefined, lengths && ints(...lengths)]),
  ];
  const outputs = runOp("Attention", inputs, attrs, { opset: 25, outputs: 4, constants: pick([], [3, 6]) });
  expect(outputs.map((output) => output.type)).toEqual([type, type, valueType, type]);
  const within = type === "float16" ? 4e-3 : 1e-5;
  expectValues(
    outputs[0],
    [batch, heads, queries, valueSize],
    (b, h, i, d) => total(keys, (j) => weight(b, h, i, j) * value(b, groupOf(h), j, d)),
    within,
  );
  expectValues(outputs[1], [batch, groups, keys, size], key, 0);
  expectValues(outputs[2], [batch, groups, keys, valueSize], value, 0);
  expectValues(
    outputs[3],
    [batch, heads, queries, keys],
    [score, capped, biased, weight][attrs.qk_matmul_output_mode],
    within,
  );
});

test("a query that sees no key gives zeros, with no warning and no floating-point fault", () => {
  const builder = new Builder({ opsets: { "ai.onnx": 23 } });
  const feeds = { x: drawn([1, 1, 2, 2], "float16"), mask: tensor("bool", [2, 2], [0, 0, 1, 0]) };
  const [x, mask] = Object.entries(feeds).map(([name, { type, dims }]) =>
    builder.addInputTensor(type, dims, name),
  );
  const [y] = builder.aiOnnx.attention([x, x, x, mask]);
  builder.addOutputTensor(y);
  for (const enableFloatingPointChecks of [false, true]) {
    const options = {
      engineOptions: {},
      userOptions: { enableFloatingPointChecks },
      onWarning: expect.unreachable,
    };
    expect(numbers(open(builder, options).run(feeds)[y])).toEqual([0, 0, ...numbers(feeds.x).slice(0, 2)]);
  }
});

test.each(range(24))("LinearAttention follows its recurrence, %i", (round) => {
  const rule = ["linear", "gated", "delta", "gated_delta"][round % 4];
  const [batch, heads, group, keySize, valueSize] = [2, 2, 2, 3, 3].map((most) => between(1, most));
  const [length, type] = [[0, 1, 1, 2, 5, 9][round >> 2], pick<DataType>("float32", "float16")];
  const [q, k, v] = [group * keySize, keySize, valueSize].map((size) =>
    drawn([batch, length, heads * size], type),
  );
  const past = pick(undefined, drawn([batch, heads, keySize, valueSize]));
  const decays = pick(1, keySize);
  const decay = rule.includes("gated") ? drawn([batch, length, heads * decays], type, -1, 0) : undefined;
  const beta = rule.includes("delta") ? drawn([batch, length, pick(1, heads)], type, 0, 1) : undefined;
  const attrs = { q_num_heads: heads * group, kv_num_heads: heads, update_rule: rule, scale: pick(0, 0.25) };

  /** Column `m` of a head's state after `count` tokens. */
  const column = (b: number, h: number, m: number, count: number): number[] =>
    range(count).reduce(
      (state, t) => {
        const key = (d: number) => reader(k)(b, t, h * keySize + d);
        const kept = state.map(
          (s, d) => s * Math.exp(decay ? reader(decay)(b, t, h * decays + (d % decays)) : 0),
        );
        const value = reader(v)(b, t, h * valueSize + m);
        const written = beta
          ? reader(beta)(b, t, h) * (value - total(keySize, (d) => kept[d] * key(d)))
          : value;
        return kept.map((s, d) => s + key(d) * written);
      },
      range(keySize).map((d) => (past ? reader(past)(b, h, d, m) : 0)),
    );
  const output = (b: number, t: number, at: number) => {
    const h = Math.floor(at / valueSize);
    const state = column(b, Math.floor(h / group), at % valueSize, t + 1);
    return (
      (attrs.scale || keySize ** -0.5) * total(keySize, (d) => reader(q)(b, t, h * keySize + d) * state[d])
    );
  };

  const [y, state] = runOp("LinearAttention", [q, k, v, past, decay, beta], attrs, { opset: 27, outputs: 2 });
  expect([y.type, state.type]).toEqual([type, past?.type ?? type]);
  const within = (t: HostTensor) => (t.type === "float16" ? 2e-3 : 1e-5);
  expectValues(y, [batch, length, heads * group * valueSize], output, within(y));
  expectValues(
    state,
    [batch, heads, keySize, valueSize],
    (b, h, d, m) => column(b, h, m, length)[d],
    within(state),
  );
});

test("LinearAttention's program does not grow with the sequence", () => {
  const [short, long] = [2, 2000].map((length) => {
    const builder = new Builder({ opsets: { "ai.onnx": 27 } });
    const x = builder.addInputTensor("FLOAT", [1, length, 1], "x");
    const [y] = builder.aiOnnx.linearattention([x, x, x], {
      q_num_heads: 1,
      kv_num_heads: 1,
      update_rule: "linear",
    });
    builder.addOutputTensor(y);
    const session = open(builder);
    expect(numbers(session.run({ x: floats([1, length, 1], [1]) })[y])).toEqual(
      range(length).map((t) => t + 1),
    );
    return session.getProfile().steps.length;
  });
  expect(long).toBeLessThan(2 * short);
});

test.each(range(12))("CausalConvWithState follows its definition, %i", (round) => {
  const [batch, channels, length, taps] = [between(1, 2), between(1, 3), round % 4, between(1, 4)];
  const [x, weight] = [drawn([batch, channels, length]), drawn([channels, 1, taps])];
  const [bias, past] = [[channels], [batch, channels, taps - 1]].map((dims) => pick(undefined, drawn(dims)));
  const activation = pick("none", "silu", "swish");
  const history = (b: number, c: number, t: number) =>
    t >= taps - 1 ? reader(x)(b, c, t - taps + 1) : past ? reader(past)(b, c, t) : 0;
  const [y, state] = runOp(
    "CausalConvWithState",
    [x, weight, bias, past],
    { activation },
    { opset: 27, outputs: 2 },
  );
  expectValues(y, [batch, channels, length], (b, c, t) => {
    const sum =
      total(taps, (i) => history(b, c, t + i) * reader(weight)(c, 0, i)) + (bias ? reader(bias)(c) : 0);
    return activation === "none" ? sum : sum / (1 + Math.exp(-sum));
  });
  expectValues(state, [batch, channels, taps - 1], (b, c, t) => history(b, c, length + t), 0);
});

test("SwiGLU gates its second input", () => {
  const [a, b] = [drawn([7]), drawn([7])];
  const [y] = runOp("SwiGLU", [a, b], { alpha: 2 }, { opset: 28 });
  expectValues(y, [7], (i) => (reader(a)(i) / (1 + Math.exp(-2 * reader(a)(i)))) * reader(b)(i));
});

test.each([
  ["linear", [1, 0], [0, 8, 9, 6, 7, 5]],
  ["circular", [2, 2 ** 40], [9, 1, 8, 3, 6, 7]],
])("TensorScatter writes a %s cache, and leaves a weight alone", (mode, starts, expected) => {
  const inputs = [floats([2, 3]), floats([2, 2], [8, 9, 6, 7]), ints(...starts)];
  expect(
    numbers(runOp("TensorScatter", inputs, { mode, axis: 1 }, { opset: 24, constants: [0] })[0]),
  ).toEqual(expected);
});

test("TensorScatter warns of a write past the end of a linear cache", () => {
  const builder = new Builder({ opsets: { "ai.onnx": 24 } });
  const [cache, update] = [floats([2, 3, 1]), floats([2, 1, 1], [9])].map((t) =>
    builder.addInitializedInputTensor(t),
  );
  const y = builder.aiOnnx.tensorscatter([cache, update, builder.addInputTensor("INT64", [2], "starts")]);
  builder.addOutputTensor(y);
  const warnings: string[] = [];
  const session = open(builder, { engineOptions: {}, onWarning: (message) => warnings.push(message) });
  expect(numbers(session.run({ starts: ints(3, 2) })[y])).toEqual([0, 1, 2, 3, 4, 9]);
  expect(warnings).toEqual([expect.stringContaining("out of range")]);
});

test("CumProd carries its products from tile to tile", () => {
  const factors = randomFloats(1, 4000).map((x, i) => (i % 500 === 0 ? 2 : Math.sign(x)));
  const inputs = [floats([4000], factors), tensor("int32", [], [0])];
  const [y] = runOp("CumProd", inputs, { exclusive: 1, reverse: 1 }, { opset: 26, tiles: 16 });
  expect(numbers(y)).toEqual(range(4000).map((i) => factors.slice(i + 1).reduce((a, b) => a * b, 1)));
});

describe("onnxruntime's forms that its random graphs lack:", () => {
  const domain = "com.microsoft";
  const run = (type: string, inputs, attributes = {}, outputs = 1) =>
    runOp(type, inputs, attributes, { domain, outputs });
  const x = drawn([2, 2, 6]);

  test("Attention's masks of rank 4, with offsets and of one column", () => {
    const [weights, past] = [drawn([6, 12]), drawn([2, 2, 2, 1, 2])];
    const withMask = (dims?: number[], values?: number[]) =>
      numbers(
        run("Attention", [x, weights, undefined, dims && tensor("int32", dims, values), past], {
          num_heads: 2,
        })[0],
      );
    const square = drawn([2, 1, 4, 4], "bool");
    const part = indices([2, 2, 3]).map(([b, i, j]) => reader(square)(b, 0, 1 + i, j));
    expect(withMask([2, 1, 4, 4], numbers(square))).toEqual(withMask([2, 2, 3], part));
    expect(withMask([8], [1, 2, 0, 2, 4, 0, 3, 6])).toEqual(withMask([2, 3], [1, 0, 0, 1, 1, 0]));
    expect(withMask([2, 1], [0, 1])).toEqual(withMask());
  });

  test("MultiHeadAttention's packed inputs and its past", () => {
    const packed = drawn([2, 2, 2, 3, 3]);
    const part = (first: number, count: number, dims: number[]) =>
      floats(
        dims,
        indices([2, 2, 2, count, 3]).map(([b, s, h, i, d]) => reader(packed)(b, s, h, first + i, d)),
      );
    const [q, k, v] = range(3).map((i) => part(i, 1, [2, 2, 6]));
    const rest = [undefined, undefined, undefined, drawn([2, 2, 4, 3]), drawn([2, 2, 4, 3])];
    const attributes = { q_num_heads: 2, kv_num_heads: 2, is_causal: 1, qk_matmul_output_mode: 2 };
    const expected = runOp("Attention", [q, k, v, ...rest.slice(2)], attributes, { opset: 23, outputs: 4 });
    for (const inputs of [
      [q, k, v],
      [q, part(1, 2, [2, 2, 2, 2, 3]), undefined],
      [packed, undefined, undefined],
    ])
      expect(run("MultiHeadAttention", [...inputs, ...rest], { num_heads: 2, unidirectional: 1 }, 4)).toEqual(
        expected,
      );
  });

  test.each(["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])("every output of %s", (type) => {
    const isCentred = type === "SkipLayerNormalization";
    const [skip, gamma, bias] = [drawn([2, 6]), drawn([6]), drawn([6])];
    const sum = (b, s, d) => reader(x)(b, s, d) + reader(skip)(s, d) + reader(bias)(d);
    const mean = (b, s) => (isCentred ? total(6, (d) => sum(b, s, d)) / 6 : 0);
    const inverse = (b, s) => (total(6, (d) => (sum(b, s, d) - mean(b, s)) ** 2) / 6) ** -0.5;
    const outputs = run(type, [x, skip, gamma, ...(isCentred ? [undefined] : []), bias], {}, 4);
    expectValues(
      outputs[0],
      [2, 2, 6],
      (b, s, d) => (sum(b, s, d) - mean(b, s)) * inverse(b, s) * reader(gamma)(d),
    );
    expectValues(outputs[1], [2, 2, 1], mean);
    expectValues(outputs[2], [2, 2, 1], inverse);
    expectValues(outputs[3], [2, 2, 6], sum);
  });

  test("a FusedMatMul of halves that fits only once it is scaled", () => {
    const a = tensor("float16", [2], [256, 256]);
    expect(numbers(run("FusedMatMul", [a, a], { alpha: 0.25 })[0])).toEqual([32768]);
  });

  test.each([
    ["Attention", [x, floats([6, 6])], { num_heads: 1, do_rotary: 1 }, "do_rotary is not supported"],
    ["Attention", [x, floats([6, 7])], { num_heads: 1 }, "add up to the weights' 7 columns"],
    [
      "Attention",
      [x, floats([6, 6]), undefined, tensor("int32", [3], [1])],
      { num_heads: 1 },
      "Its mask is [3]",
    ],
    [
      "MultiHeadAttention",
      [x, floats([2, 3, 6]), floats([2, 3, 6])],
      { num_heads: 1, unidirectional: 1 },
      "more new keys than queries",
    ],
    ["FusedConv", [x, floats([1, 2, 1])], { activation: "Clip" }, "must hold Clip's min and max"],
    ["FusedGemm", [floats([1, 1]), floats([1, 1])], { activation: "Cos" }, '"activation" must be one of'],
  ])("%s refuses bad input %#", (type, inputs, attributes, words) => {
    expect(thrownBy(() => run(type, inputs, attributes)).message).toContain(words);
  });
});

const [packed, split] = [floats([1, 2, 6]), floats([1, 3, 2, 2])];
const heads = { q_num_heads: 2, kv_num_heads: 2 };

test.each([
  [
    "Attention",
    [packed, packed, packed],
    {},
    '"q_num_heads" must divide the hidden size of 6, but is missing',
  ],
  ["Attention", [split, floats([1, 2, 2, 2]), floats([1, 2, 2, 2])], {}, "a divisor of their heads"],
  ["Attention", [split, split, split, floats([3, 2])], {}, "does not broadcast to the scores' [1, 3, 2, 2]"],
  ["Attention", [split, split, split, undefined, split], {}, "both past_key and past_value"],
  ["Attention", [split, split, split, undefined, packed, packed], {}, "may differ only in length"],
  ["Attention", [split, split, split], { left_window_size: -2 }, "left_window_size"],
  ["RotaryEmbedding", [packed, packed, packed], { num_heads: 2 }, "must be even"],
  ["RotaryEmbedding", [split, packed, packed], {}, "cos_cache must have the shape [1, 2, 1]"],
  ["LinearAttention", [packed, packed, packed], heads, '"gated_delta" needs the input decay'],
  ["TensorScatter", [packed, floats([1, 3, 6])], {}, "The length of its update"],
  ["TensorScatter", [packed, packed], { axis: 0 }, "which is the batch"],
  ["CausalConvWithState", [packed, packed], {}, "weight must have the shape [2, 1, any]"],
  ["SwiGLU", [packed, floats([6])], {}, "must have the shape [1, 2, 6]"],
])("%s refuses bad input %#", (type, inputs, attributes, words) => {
  expect(thrownBy(() => runOp(type, inputs, attributes, { opset: 28 })).message).toContain(words);
});
