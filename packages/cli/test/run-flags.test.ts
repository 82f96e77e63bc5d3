import { readFileSync } from "node:fs";
import { Builder, type DataType, Literal, TensorInfo } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { describe, expect, test } from "vitest";
import { encodeNpy } from "../src/tensor-files/npy.js";
import { emu, folderOf } from "./emu.js";

const npy = (type: DataType, dims: number[], values: number[]) => encodeNpy(Literal.of(type, dims, values));

/** y = −(x · w), for an x of [batch, size] and a square w whose elements are all `weight`. */
function dense(type: DataType = "float32", weight = 1, size = 2): Uint8Array {
  const builder = new Builder();
  const x = builder.addInputTensor(new TensorInfo(type, ["batch", size]), "x");
  const w = builder.addInitializedInputTensor(toHostTensor(Literal.of(type, [size, size], [weight])), "w");
  builder.addOutputTensor(builder.aiOnnx.neg([builder.aiOnnx.matmul([x, w], {}, "product")], {}, "y"));
  return builder.getModelProto();
}

/** Runs `emu run m.onnx --inputs in …` among `files`. An argument's `@` stands for their folder. */
async function run(args: string, files: Record<string, string | Uint8Array> = {}, inputs = "--inputs @in") {
  const path = folderOf({
    "m.onnx": dense(),
    "in/input_0.npy": npy("float32", [1, 2], [400, 600]),
    ...files,
  });
  const given = `run @m.onnx --tiles 4 ${inputs} ${args}`.trim().split(/ +/);
  const result = await emu(given.map((arg) => arg.replace(/@(.*)/, (_, name) => path(name))));
  return { ...result, path, json: () => JSON.parse(result.stdout) };
}

test("the summary has host transfer apart from exchange", async () => {
  const { cycles, exchange } = (await run("--json")).json();
  expect(exchange.hostCycles).toBeGreaterThan(0);
  expect(exchange.hostCycles + exchange.internalCycles).toBe(cycles.exchange);
  const shares = /exchange ([\d.]+)%, host transfer ([\d.]+)%/.exec((await run("")).stdout) ?? [];
  expect(Number(shares[1])).toBeCloseTo((100 * exchange.internalCycles) / cycles.total, 0);
  expect(Number(shares[2])).toBeCloseTo((100 * exchange.hostCycles) / cycles.total, 0);
});

test("replicas share a file of the model's shape, or each take a row of a larger one", async () => {
  const replicas = "--option enableReplicatedGraphs=true --option replicatedGraphCount=2 --ipus 2 --json";
  const expected = { "in/output_0.npy": npy("float32", [1, 2], [-1000, -1000]) };
  const shared = (await run(`${replicas} --compare`, expected)).json();
  expect(shared.target).toMatchObject({ numIPUs: 2, replicas: 2 });
  expect(shared.outputs[0]).toMatchObject({ dims: [2, 1, 2], comparison: { passed: true } });
  const rows = { ...expected, "in/input_0.npy": npy("float32", [2, 1, 2], [400, 600, 1, 2]) };
  const own = await run(`${replicas} --compare`, rows);
  expect([own.status, own.json().outputs[0].values]).toEqual([1, [-1000, -1000, -3, -3]]);
});

test("--batches-per-step gives a pipeline its batches, from one file or from its rows", async () => {
  const builder = new Builder(dense());
  builder.virtualGraph("y:0", 1);
  const files = {
    "m.onnx": builder.getModelProto(),
    "in/output_0.npy": npy("float32", [1, 2], [-1000, -1000]),
  };
  const flags = "--ipus 2 --option enablePipelining=true --compare --json";
  expect((await run(flags, files)).stderr).toMatch(/runs unpipelined.*batchesPerStep is 1/);
  const shared = await run(`${flags} --batches-per-step 3`, files);
  expect(shared.stderr).not.toMatch(/warning/);
  expect(shared.json().outputs[0]).toMatchObject({ dims: [3, 1, 2], comparison: { passed: true } });
  const rows = { ...files, "in/input_0.npy": npy("float32", [2, 1, 2], [400, 600, 1, 2]) };
  const own = await run(`${flags} --batches-per-step 2`, rows);
  expect([own.status, own.json().outputs[0].values]).toEqual([1, [-1000, -1000, -3, -3]]);
  expect((await run("--batches-per-step 2000000000")).stderr).toMatch(/limit-exceeded/);
});

test("--anchor adds outputs, and names the nearest tensor", async () => {
  const { outputs } = (await run("--anchor product:0 --anchor x --json")).json();
  expect(outputs.map(({ values }) => values)).toEqual([
    [-1000, -1000],
    [1000, 1000],
    [400, 600],
  ]);
  expect(await run("--anchor product")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"product:0"'),
  });
});

test("--fp16 takes float32 files, and notes once what it clamps", async () => {
  const files = { "m.onnx": dense("float32", -3.4e38), "in/input_0.npy": npy("float32", [1, 2], [1, 0]) };
  const { json, stderr } = await run("--fp16 --json", files);
  expect(json().outputs).toMatchObject([{ type: "float16", values: [65504, 65504] }]);
  expect(stderr.match(/clamped.*/g)).toEqual([expect.stringContaining('"w"')]);
});

test("an overflow is a warning, and with --check-floats an error", async () => {
  const files = { "m.onnx": dense("float16", 100) };
  const warning = expect.stringMatching(/^warning: A half overflows in .*MatMul "product"/m);
  expect(await run("", files)).toMatchObject({ status: 0, stderr: warning });
  const error = expect.stringContaining("error [floating-point]");
  expect(await run("--check-floats", files)).toMatchObject({ status: 1, stderr: error });
  expect((await run("--check-floats --json")).json().checked).toBe(true);
});

describe("--option and --partials", () => {
  test("an engine's option goes alone, or within engineOptions", async () => {
    const args = '--option halfOverflow=saturate --option engineOptions={"check":true} --json';
    expect((await run(args, { "m.onnx": dense("float16", 100) })).json()).toMatchObject({
      checked: true,
      outputs: [{ values: [-65504, -65504] }],
    });
  });

  test("--partials is the session's options, merged with those given", async () => {
    const cyclesOf = async (args: string) =>
      (await run(`--dim batch=64 --json ${args}`, { "m.onnx": dense("float16", 1, 64) }, "")).json().cycles
        .total;
    const half = await cyclesOf("--partials half");
    expect(half).toBeLessThan(await cyclesOf("--partials float"));
    expect(await cyclesOf("--option partialsTypeMatMuls=half")).toBe(half);
    const kept = await run('--partials half --option convolutionOptions={"availableMemoryProportion":7}');
    expect(kept).toMatchObject({ status: 2, stderr: expect.stringContaining("availableMemoryProportion") });
  });

  test.each([
    ["--option debug.allowOutOfMemry=true", '"debug.allowOutOfMemory"'],
    ["--option partialsTypeMatmul=half", '"partialsTypeMatMuls"'],
    ["--option maxSteps=few", "integer"],
    ["--option matmulOptions={half}", "JSON"],
    ["--option convolutionOptions=half", "JSON"],
    ["--option check", '"="'],
    ["--partials double", "half, float"],
    ["--tolerance -1", "at least 0"],
  ])("%s is a wrong call", async (args, words) => {
    expect(await run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
  });
});

describe("--compare", () => {
  test.each([
    ["--compare", [-1000, -1000.9], 0],
    ["--compare", [-1000, -1001.1], 1],
    ["--compare --fp16", [-1000, -1009], 0],
    ["--compare --fp16", [-1000, -1011], 1],
    ["--tolerance 0.1", [-1000, -1100], 0],
    ["--compare --tolerance 0", [-1000, -1000], 0],
    ["--compare", [-1000, Number.NaN], 1],
    ["--compare", [-1000, -Infinity], 1],
    ["--compare", [-1000], 1],
  ])("%s to %j exits with %d", async (args, want, status) => {
    const result = await run(`${args} --json`, { "in/output_0.npy": npy("float32", [1, want.length], want) });
    expect([result.status, result.json().outputs[0].comparison.passed]).toEqual([status, status === 0]);
    expect(result.stderr.includes('error [outputs-differ]: The output "y:0"')).toBe(status === 1);
  });

  test("a NaN is met by a NaN, and the files may lie beside a single input", async () => {
    const files = {
      "in/input_0.npy": npy("float32", [1, 2], [Number.NaN, 0]),
      "in/output_0.json": "[[NaN, NaN]]",
    };
    const { status, stdout } = await run("--compare", files, "--input x=@in/input_0.npy");
    expect([status, stdout]).toEqual([0, expect.stringMatching(/matches .*output_0\.json/)]);
  });

  test("never passes for want of files", async () => {
    expect((await run("--compare")).status).toBe(2);
    expect((await run("--compare", { "in/output_1.json": "1" })).stderr).toContain("is for no output");
  });
});

test("a model that does not fit is advised in flags, which work", async () => {
  const attempt = (args: string) =>
    run(`--dim batch=8192 ${args}`, { "m.onnx": dense("float32", 1, 128) }, "");
  const flagsIn = ({ stderr }) => stderr.match(/--[a-z\d]+/g).join(" ");
  expect(flagsIn(await attempt(""))).toBe("--option --fp16 --dim --tiles --ipus --option");
  expect(flagsIn(await attempt("--fp16"))).toBe("--partials --option --dim --tiles --ipus --option");
  expect(flagsIn(await attempt("--fp16 --partials half"))).toBe("--option --dim --tiles --ipus --option");
  const { status, path } = await attempt("--option debug.allowOutOfMemory=true --profile @p.json");
  expect(status).toBe(0);
  expect(Math.max(...JSON.parse(readFileSync(path("p.json"), "utf8")).memory.byTile)).toBeGreaterThan(
    638_976,
  );
});
