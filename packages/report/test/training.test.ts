import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { summariseTraining } from "../src/index.js";
import { emptyProfile, profileOf, trainingProfile } from "./profiles.js";

test("a step's cycles are split by pass and by layer, as the mean of the runs", () => {
  const profile = trainingProfile({ runs: 3 });
  const [first, second, again, gradient, update] = profile.steps
    .filter(({ label }) => label === "Execute")
    .map(({ cycles }) => cycles.total / 3);
  const { cycles, layers } = summariseTraining(profile);
  const later = { recomputation: again, backward: gradient };
  expect(cycles).toEqual({
    forward: first + second,
    ...later,
    update,
    transfers: 0,
    total: profile.cycles.total / 3,
  });
  expect(layers).toMatchObject([
    { name: "second", kind: "Expand", cycles: { forward: second, ...later, update: 0 }, keptBytes: 0 },
    { name: "w", cycles: { forward: 0, update }, keptBytes: 0 },
    { name: "first", cycles: { forward: first, backward: 0 }, keptBytes: 40 },
  ]);
});

test("only what crosses into the backward pass is kept", () => {
  const profile = trainingProfile();
  const variable = profile.variables.findIndex(({ name }) => name === "first/out");
  const sizes = { bytes: 40, bytesOnFullestTile: 40 };
  expect(summariseTraining(profile).kept).toEqual({
    point: 2,
    fullestTile: 0,
    ...sizes,
    variables: [{ name: "first/out", variable, layer: "first", ...sizes }],
  });
});

test("with no run, the figures are those of one pass", () => {
  const profile = trainingProfile({ runs: 0 });
  const { cycles, kept } = summariseTraining(profile);
  // Steps share phases.
  const phases = profile.steps.flatMap((step) => step.phases.map((index) => profile.phases[index]));
  expect(cycles.total).toBe(phases.reduce((total, phase) => total + phase.cycles, 0));
  expect(kept).toEqual(summariseTraining(trainingProfile()).kept);
});

test("other profiles have no summary, even with Blocks of the same names", () => {
  const lookalike = trainingProfile();
  for (const context of lookalike.debug) delete context.values.category;
  for (const profile of [profileOf(), emptyProfile(), lookalike])
    expect(summariseTraining(profile)).toBeUndefined();
  expect(thrownBy(() => summariseTraining({})).code).toBe("invalid-profile");
});
