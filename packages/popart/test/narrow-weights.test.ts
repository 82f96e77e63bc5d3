import { Target } from "@emu/poplar";
import { product, range, sum } from "@emu/poplar/internal";
import { seededRandom, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Builder, type DataType, type HostTensor, TensorInfo } from "../src/index.js";
import { bitsOf, floats, numbers, open, runOp, subgraph, tensor } from "./run-op.js";

const TYPES = [
  "int8",
  "uint8",
  "int4",
  "uint4",
  "int2",
  "uint2",
  "float4e2m1",
  "float8e4m3fn",
  "float8e5m2fnuz",
] as const;

/** Small integers. With scales that are powers of two, every sum is exact in any order. */
function some(type: DataType, dims: number[], seed: number, map = (value: number) => value): HostTensor {
  const random = seededRandom(seed);
  return tensor(
    type,
    dims,
    range(product(dims)).map(() => map(Math.floor(random() * 16) - 8)),
  );
}
const powers = (dims: number[], seed: number) => some("float32", dims, seed, (value) => 2 ** (value & 3));

type Build = (b: Builder, weight: (t: HostTensor) => string, feed: (t: HostTensor) => string) => string;

function run(build: Build, { fed = false, check = false, tiles = 4, ipus = 1 } = {}) {
  const b = new Builder({ opsets: { "ai.onnx": 25 } });
  const feeds: Record<string, HostTensor> = {};
  const feed = (t: HostTensor) => {
    const id = b.addInputTensor(new TensorInfo(t.type, t.dims));
    feeds[id] = t;
    return id;
  };
  const y = build(b, fed ? feed : (t) => b.addInitializedInputTensor(t), feed);
  b.addOutputTensor(y);
  const target = Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU: tiles });
  const session = open(b, { target, engineOptions: { threads: 1, check } });
  session.run(feeds);
  const result = session.run(feeds)[y];
  const { memory, variables, exchangeBytes } = session.getProfile();
  session.dispose();
  const kept = sum(variables.filter(({ lifetime }) => lifetime === "always").map(({ bytes }) => bytes));
  return { bits: bitsOf(result), kept, total: sum(memory.byTile), exchangeBytes };
}

/** A weight of `dims` whose parameters go along `axis`: for each entry, or each block. Block −1 has just one of each. */
function dequantized(
  b: Builder,
  weight: (t: HostTensor) => string,
  type: DataType,
  dims: number[],
  axis = 0,
  block = -1,
) {
  const own = block > 0 ? dims.with(axis, Math.ceil(dims[axis] / block)) : block < 0 ? [] : [dims[axis]];
  const inputs = [some(type, dims, 1), powers(own, 2), some(type, own, 3)].map((each) => weight(each));
  return b.aiOnnx.dequantizelinear(inputs, { axis, block_size: Math.max(0, block) });
}

/** Readers of a weight of [rows, columns]. */
const READERS: Record<
  string,
  (b: Builder, w: string, x: (...dims: number[]) => string, dims: number[], feed) => string
> = {
  matMul: (b, w, x, [rows]) => b.aiOnnx.matmul([x(3, rows), w]),
  firstOperand: (b, w, x, [, columns]) => b.aiOnnx.matmul([w, x(columns, 2)]),
  transposed: (b, w, x, [, columns]) => b.aiOnnx.matmul([x(3, columns), b.aiOnnx.transpose([w])]),
  gemm: (b, w, x, [rows, columns]) => b.aiOnnx.gemm([x(2, columns), w, x(rows)], { transB: 1 }),
  conv: (b, w, x, [, columns]) => b.aiOnnx.conv([x(1, columns, 3), b.aiOnnx.unsqueeze([w], { axes: [2] })]),
  twice: (b, w, x, [rows]) => b.aiOnnx.add([b.aiOnnx.matmul([x(1, rows), w]), w]),
  gather: (b, w, _, __, feed) => b.aiOnnx.gather([w, feed(tensor("int64", [2, 2], [3, -1, 0, 3]))]),
  gatherColumns: (b, w, _, __, feed) => b.aiOnnx.gather([w, feed(tensor("int32", [], [-2]))], { axis: -1 }),
  inLoop(b, w, x, [rows, columns], feed) {
    const a = x(1, rows);
    const body = subgraph(b, 3, (s, [, go, total]) => [go, s.aiOnnx.add([total, s.aiOnnx.matmul([a, w])])]);
    return b.aiOnnx.loop([feed(tensor("int64", [], [2])), "", x(1, columns)], { body })[0];
  },
};

test.each(Object.keys(READERS))("a stored weight gives what a fed one does: %s", (reader) => {
  const size = fc.constantFrom(16, 17, 32, 45);
  const cases = fc.record({
    type: fc.constantFrom(...TYPES),
    dims: fc.tuple(size, size),
    axis: fc.nat(1),
    block: fc.constantFrom(-1, 0, 1, 4, 16),
    tiles: fc.constantFrom(1, 3, 16),
    ipus: fc.constantFrom(1, 1, 2),
  });
  fc.assert(
    fc.property(cases, ({ type, dims, axis, block, ...target }) => {
      const build: Build = (b, weight, feed) => {
        const x = (...shape: number[]) => feed(some("float32", shape, 4));
        return READERS[reader](b, dequantized(b, weight, type, dims, axis, block), x, dims, feed);
      };
      const [fed, ...stored] = [{ fed: true }, { check: true }, {}].map(
        (how) => run(build, { ...how, ...target }).bits,
      );
      expect(stored).toEqual([fed, fed]);
    }),
    { seed: 1, numRuns: 10 },
  );
});

describe("memory", () => {
  const layers =
    (weightOf: (b: Builder, weight: (t: HostTensor) => string) => string): Build =>
    (b, weight, feed) =>
      range(8)
        .map(() => weightOf(b, weight))
        .reduce((x, w) => b.aiOnnx.sign([b.aiOnnx.matmul([x, w])]), feed(some("float32", [2, 128], 5)));
  const dims = [128, 128];
  const elements = 8 * product(dims);

  test.each<[string, number, Parameters<typeof layers>[0]]>([
    ["int8", 1, (b, weight) => dequantized(b, weight, "int8", dims, 1, 0)],
    ["float8", 1, (b, weight) => dequantized(b, weight, "float8e4m3fn", dims)],
    ["int4 in blocks", 0.5, (b, weight) => dequantized(b, weight, "int4", dims, 0, 64)],
    ["float4", 0.5, (b, weight) => dequantized(b, weight, "float4e2m1", dims)],
    ["uint2", 0.25, (b, weight) => dequantized(b, weight, "uint2", dims)],
    ["transposed int8", 1, (b, weight) => b.aiOnnx.transpose([dequantized(b, weight, "int8", dims)])],
    [
      "int8 that is cast and scaled",
      1,
      (b, weight) =>
        b.aiOnnx.mul([
          b.aiOnnx.cast([weight(some("int8", dims, 1))], { to: "FLOAT" }),
          weight(powers([128], 2)),
        ]),
    ],
    [
      "floats that the model quantises",
      1,
      (b, weight) => {
        const scale = weight(powers([], 1));
        return b.aiOnnx.dequantizelinear([
          b.aiOnnx.quantizelinear([weight(some("float32", dims, 1)), scale]),
          scale,
        ]);
      },
    ],
  ])("weights of %s take %d bytes each, and are widened where they are read", (_, bytes, weightOf) => {
    const wide = run(layers((_, weight) => weight(some("float32", dims, 1))));
    const narrow = run(layers(weightOf));
    expect(narrow.kept / elements).toBeGreaterThanOrEqual(bytes);
    expect(narrow.kept / elements).toBeLessThan(bytes + 0.1);
    expect(narrow.total).toBeLessThan(0.6 * wide.total);
    expect(narrow.exchangeBytes - wide.exchangeBytes).toBeLessThan(elements / 8);
    expect(narrow.bits).toEqual(run(layers(weightOf), { fed: true }).bits);
  });

  test.each<[string, number[], number, (b: Builder, w: string, x: (...dims: number[]) => string) => string]>([
    ["MatMul", [256, 500], 1, (b, w, x) => b.aiOnnx.matmul([x(2, 256), w])],
    ["Gemm", [500, 256], 0, (b, w, x) => b.aiOnnx.gemm([x(2, 256), w, x(2, 500)], { transB: 1, beta: 2 })],
    ["Conv", [500, 128, 2], 0, (b, w, x) => b.aiOnnx.conv([x(1, 128, 3), w, x(500)])],
  ])("the one large weight of a %s is widened a part at a time", (_, shape, axis, read) => {
    const build: Build = (b, weight, feed) =>
      read(b, dequantized(b, weight, "int8", shape, axis, 0), (...own) => feed(some("float32", own, 4)));
    const { bits, total } = run(build, { check: true });
    expect(total).toBeLessThan(2.5 * product(shape));
    expect(bits).toEqual(run(build, { fed: true }).bits);
  });

  test("a table is never widened whole", () => {
    const { total } = run((b, weight, feed) =>
      READERS.gather(b, dequantized(b, weight, "int4", [2048, 64], 1, 32), feed, [], feed),
    );
    expect(total).toBeLessThan(2 * 2048 * 64);
  });

  test("a weight that cannot be cut, and is most of the model, is stored wide", () => {
    const build: Build = (b, weight, feed) =>
      b.aiOnnx.matmul([dequantized(b, weight, "int8", [512, 256]), feed(some("float32", [256], 4))]);
    expect(run(build).total).toBeLessThan(4.2 * 512 * 256);
  });

  test("an integer product keeps its weights in a byte", () => {
    const build: Build = (b, weight, feed) =>
      b.aiOnnx.matmulinteger([feed(some("uint8", [2, 128], 1)), weight(some("int8", dims, 2))]);
    expect(run(build).kept / product(dims)).toBeCloseTo(1, 1);
  });
});

describe("MatMulNBits", () => {
  const domain = "com.microsoft";

  test("is the product with the unpacked weights", () => {
    const cases = fc.record({
      bits: fc.constantFrom(2, 4, 8),
      K: fc.constantFrom(5, 32, 49),
      N: fc.constantFrom(1, 12),
      zeros: fc.constantFrom("none", "packed", "floats"),
      isGrouped: fc.boolean(),
      isFed: fc.boolean(),
    });
    fc.assert(
      fc.property(cases, ({ bits, K, N, zeros, isGrouped, isFed }) => {
        const blocks = Math.ceil(K / 16);
        const bytes = (seed: number, row: number) => some("uint8", [N * row], seed, (value) => 37 * value);
        const [a, weights, scales, bias] = [
          some("float32", [K], 1),
          bytes(2, 2 * blocks * bits),
          powers([N * blocks], 3),
          floats([N]),
        ];
        const zero = {
          packed: bytes(4, Math.ceil((blocks * bits) / 8)),
          floats: some("float32", [N, blocks], 4),
        }[zeros];
        const groupOf = (k: number) => (isGrouped ? k % blocks : k >> 4);
        const field = ({ data }: HostTensor, n: number, i: number) =>
          (Number(data[(n * data.length) / N + ((i * bits) >> 3)]) >> ((i * bits) % 8)) % 2 ** bits;
        const zeroOf = (n: number, group: number) =>
          !zero
            ? 2 ** (bits - 1)
            : zeros === "packed"
              ? field(zero, n, group)
              : Number(zero.data[n * blocks + group]);
        const weightAt = (n: number, k: number) =>
          (field(weights, n, k) - zeroOf(n, groupOf(k))) * Number(scales.data[n * blocks + groupOf(k)]);
        const groups = isGrouped ? tensor("int32", [K], range(K).map(groupOf)) : undefined;
        const options = { domain, constants: isFed ? [] : range(6).slice(1) };
        const [y] = runOp(
          "MatMulNBits",
          [a, weights, scales, zero, groups, bias],
          { K, N, bits, block_size: 16 },
          options,
        );
        expect(numbers(y)).toEqual(
          range(N).map((n) => n + sum(numbers(a).map((x, k) => x * weightAt(n, k)))),
        );
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test.each([
    ["invalid-attribute", { bits: 3 }],
    ["invalid-attribute", { block_size: 0 }],
    ["invalid-attribute", { weight_prepacked: 1 }],
    ["shape-mismatch", { N: 3 }],
  ])("gives %s for %j", (code, wrong) => {
    const inputs = [floats([16]), some("uint8", [2, 1, 8], 1), floats([2])];
    const attributes = { K: 16, N: 2, block_size: 16, ...wrong };
    expect(thrownBy(() => runOp("MatMulNBits", inputs, attributes, { domain })).code).toBe(code);
  });
});

test("onnxruntime's own QuantizeLinear and DequantizeLinear are ONNX's", () => {
  const [options, parameters] = [
    { domain: "com.microsoft" },
    [floats([2], [0.5, 2]), tensor("int4", [2], [1, -1])],
  ];
  const [steps] = runOp(
    "QuantizeLinear",
    [floats([2, 2], [1, 9, -4, 6]), ...parameters],
    { axis: 0 },
    options,
  );
  expect(steps).toEqual(tensor("int4", [2, 2], [3, 7, -3, 2]));
  expect(numbers(runOp("DequantizeLinear", [steps, ...parameters], { axis: 0 }, options)[0])).toEqual([
    1, 3, -4, 6,
  ]);
});

test.each(["int4", "float8e4m3fn"])(
  "no operator overwrites a widened constant of %s that another view holds",
  (type) => {
    const b = new Builder();
    const constant = (...args) => b.addInitializedInputTensor(tensor(...args));
    const q = constant(
      type,
      [256],
      range(256).map((i) => (i % 4) + 1),
    );
    const [x, y, z] = ["x", "y", "z"].map((name) => b.addInputTensor(new TensorInfo(type, [2]), name));
    const [u, v] = [x, y].map((tail) => b.aiOnnx.concat([q, tail], { axis: 0 }));
    for (const id of [b.aiOnnx.scatterelements([u, constant("int64", [2], [0, 1]), z]), v])
      b.addOutputTensor(id);
    const sevens = tensor(type, [2], [7, 7]);
    const outputs = Object.values(open(b).run({ x: sevens, y: sevens, z: sevens }));
    expect(outputs.map((output) => numbers(output).slice(0, 3))).toEqual([
      [7, 7, 3],
      [1, 2, 3],
    ]);
  },
);
