// Trains a model for some epochs, a batch in each step, as digits.py does.
import { readFileSync } from "node:fs";
import { SGD, TrainingSession } from "@emu/popart";

const [model, folder, epochs, bound] = process.argv.slice(2);
const read = (name, Kind) => new Kind(new Uint8Array(readFileSync(`${folder}/${name}`)).buffer);
const [images, labels] = [read("x", Float32Array), read("label", BigInt64Array)];
const batches = labels.length / 32;
const session = new TrainingSession({
  fnModel: model,
  loss: "loss",
  optimizer: new SGD({ defaultLearningRate: [0.02, true], defaultMomentum: [0.9, true] }),
});
let total = 0;
for (let epoch = 0; epoch < Number(epochs); epoch++) {
  total = 0;
  for (let i = 0; i < batches; i++)
    total += session.run({
      x: { type: "float32", data: images.subarray(i * 2048, (i + 1) * 2048), dims: [32, 1, 8, 8] },
      label: { type: "int64", data: labels.subarray(i * 32, (i + 1) * 32), dims: [32] },
    }).loss.data[0];
}
if (!(total / batches < Number(bound))) throw new Error(`The last epoch's mean loss is ${total / batches}.`);
