import { Builder, type HostTensor, TensorInfo } from "@emu/popart";
import { sum } from "@emu/poplar/internal";
import { randomTensor } from "../run/random-tensor.js";

/** A model with its inputs. */
export interface Demo {
  readonly description: string;
  readonly model: Uint8Array;
  readonly feeds: Record<string, HostTensor>;
}

const LENGTHS = [61, 12, 40, 27, 5, 64, 33, 14];
const PADDED_LENGTH = 64;
const FEATURES = 256;
const UNITS = 128;

/** Packs padded sequences end to end with SequenceSlice, so that a dense layer works on no padding. */
export function buildDemo(): Demo {
  const [paddedRows, packedRows] = [LENGTHS.length * PADDED_LENGTH, sum(LENGTHS)];
  const builder = new Builder();
  const feeds: Record<string, HostTensor> = {};
  const fed = (name: string, type: "FLOAT" | "UINT32", tensor: HostTensor): string => {
    const id = builder.addInputTensor(new TensorInfo(type, tensor.dims), name);
    feeds[id] = tensor;
    return id;
  };
  const perSequence = (name: string, value: (length: number, i: number) => number): string =>
    fed(name, "UINT32", { type: "uint32", data: Uint32Array.from(LENGTHS, value), dims: [LENGTHS.length] });
  const weight = (name: string, dims: number[], bound: number): string =>
    builder.addInitializedInputTensor(randomTensor(name, "float32", dims, [-bound, bound]), name);

  const tokens = fed("tokens", "FLOAT", randomTensor("tokens", "float32", [paddedRows, FEATURES]));
  const lengths = perSequence("lengths", (length) => length);
  const paddedOffsets = perSequence("paddedOffsets", (_, i) => i * PADDED_LENGTH);
  const packedOffsets = perSequence("packedOffsets", (_, i) => sum(LENGTHS.slice(0, i)));
  const buffer = weight("buffer", [packedRows, FEATURES], 0);

  const slices = [tokens, buffer, lengths, paddedOffsets, packedOffsets];
  const packed = builder.aiGraphcore.sequenceslice(slices, { zeroUnused: true }, "pack");
  const weighed = builder.aiOnnx.matmul([packed, weight("weights", [FEATURES, UNITS], 0.1)], {}, "dense");
  const biased = builder.aiOnnx.add([weighed, weight("bias", [UNITS], 0.1)], {}, "bias");
  builder.addOutputTensor(builder.aiOnnx.relu([biased], {}, "activation"));

  return {
    description: `${LENGTHS.length} sequences, packed from ${paddedRows} rows to ${packedRows}, then a dense layer`,
    model: builder.getModelProto(),
    feeds,
  };
}
