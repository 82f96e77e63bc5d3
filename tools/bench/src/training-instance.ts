/** An instance of `emu poprun` that trains a ResNet-8 on 32×32 images: one step, and one reply, for each line on stdin. */
import { createInterface } from "node:readline";
import { Seeded } from "@emu/conformance";
import { Builder, SGD, TrainingSession } from "@emu/popart";
import * as popdist from "@emu/popdist";
import { Target } from "@emu/poplar";
import { isCompilingKernels, product } from "@emu/poplar/internal";

export interface Reply {
  /** Every replica's. */
  losses: number[];
  isCompiling: boolean;
}

const BATCH = 32;
const IMAGE = [3, 32, 32];
const CLASSES = 10;

function resnet(random: Seeded): { model: Uint8Array; loss: string } {
  const builder = new Builder();
  const { aiOnnx: op } = builder;
  const weight = (dims: number[]): string => {
    const limit = Math.sqrt(3 / product(dims.slice(1)));
    return builder.addInitializedInputTensor({
      type: "float32",
      dims,
      data: random.floats(product(dims), -limit, limit),
    });
  };
  const conv = (x: string, from: number, to: number, size: number, stride: number): string =>
    op.conv([x, weight([to, from, size, size])], {
      pads: Array(4).fill((size - 1) / 2),
      strides: [stride, stride],
    });
  let x = op.relu([conv(builder.addInputTensor("FLOAT", [BATCH, ...IMAGE], "x"), 3, 32, 3, 1)]);
  for (const [from, to, stride] of [
    [32, 32, 1],
    [32, 64, 2],
    [64, 128, 2],
  ]) {
    const branch = conv(op.relu([conv(x, from, to, 3, stride)]), to, to, 3, 1);
    x = op.relu([op.add([branch, stride === 1 ? x : conv(x, from, to, 1, stride)])]);
  }
  const logits = op.gemm([op.flatten([op.globalaveragepool([x])]), weight([CLASSES, 128])], { transB: 1 });
  const [loss] = op.softmaxcrossentropyloss([logits, builder.addInputTensor("INT32", [BATCH], "label")], {
    numOutputs: 1,
  });
  builder.addOutputTensor(loss);
  return { model: builder.getModelProto(), loss };
}

popdist.init();
const [total, local, offset] = [
  popdist.getNumTotalReplicas(),
  popdist.getNumLocalReplicas(),
  popdist.getReplicaIndexOffset(),
];
const random = new Seeded(1);
const { model, loss } = resnet(random);
const session = new TrainingSession({
  fnModel: model,
  loss,
  optimizer: new SGD({ defaultLearningRate: 0.01, defaultMomentum: 0.9 }),
  target: Target.createIPUTarget(local, "ipu2"),
  userOptions: {
    enableReplicatedGraphs: true,
    replicatedGraphCount: local,
    enableDistributedReplicatedGraphs: true,
    globalReplicationFactor: total,
    globalReplicaOffset: offset,
  },
  engineOptions: { threads: Number(process.argv[2]) },
});

const size = BATCH * product(IMAGE);
const outer = local > 1 ? [local, BATCH] : [BATCH];
const images = random.floats(total * size, -1, 1).slice(offset * size, (offset + local) * size);
const labels = Int32Array.from({ length: local * BATCH }, (_, i) => (offset * BATCH + i) % CLASSES);
const feeds = {
  x: { type: "float32", data: images, dims: [...outer, ...IMAGE] },
  label: { type: "int32", data: labels, dims: outer },
} as const;

// The first reply then follows from an update.
session.run(feeds);
const isFirst = popdist.getInstanceIndex() === 0;
const lines = isFirst ? createInterface(process.stdin)[Symbol.asyncIterator]() : undefined;
while (popdist.broadcast(Uint8Array.of((await lines?.next())?.done ? 0 : 1))[0]) {
  const losses = [...popdist.allGather(session.run(feeds)[loss].data as Float32Array)];
  const [compiling] = popdist.allReduceSum(Int32Array.of(Number(isCompilingKernels())));
  if (isFirst) console.log(JSON.stringify({ losses, isCompiling: compiling > 0 } satisfies Reply));
}
