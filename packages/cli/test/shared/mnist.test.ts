import { readFileSync } from "node:fs";
import { decodeTensorProto } from "@emu/popart/internal";
import { expectClose, hasShared, sharedPath } from "@emu/testing";
import { expect, test } from "vitest";
import { spawnEmu } from "../emu.js";

const mnist = (...parts: string[]) => sharedPath("models", "mnist", ...parts);

test.skipIf(!hasShared).each([0, 1, 2, 3])("emu run names the digit of MNIST's data set %i", (set) => {
  const name = `test_data_set_${set}`;
  const { status, stdout, stderr } = spawnEmu([
    "run",
    mnist("model.onnx"),
    "--inputs",
    mnist(name),
    "--json",
  ]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  const [{ argMax, values }] = JSON.parse(stdout).outputs;
  expect(argMax).toEqual([JSON.parse(readFileSync(mnist("labels.json"), "utf8"))[name]]);
  const expected = decodeTensorProto(readFileSync(mnist(name, "output_0.pb"))).data as Float32Array;
  expectClose(values, expected, 0, 1e-5 + 1e-3 * Math.max(...expected.map(Math.abs)));
});
