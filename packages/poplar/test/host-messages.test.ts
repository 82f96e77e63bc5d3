import { expect, it } from "vitest";
import { didYouMean } from "../src/base/nearest.js";
import { DeviceManager, Engine, Float16Array, HALF, halfBits, Sequence, Target } from "../src/index.js";
import { isHostData } from "../src/target/host-data.js";
import { constant, graphOf, thrownBy } from "./support.js";

const KNOWN = ["x", "axis", "input_ids", "attention_mask", "debug.instrument", "sum:0"];

it.each([
  ["X", "x"],
  ["xx", "x"],
  ["axes", "axis"],
  ["aixs", "axis"],
  ["inputIds", "input_ids"],
  ["mask", "attention_mask"],
  ["instrument", "debug.instrument"],
  ["sum", "sum:0"],
  ["my_input_ids", "input_ids"],
])("takes %s for %s", (given, meant) => {
  expect(didYouMean(given, KNOWN)).toBe(` Did you mean "${meant}"?`);
});

it.each(["", "y", "bias", "token_type_ids", "labels", "taxis_and_buses"])(
  "finds nothing near %j",
  (given) => {
    expect(didYouMean(given, KNOWN)).toBe("");
  },
);

it("gives the bits of halves as a native array in the same memory", () => {
  const graph = graphOf();
  graph.createHostRead("x", constant(graph, HALF, [0, 1, -2]));
  const halves = new Engine(graph, new Sequence()).readTensor("x").subarray(1);
  expect(structuredClone(halfBits(halves))).toEqual(Uint16Array.of(0x3c00, 0xc000));
  halfBits(halves)[0] = 0x3800;
  expect(halves[0]).toBe(0.5);
  expect(halfBits(new Float16Array(0))).toEqual(new Uint16Array(0));
  expect(thrownBy(() => halfBits(new Float32Array(1))).code).toBe("type-mismatch");
  expect(thrownBy(() => halfBits([1])).code).toBe("invalid-argument");
});

it("does not take a DataView for an array", () => {
  expect([new DataView(new ArrayBuffer(4)), Buffer.alloc(4)].map(isHostData)).toEqual([false, true]);
});

it("says how replicas get past the limit on IPUs", () => {
  for (const make of [() => Target.createIPUTarget(128), () => new DeviceManager().getDevices("IPU", 128)])
    expect(thrownBy(make).message).toMatch(/from 1 to 64, but is 128\..*replicas.*emu poprun/);
});
