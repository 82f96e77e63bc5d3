import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Adam, Builder, DataFlow, Literal, SGD, TensorInfo, TrainingSession } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { Target } from "@emu/poplar";
import { describe, expect, onTestFinished, test } from "vitest";
import { Batches } from "../src/train/batches.js";
import { emu, folderOf } from "./emu.js";
import { npz, perceptron, samples } from "./training.js";

const { model, loss } = perceptron();
const data = samples(16);

/** `emu train m.onnx --data d.npz --save out.onnx …` among `files`. An argument's `@` stands for their folder. */
function project(files = {}) {
  const path = folderOf({ "m.onnx": model, "d.npz": npz(data), ...files });
  const argsOf = (args = "", from = "m.onnx") =>
    `train @${from} --data @d.npz --loss ${loss} --save @out.onnx --tiles 4 ${args}`
      .trim()
      .split(/ +/)
      .map((arg) => arg.replace(/@(.*)/, (_, name) => path(name)));
  const train = async (args = "", from = "m.onnx", isTTY = false) => {
    const result = await emu(argsOf(args, from), isTTY);
    return { ...result, json: () => JSON.parse(result.stdout) };
  };
  return { path, argsOf, train, read: (name = "out.onnx") => new Uint8Array(readFileSync(path(name))) };
}

/** The same steps over `data`, by a session. */
function bySession(optimizer, steps: number, factor = 1) {
  using session = new TrainingSession({
    fnModel: model,
    loss,
    optimizer,
    dataFlow: new DataFlow(1, [loss]),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }),
    userOptions: { enableGradientAccumulation: factor > 1, accumulationFactor: factor },
  });
  const losses = Array.from({ length: steps }, (_, step) => {
    const start = (12 * factor * step) % 48;
    const [x, y] = [data.x, data.y].map((array) => ({
      type: "float32",
      dims: factor > 1 ? [factor, 4, 3] : [4, 3],
      data: toHostTensor(array).data.slice(start, start + 12 * factor),
    }));
    return [...session.run({ x, y })[loss].data];
  }).flat();
  return { losses, checkpoint: session.getModelProto() };
}

const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;
const plain = () => new SGD({ defaultLearningRate: 0.01 });
const ACCUMULATE = "--option enableGradientAccumulation=true --option accumulationFactor=4";

test.each([
  ["", plain(), 1],
  ["--lr 0.1 --momentum 0.9", new SGD({ defaultLearningRate: 0.1, defaultMomentum: 0.9 }), 1],
  ["--optimizer adam", new Adam({ defaultLearningRate: 0.001 }), 1],
  ["--optimizer adam --momentum 0.5", new Adam({ defaultLearningRate: 0.001, defaultBeta1: 0.5 }), 1],
  [ACCUMULATE, plain(), 4],
  ["--option enableReplicatedGraphs=true --option replicatedGraphCount=4", plain(), 4],
  ["--check --option autoRecomputation=Standard", plain(), 1],
])("gives a session's losses and checkpoint: %s", async (args, optimizer, factor) => {
  const { train, read } = project();
  const { status, json } = await train(`--epochs 2 --json ${args}`);
  const { losses, checkpoint } = bySession(optimizer, 8 / factor, factor);
  expect([status, json().steps, json().interrupted]).toEqual([0, 8 / factor, false]);
  expect(json().losses).toEqual([0, 4].map((at) => expect.closeTo(mean(losses.slice(at, at + 4)), 12)));
  expect(read()).toEqual(checkpoint);
});

test.each(["--momentum 0.9", "--optimizer adam"])("resumes in place with the same bits: %s", async (args) => {
  const { train, read } = project();
  await train(`${args} --epochs 3`);
  await train(`${args} --epochs 1 --save @m.onnx`);
  await train(`${args} --epochs 2 --save @m.onnx`);
  expect(read("m.onnx")).toEqual(read());
});

test("each epoch gets a plain line, and only a terminal gets a bar", async () => {
  const { train } = project();
  const piped = await train("--epochs 2");
  expect(piped.stdout).toMatch(
    /^Epoch 1\/2: loss 0\.\d+\nEpoch 2\/2: loss 0\.\d+\nModel .*Trained +8 steps of 4 samples/s,
  );
  expect(piped.stderr).toBe("");
  const shown = await train("--epochs 2", "m.onnx", true);
  expect(shown.stdout).toBe(piped.stdout);
  expect(shown.stderr).toMatch(/Epoch 2\/2 █{5}░{15} 1\/4 {2}loss/);
  expect(shown.stderr.endsWith("\r\x1b[K")).toBe(true);
});

test("a partial batch and a conversion get notes, and --dim is the batch size", async () => {
  const files = { "m.onnx": perceptron({ batch: "n" }).model, "d.npz": npz(samples(17, 3, "float64")) };
  const { stderr, json } = await project(files).train("--dim n=5 --json");
  expect(json()).toMatchObject({ steps: 3, batchSize: 5 });
  expect(stderr).toMatch(
    /"x".*from float64 to float32.*"y".*left out of each epoch: 2 samples, for a batch of 5/s,
  );
});

describe("--shuffle", () => {
  test("follows the seed", async () => {
    const { train } = project();
    const losses = [];
    for (const args of ["", "--shuffle", "--shuffle", "--shuffle --option prng.seed=7"])
      losses.push((await train(`--json ${args}`)).json().losses[0]);
    expect(losses[1]).toBe(losses[2]);
    expect(new Set(losses).size).toBe(3);
  });

  test("takes each sample once, whole, in another order in each epoch", () => {
    const ids = Array.from({ length: 24 }, (_, i) => i);
    const arrays = new Map([
      [
        "x",
        Literal.of(
          "float16",
          [24, 2],
          ids.flatMap((i) => [i, i]),
        ),
      ],
      ["label", Literal.of("int64", [24], ids)],
      ["scalar", Literal.of("float32", [], [7])],
    ]);
    const batches = new Batches({ arrays, count: 24, batchSize: 3 }, 2, 1, 0);
    const orders = [1, 2, 3].map((epoch) =>
      [...batches.inEpoch(epoch)].flatMap((indices) => {
        const [x, label, scalar] = batches.feedsOf(indices).values();
        expect([x.dims, label.dims, scalar.numbers()]).toEqual([
          [2, 3, 2],
          [2, 3],
          [7, 7],
        ]);
        expect(x.numbers()).toEqual(label.numbers().flatMap((i) => [i, i]));
        return label.numbers();
      }),
    );
    for (const order of orders) expect(order.toSorted((a, b) => a - b)).toEqual(ids);
    expect(new Set([ids, ...orders].map(String)).size).toBe(4);
  });
});

describe("what is not finite is never saved:", () => {
  async function failure(args: string, files = {}) {
    const { train, path } = project({ "out.onnx": "earlier", ...files });
    const { status, stderr } = await train(args);
    expect([status, readFileSync(path("out.onnx"), "utf8")]).toEqual([1, "earlier"]);
    return stderr;
  }
  const poisoned = {
    "d.npz": npz({ ...data, y: Literal.of("float32", [16, 3], data.y.numbers().with(28, NaN)) }),
  };

  test("a NaN in the data", async () =>
    expect(await failure("", poisoned)).toMatch(
      /\[diverged\].* NaN in epoch 1, step 3 of 4.*"y".* index 9\./,
    ));

  test("a loss that overflows", async () =>
    expect(await failure("--lr 1e20")).toMatch(/\[diverged\].* in epoch 1, step 2 of 4.*--lr/));

  test("--check-floats names the node, or the input where no node made the NaN", async () => {
    expect(await failure("--lr 1e20 --check-floats")).toMatch(
      /\[floating-point\]: In epoch 1, step 2 of 4: .*"square"/s,
    );
    expect(await failure("--check-floats", poisoned)).toMatch(/step 3 of 4.*"y" has NaN/);
  });

  test("weights that the last step spoils", async () =>
    expect(await failure("--lr 1e39", { "d.npz": npz(samples(4)) })).toMatch(
      /\[diverged\].*"w0".*step 1 of 1/,
    ));
});

function weightless() {
  const builder = new Builder();
  builder.aiOnnx.reducemean([builder.addInputTensor(new TensorInfo("float32", [4, 3]), "x")], {}, "loss");
  return builder.getModelProto();
}

const holding = (arrays) => ({ "d.npz": npz(arrays) });
const symbolic = { "m.onnx": perceptron({ batch: "n" }).model };

test.each([
  ["--save @d.npz/out.onnx", {}, 1, /write-failed.*--save/],
  ["--save @", {}, 1, /write-failed.*folder/],
  ["--report @m.onnx/page.html", {}, 1, /write-failed.*--report/],
  ["--save @d.npz", {}, 2, /usage.*--data and --save/],
  ["--profile @out.onnx", {}, 2, /usage.*--save and --profile/],
  ["--data @m.onnx", {}, 2, /usage.*\.npz/],
  ["", holding({ x: data.x }), 1, /missing-input.*no array for "y"/],
  ["", holding({ x: data.x, Y: data.y }), 1, /unknown-input.*"Y".*"y"/],
  ["", holding({ x: data.x, y: samples(15).y }), 1, /shape-mismatch.*16 samples.*"y" has 15/],
  ["", holding(samples(3)), 1, /too-few-samples.*3 samples.*batch of 4/],
  ["", holding(samples(0)), 1, /too-few-samples/],
  [ACCUMULATE, holding(samples(15)), 1, /too-few-samples.*4 × 4/],
  ["", holding(samples(16, 2)), 1, /shape-mismatch.*\[16, 2\].*\[samples, 3\]/],
  ["", holding(samples(16, 3, "int32")), 1, /type-mismatch.*int32/],
  ["", symbolic, 1, /unbound-dim.*--dim n=32/],
  ["--dim n=0", symbolic, 2, /batch size/],
  ["", { "m.onnx": weightless() }, 1, /no-gradient.*no weights/],
  ["--loss loss", {}, 2, /unknown-tensor.*no loss called "loss".*"loss:0"/],
  ["--loss error:0", {}, 1, /invalid-loss/],
  ["--option accumulationFactor=2", {}, 2, /invalid-option.*enableGradientAccumulation/],
  ...[
    "--lr 0",
    "--lr -1",
    "--lr NaN",
    "--lr Infinity",
    "--momentum 1",
    "--epochs 0",
    "--epochs 1.5",
    "--optimizer lion",
  ].map((args) => [args, {}, 2, /usage/]),
])("refuses before it compiles: %s (%#)", async (args, files, status, message) => {
  const { train, path } = project(files);
  const result = await train(args, "m.onnx", true);
  expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) });
  expect(result.stderr).not.toMatch(/Compiling|Running/);
  expect(readdirSync(path()).sort()).toEqual(["d.npz", "m.onnx"]);
});

test("a model that does not fit gets advice for training, and a profile", async () => {
  const wide = { "m.onnx": perceptron({ width: 400 }).model, "d.npz": npz(samples(4, 400)) };
  const { train, path } = project(wide);
  const { status, stderr } = await train("--tiles 1 --profile @p.json");
  expect([status, existsSync(path("p.json")), existsSync(path("out.onnx"))]).toEqual([1, true, false]);
  expect(stderr).toMatch(/out-of-memory.*--tiles 1472/s);
  expect(stderr).not.toContain("--fp16");
});

test.each(["SIGINT", "SIGTERM"])("%s, even twice, saves the last whole step", async (signal) => {
  const { argsOf, read, path } = project();
  const program = fileURLToPath(new URL("../bin/emu.js", import.meta.url));
  const child = spawn(process.execPath, [program, ...argsOf("--epochs 999999999 --json")]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const written = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (written[name] += text));
  child.stderr.once("data", () => child.kill(signal) && child.kill(signal));
  expect(await new Promise((resolve) => child.on("close", resolve))).toBe(130);
  expect(written.stderr).toMatch(/Interrupted after epoch \d+, step \d of 4\..* saved in .*out\.onnx/);
  const { steps, interrupted } = JSON.parse(written.stdout);
  expect(interrupted).toBe(true);
  expect(read()).toEqual(bySession(plain(), steps).checkpoint);
  expect(readdirSync(path()).sort()).toEqual(["d.npz", "m.onnx", "out.onnx"]);
});

test("a program that calls the command keeps its own signals", async () => {
  const counts = () => ["SIGINT", "SIGTERM"].map((signal) => process.listenerCount(signal));
  const before = counts();
  await project().train();
  expect(counts()).toEqual(before);
});
