// The report's account of training, on the profiles of real sessions.
import { readFileSync } from "node:fs";
import { parseProfile, summariseTraining } from "@emu/report";
import { expect, test } from "vitest";
import { emu, folderOf } from "./emu.js";
import { npz, perceptron, samples } from "./training.js";

const [BATCH, WIDTH, LAYERS] = [32, 8, 6];
const ACTIVATION = 4 * BATCH * WIDTH;

async function train(flags: string, name = "layer") {
  const { model, loss } = perceptron({ batch: BATCH, width: WIDTH, layers: LAYERS, name });
  const path = folderOf({ "m.onnx": model, "d.npz": npz(samples(2 * BATCH, WIDTH)) });
  const args = `train @m.onnx --data @d.npz --loss ${loss} --save @m.onnx --tiles 4 --profile @p.json ${flags}`;
  const { stdout } = await emu(args.split(" ").map((arg) => arg.replace(/@(.*)/, (_, file) => path(file))));
  return { stdout, path, profile: parseProfile(readFileSync(path("p.json"))) };
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
const PLAIN = "--option enableOutlining=false";

test.each([
  PLAIN,
  "--option outlineThreshold=-1",
  "--option autoRecomputation=Standard",
  "--ipus 2 --option enableGradientAccumulation=true --option accumulationFactor=2",
])("the passes and the layers add up to the profile's cycles: %s", async (flags) => {
  const { stdout, profile } = await train(`--json ${flags}`);
  const { step, steps } = JSON.parse(stdout);
  const { total, transfers, ...passes } = step.cycles;
  expect(step).toEqual(summariseTraining(profile));
  const ofSteps = sum(profile.steps.map(({ cycles }) => cycles.total));
  expect([total * steps, transfers + sum(Object.values(passes))]).toEqual([ofSteps, total]);
  expect(step.elapsedCycles * steps).toBe(profile.cycles.total);
  expect(step.elapsedCycles < total).toBe(flags.includes("--ipus"));
  expect(transfers * steps).toBeGreaterThanOrEqual(profile.exchange.hostCycles);
  for (const [pass, cycles] of Object.entries(passes)) {
    expect(cycles > 0, pass).toBe(pass !== "recomputation" || flags.includes("Recomputation"));
    expect(sum(step.layers.map((layer) => layer.cycles[pass])), pass).toBe(cycles);
  }
  expect(sum(step.layers.map(({ keptBytes }) => keptBytes))).toBe(step.kept.bytes);
});

test("each layer's input is kept, and fewer with recomputation", async () => {
  const { layers, kept } = summariseTraining((await train(PLAIN)).profile);
  const products = layers.filter(({ kind }) => kind === "MatMul");
  expect(products.map(({ name }) => name).sort()).toEqual([0, 1, 2, 3, 4, 5].map((i) => `layer${i}`));
  for (const { cycles } of products) expect(Math.min(cycles.forward, cycles.backward)).toBeGreaterThan(0);
  expect(layers.filter(({ cycles }) => cycles.update > 0).map(({ kind }) => kind)).toEqual(
    Array(LAYERS).fill("Tensor"),
  );
  // Beside those: the last layer's result, which is an output; the error; and the loss.
  expect(kept.bytes).toBe((LAYERS + 2) * ACTIVATION + 4);
  expect(kept.variables.map(({ layer }) => layer)).toContain("x");
  const recomputed = summariseTraining((await train(`${PLAIN} --option autoRecomputation=Standard`)).profile);
  expect(recomputed.kept.bytes).toBeLessThan(kept.bytes);
});

test("the terminal's summary has the passes, and names cannot control it", async () => {
  const { stdout, path } = await train(`${PLAIN} --report @page.html --trace @trace.json`, "\x1b[2J\n");
  expect(stdout).toMatch(
    /Each step .* cycles\n +forward .*%\n +backward .*%\n +update .*%\n +inputs and outputs/,
  );
  expect(stdout).toMatch(/Costliest layers +\\u001b\[2J\\u000a\d +forward [\d,]+, backward [\d,]+\n/);
  expect(stdout).toMatch(/Kept for backward +8,196 bytes in 9 variables/);
  expect(stdout).not.toContain("\x1b");
  expect(readFileSync(path("page.html"), "utf8")).toMatch(/^<!doctype html>/);
  expect(JSON.parse(readFileSync(path("trace.json"), "utf8")).traceEvents.length).toBeGreaterThan(0);
});
