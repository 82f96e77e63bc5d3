import { ceilDiv, range } from "@emu/poplar/internal";
import { type Draft, type Recipe, randomValues, type Value } from "./draft.js";
import { floatsOfRank } from "./transformer-recipes.js";

/** Quantised weights or zero points, nearly always an initializer. */
function steps(d: Draft, dims: readonly number[], type: "int8" | "uint8" = "uint8"): Value {
  // onnxruntime's products of uint8 and int8 saturate on some processors, unless the weights have only 7 bits.
  const [low, high] = type === "int8" ? [-63, 63] : [0, 255];
  return d.constant(randomValues(d.random, type, dims, low, high), type, dims, d.random.chance(0.2));
}

function scales(d: Draft, dims: readonly number[], greatest = 0.01): Value {
  return d.constant(randomValues(d.random, "float32", dims, greatest / 4, greatest), "float32", dims);
}

function sometimes(d: Draft, make: () => Value): Value | undefined {
  return d.random.chance() ? make() : undefined;
}

const matMulNBits: Recipe = (d) => {
  const [bits, block_size] = [d.random.pick([2, 4, 4, 8]), d.random.pick([16, 32])];
  // The graph's own tensors are too narrow for several blocks.
  const a = d.random.chance(0.2) ? d.x : d.tensor([...d.x.dims.slice(0, -1), d.random.int(1, 80)]);
  const [K, N] = [a.dims[a.dims.length - 1], d.random.int(1, 12)];
  const blocks = ceilDiv(K, block_size);
  const zero = sometimes(d, () =>
    d.random.chance()
      ? steps(d, [N, ceilDiv(blocks * bits, 8)])
      : d.tensor([N, blocks], "float32", 0, 2 ** bits),
  );
  // With g_idx, onnxruntime takes any weights for 4 bits, and ignores packed zero points.
  const groups =
    bits === 4 && zero?.type !== "uint8" && d.random.chance(0.4)
      ? d.constant(
          range(K).map(() => d.random.int(0, blocks - 1)),
          "int32",
        )
      : undefined;
  const weights = steps(d, [N, blocks, (block_size * bits) / 8]);
  const inputs = [
    a,
    weights,
    scales(d, [N, blocks], 2 ** -bits),
    zero,
    groups,
    sometimes(d, () => d.tensor([N])),
  ];
  return [inputs, { K, N, bits, block_size }];
};

const gatherBlockQuantized: Recipe = (d) => {
  const [bits, rows, blocks] = [d.random.pick([2, 4, 8]), d.random.int(1, 9), d.random.int(1, 3)];
  const indices = d.tensor(d.x.dims.slice(0, 2), "int64", -rows, rows - 1);
  const zero = sometimes(d, () => steps(d, [rows, ceilDiv(blocks * bits, 8)]));
  return [
    [steps(d, [rows, 2 * blocks * bits]), indices, scales(d, [rows, blocks]), zero],
    { bits, block_size: 16 },
  ];
};

const dynamicQuantizeLstm: Recipe = (d) => {
  const direction = d.random.pick(["forward", "reverse", "bidirectional"]);
  const [count, hidden, type] = [
    direction === "bidirectional" ? 2 : 1,
    d.random.int(1, 9),
    d.random.pick(["int8", "uint8"] as const),
  ];
  const [, batch, inputs] = d.x.dims;
  const parameters = (): Value[] => {
    const dims = d.random.chance() ? [count] : [count, 4 * hidden];
    return [scales(d, dims), d.constant([type === "int8" ? 0 : 128], type, dims)];
  };
  const weights = [inputs, hidden].map((rows) => steps(d, [count, rows, 4 * hidden], type));
  const optional = (...dims: number[]): Value | undefined => sometimes(d, () => d.tensor([count, ...dims]));
  const others = [
    optional(8 * hidden),
    undefined,
    optional(batch, hidden),
    optional(batch, hidden),
    optional(3 * hidden),
  ];
  return [
    [d.x, ...weights, ...others, ...parameters(), ...parameters()],
    { direction, hidden_size: hidden },
    3,
  ];
};

/** A matrix for `inputs` rows, then its scale and its zero point. */
function matrix(d: Draft, inputs: number): Value[] {
  const [columns, type] = [d.random.int(1, 40), d.random.pick(["int8", "uint8"] as const)];
  const dims = d.random.chance() ? [] : [columns];
  return [steps(d, [inputs, columns], type), scales(d, dims), steps(d, dims, type)];
}

export const QUANTIZED_RECIPES: Record<string, Recipe> = {
  "com.microsoft.MatMulNBits": floatsOfRank([1, 2, 3], 1, matMulNBits),
  "com.microsoft.GatherBlockQuantized": gatherBlockQuantized,
  "com.microsoft.DynamicQuantizeLSTM": floatsOfRank([3], 1, dynamicQuantizeLstm),
  "com.microsoft.DynamicQuantizeMatMul": floatsOfRank([2, 3], 1, (d) => {
    const b = matrix(d, d.x.dims[d.rank - 1]);
    return [[d.x, ...b, sometimes(d, () => d.tensor([b[0].dims[1]]))]];
  }),
  "com.microsoft.MatMulIntegerToFloat": floatsOfRank([2, 3], 1, (d) => {
    const [b, scale, zero] = matrix(d, d.x.dims[d.rank - 1]);
    return [
      [
        steps(d, d.x.dims),
        b,
        scales(d, []),
        scale,
        steps(d, []),
        zero,
        sometimes(d, () => d.tensor([b.dims[1]])),
      ],
    ];
  }),
  DequantizeLinear(d) {
    const [dims, axis] = [d.x.dims.with(0, d.random.int(1, 40)), d.axis()];
    const block_size = d.maybe(d.random.int(1, 4), 21);
    const own = block_size ? dims.with(axis, ceilDiv(dims[axis], block_size)) : [dims[axis]];
    return [
      [steps(d, dims), scales(d, own), sometimes(d, () => steps(d, own))],
      { axis: d.spell(axis), block_size },
    ];
  },
};
