import { readFileSync } from "node:fs";
import { InferenceSession } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { expectClose, hasShared, sharedPath } from "@emu/testing";
import { expect, test } from "vitest";
import { openTensorFile } from "../../src/tensor-files/read.js";
import { folderOf, spawnEmu } from "../emu.js";

const digits = (file: string) => sharedPath("training", "digits", file);
const [BATCH, PIXELS, CLASSES] = [32, 64, 10];

test.skipIf(!hasShared)("emu train takes the digits to 93%", async () => {
  const saved = folderOf({})("trained.onnx");
  const flags = "--loss loss --lr 0.02 --momentum 0.9 --epochs 15 --json".split(" ");
  const trained = spawnEmu([
    "train",
    digits("model.onnx"),
    "--data",
    digits("train.npz"),
    "--save",
    saved,
    ...flags,
  ]);
  expect(trained.status, trained.stderr).toBe(0);
  const { meanLossByEpoch } = JSON.parse(readFileSync(digits("expected.json"), "utf8"));
  // Later epochs follow the rounding of the earlier ones.
  expectClose(JSON.parse(trained.stdout).losses.slice(0, 2), meanLossByEpoch.slice(0, 2), 1e-3, 0);

  const arrays = await openTensorFile(digits("test.npz"));
  const read = (id, type) => arrays.find(({ name }) => name === id).read(type).tensor;
  const [images, labels] = [toHostTensor(read("x", "float32")).data, read("label", "int64").numbers()];
  using session = new InferenceSession({ fnModel: saved });
  let correct = 0;
  for (let first = 0; first < labels.length; first += BATCH) {
    const data = new Float32Array(BATCH * PIXELS);
    data.set(images.subarray(first * PIXELS, (first + BATCH) * PIXELS));
    const { logits } = session.run({
      x: { type: "float32", dims: [BATCH, 1, 8, 8], data },
      label: { type: "int64", dims: [BATCH], data: new BigInt64Array(BATCH) },
    });
    for (const [row, label] of labels.slice(first, first + BATCH).entries()) {
      const scores = logits.data.subarray(row * CLASSES, (row + 1) * CLASSES);
      if (scores.indexOf(Math.max(...scores)) === label) correct++;
    }
  }
  expect(correct / labels.length).toBeGreaterThanOrEqual(0.93);
});
