// Trains a model with dropout on this instance's replicas, and prints their losses and the weights as JSON.
import { Adam, Builder, DataFlow, TrainingSession } from "@emu/popart";
import * as popdist from "@emu/popdist";
import { Target } from "@emu/poplar";

popdist.init();
const [replicas, first] = [popdist.getNumLocalReplicas(), popdist.getReplicaIndexOffset()];
const floats = (dims, start) => ({
  type: "float32",
  dims,
  data: Float32Array.from({ length: dims.reduce((a, b) => a * b) }, (_, i) => Math.sin(start + i)),
});

const builder = new Builder();
const { aiOnnx, aiGraphcore } = builder;
const x = builder.addInputTensor("FLOAT", [3, 7], "x");
// Each instance starts from other weights, until the broadcast.
const w = builder.addInitializedInputTensor(floats([7, 7], first), "w");
const scalar = (type, data) => aiOnnx.constant([], { value: { type, dims: [], data } });
const halfWhileTraining = [scalar("float32", Float32Array.of(0.5)), scalar("bool", Uint8Array.of(1))];
const [y, mask] = aiOnnx.dropout([aiOnnx.tanh([aiOnnx.matmul([x, w])]), ...halfWhileTraining], {
  numOutputs: 2,
});
const centred = aiOnnx.sub([y, aiGraphcore.replicatedallreduce([y], "Mean")]);
const loss = aiOnnx.reducemean([aiOnnx.mul([centred, centred])], { keepdims: 0 });

const session = new TrainingSession({
  fnModel: builder.getModelProto(),
  loss,
  optimizer: new Adam(),
  dataFlow: new DataFlow(1, [loss, mask]),
  target: Target.createIPUTarget(replicas, "ipu2", { tilesPerIPU: 4 }),
  engineOptions: { threads: 1 },
  userOptions: {
    enableReplicatedGraphs: true,
    replicatedGraphCount: replicas,
    enableDistributedReplicatedGraphs: true,
    globalReplicationFactor: popdist.getNumTotalReplicas(),
    globalReplicaOffset: first,
  },
});
session.broadcastWeights();
const dims = replicas > 1 ? [replicas, 3, 7] : [3, 7];
const last = [0, 1, 2].map((step) => session.run({ x: floats(dims, 100 * step + 21 * first) })).at(-1);
const weights = [...session.readWeights().w.data];
console.log(JSON.stringify({ losses: [...last[loss].data], masks: last[mask].data.join(""), weights }));
