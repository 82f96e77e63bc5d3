import { expect, test } from "vitest";
import { renderTrace } from "../src/index.js";
import { networkProfile } from "./network.js";
import { pipelineProfile } from "./pods.js";
import { outOfMemoryProfile } from "./profiles.js";
import { remarksOn } from "./remarks.js";

test.each([
  [0, "8 tiles that tie"],
  [1, "8 tiles that nearly tie"],
  [200, "tile 11"],
])("with %i more cycles on one tile, the observations and Perfetto blame %s", (extra, blamed) => {
  const profile = networkProfile({ extra });
  expect(remarksOn(profile)).toContainEqual(
    expect.stringContaining(`n159 waits for ${blamed}, in a compute set`),
  );
  const { traceEvents } = JSON.parse(renderTrace(profile));
  expect(traceEvents.find(({ name }) => name === "Compute").args.slowest).toBe(blamed);
});

test.each([
  [0, /^3 tiles that tie are over by 158 KiB each\. The largest thing on one of them is large\/out/],
  [8, /^3 tiles that nearly tie are over by up to 158 KiB each\./],
])("tiles that overflow within %i bytes of each other are counted, not named", (less, remark) => {
  const profile = outOfMemoryProfile();
  const { byTile } = profile.memory;
  byTile.fill(byTile[1] - less, 2, 4);
  expect(remarksOn(profile)[0]).toMatch(remark);
});

test("IPUs that hold a pipeline up together are all named", () => {
  expect(remarksOn(pipelineProfile({ loads: [4000, 1000, 4000, 1000], depth: 20 }))).toContainEqual(
    expect.stringMatching(/^IPUs 0 and 2, with stages 0 and 2, hold the pipeline up: each takes about 4,000/),
  );
});

test("the costliest operation says when others cost as much", () => {
  expect(remarksOn(pipelineProfile())).toContainEqual(
    expect.stringMatching(/^layer0 takes .* It ties with 2 others\.$/),
  );
});
