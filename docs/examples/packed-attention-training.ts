// Trains the two weights of packed-attention.ts, as a smaller PopART model. The gradients pass through SequenceSlice, and
// the lengths are inputs, so another packing compiles nothing. Argument: [a file for the first step, as JSON].
import { writeFileSync } from "node:fs";
import { Adam, Builder, DataFlow, type HostTensor, TrainingSession } from "@emu/popart";
import { Target } from "@emu/poplar";

const [ROWS, WIDTH, HEADS, LONGEST, PER_TURN] = [128, 16, 4, 32, 2];
const LENGTHS = [1, 2, 8, 16, 32, 16, 32, 2];
const STEPS = 100;

let state = 42;
function uniform(dims: number[], limit: number): HostTensor {
  const data = Float32Array.from({ length: dims[0] * dims[1] }, () => {
    state = (state * 48271) % 2147483647;
    return limit * (state / 2 ** 30 - 1);
  });
  return { type: "float32", dims, data };
}
const unsigned = (values: number[]): HostTensor => ({
  type: "uint32",
  dims: [values.length],
  data: Uint32Array.from(values),
});

const builder = new Builder({ opsets: { "ai.onnx": 21 } });
const { aiOnnx, aiGraphcore } = builder;
const ints = (...values: number[]): string =>
  aiOnnx.constant([], {
    value: { type: "int64", dims: [values.length], data: BigInt64Array.from(values, BigInt) },
  });
const zeros = (...dims: number[]): string => aiOnnx.constantofshape([ints(...dims)]);
const shuffled = (id: string, dims: number[], perm: number[]): string =>
  aiOnnx.transpose([aiOnnx.reshape([id, ints(...dims)])], { perm });

const tokens = builder.addInputTensor("FLOAT", [ROWS, WIDTH], "tokens");
const [lengths, starts] = ["lengths", "starts"].map((name) =>
  builder.addInputTensor("UINT32", [LENGTHS.length], name),
);
const inWeights = builder.addInitializedInputTensor(uniform([WIDTH, HEADS * 3 * WIDTH], 0.1), "inWeights");
const outWeights = builder.addInitializedInputTensor(uniform([HEADS * WIDTH, WIDTH], 0.1), "outWeights");

const qkv = aiOnnx.matmul([tokens, inWeights]);
const paddedAt = aiOnnx.constant([], { value: unsigned([0, LONGEST]) });
let attended = zeros(ROWS, HEADS * WIDTH);
// A Loop has no gradient, so each turn is written out.
for (let first = 0; first < LENGTHS.length; first += PER_TURN) {
  const [n, packedAt] = [lengths, starts].map((id) =>
    aiOnnx.slice([id, ints(first), ints(first + PER_TURN)]),
  );
  const room = zeros(PER_TURN * LONGEST, HEADS * 3 * WIDTH);
  const unpacked = aiGraphcore.sequenceslice([qkv, room, n, packedAt, paddedAt], { zeroUnused: 1 });
  const parts = shuffled(unpacked, [PER_TURN, LONGEST, HEADS, 3, WIDTH], [3, 0, 2, 1, 4]);
  const [q, k, v] = aiOnnx.split([parts], { num_outputs: 3 });
  const [kT, vT] = [k, v].map((id) => aiOnnx.transpose([id], { perm: [0, 1, 2, 4, 3] }));
  const mixed = aiOnnx.matmul([vT, aiOnnx.matmul([q, kT])]);
  const byToken = aiOnnx.flatten([shuffled(mixed, [PER_TURN, HEADS, WIDTH, LONGEST], [0, 3, 1, 2])], {
    axis: 2,
  });
  attended = aiGraphcore.sequenceslice([byToken, attended, n, paddedAt, packedAt], { zeroUnused: 0 });
}
// The layer learns to give its tokens back.
const error = aiOnnx.sub([aiOnnx.matmul([attended, outWeights]), tokens]);
const loss = aiOnnx.reducemean([aiOnnx.mul([error, error])], { keepdims: 0 });

const session = new TrainingSession({
  fnModel: builder.getModelProto(),
  loss,
  optimizer: new Adam({ defaultLearningRate: [0.01, true] }),
  dataFlow: new DataFlow(1, [loss, `Gradient___${inWeights}`, `Gradient___${outWeights}`]),
  target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 16 }),
});
const offsets = LENGTHS.map((_, i) => LENGTHS.slice(0, i).reduce((a, b) => a + b, 0));
const feeds = {
  [tokens]: uniform([ROWS, WIDTH], 1),
  [lengths]: unsigned(LENGTHS),
  [starts]: unsigned(offsets),
};
const weights = session.readWeights();
for (let step = 0; step <= STEPS; step++) {
  const results = session.run(feeds);
  if (step % 20 === 0) console.log(`step ${step}: loss ${Number(results[loss].data[0]).toFixed(4)}`);
  if (step === 0 && process.argv[2]) {
    const tensors = { ...feeds, ...weights, ...results };
    const listed = (_: string, value: unknown): unknown =>
      ArrayBuffer.isView(value) ? [...(value as Float32Array)] : value;
    writeFileSync(process.argv[2], JSON.stringify(tensors, listed));
  }
}
session.dispose();
