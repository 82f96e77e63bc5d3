import { hasShared } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { runCase } from "../../src/run-case.js";
import { lightNetworks, trainedModels } from "../../src/suites/suites.js";

describe.skipIf(!hasShared)("a trained model gives its expected outputs", () => {
  for (const model of hasShared ? trainedModels() : []) {
    test(model.name, async () => expect(await runCase(model)).toBeUndefined());
    test(`${model.name}, checked`, async () => expect(await runCase(model, { check: true })).toBeUndefined());
    test(`${model.name}, on 64 tiles`, async () =>
      expect(await runCase(model, { tiles: 64 })).toBeUndefined());
  }
});

describe.skipIf(!hasShared)("an ImageNet network with seeded weights agrees with onnxruntime-web", () => {
  for (const network of hasShared ? lightNetworks() : [])
    test(network.name, async () => expect(await runCase(network)).toBeUndefined());
});
