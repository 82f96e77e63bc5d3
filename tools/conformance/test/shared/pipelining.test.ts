import { DataFlow, InferenceSession } from "@emu/popart";
import { Target } from "@emu/poplar";
import { hasShared, sharedPath } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { architectures } from "../../src/suites/suites.js";

describe.skipIf(!hasShared)("pipelining", () => {
  test("BERT-base over four stages at depth 16 takes at most half the cycles of those stages in turn", () => {
    const cyclesOf = (batches, enablePipelining) => {
      using session = new InferenceSession({
        fnModel: sharedPath("networks", "bert-base.onnx"),
        target: Target.createIPUTarget(4),
        dataFlow: new DataFlow(batches),
        userOptions: { enablePipelining },
        onWarning: (message) => expect.fail(message),
      });
      const data = Int32Array.from({ length: batches * 128 }, (_, i) => 10 * i);
      session.run({ x: { type: "int32", dims: batches > 1 ? [batches, 1, 128] : [1, 128], data } });
      return session.getProfile().cycles.total;
    };
    // In turn, every batch takes what the first does.
    expect(cyclesOf(16, true)).toBeLessThanOrEqual((16 * cyclesOf(1, false)) / 2);
  });

  for (const testCase of hasShared ? architectures() : [])
    test(`${testCase.name} gives the bits of its three stages in turn`, async () => {
      const { model, dataSets } = await testCase.load();
      const depth = 4;
      const feeds = Object.entries(dataSets[0].feeds).map(([name, { type, dims, data }]) => {
        // Integers may decide a shape, so only the floats differ between the batches.
        const shift = (i) =>
          type.startsWith("float") && !testCase.name.includes("nms") ? Math.floor(i / data.length) : 0;
        const all = new data.constructor(depth * data.length).map(
          (_, i) => data[(i + shift(i)) % data.length],
        );
        return [name, { type, dims: [depth, ...dims], data: all }];
      });
      const [plain, piped] = [false, true].map((enablePipelining) => {
        using session = new InferenceSession({
          fnModel: model,
          target: Target.createIPUTarget(3, "ipu2", { tilesPerIPU: 4 }),
          dataFlow: new DataFlow(depth),
          engineOptions: { threads: 1, check: enablePipelining },
          userOptions: { enablePipelining },
          onWarning: (message) => expect.fail(message),
        });
        return session.run(Object.fromEntries(feeds));
      });
      expect(piped).toEqual(plain);
    });
});
