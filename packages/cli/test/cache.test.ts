import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Builder, Literal, TensorInfo } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { hasCCompiler } from "@emu/testing";
import { beforeEach, expect, test, vi } from "vitest";
import { emu, folderOf } from "./emu.js";

const SIZE = 16;

/** x · w + big², whose square overflows a half as it is folded. */
function model(lastWeight = 1): Uint8Array {
  const builder = new Builder();
  const constant = (dims: number[], values: number[]) =>
    builder.addInitializedInputTensor(toHostTensor(Literal.of("float32", dims, values)));
  const x = builder.addInputTensor(new TensorInfo("FLOAT", ["batch", SIZE]), "x");
  const w = constant([SIZE, SIZE], [...Array.from({ length: SIZE * SIZE - 1 }, (_, i) => i / 7), lastWeight]);
  const big = constant([SIZE], [300, ...new Array(SIZE - 1).fill(1)]);
  const product = builder.aiOnnx.matmul([x, w], {}, "product");
  builder.addOutputTensor(builder.aiOnnx.add([product, builder.aiOnnx.mul([big, big])], {}, "y"));
  return builder.getModelProto();
}

let path: (name?: string) => string;
beforeEach(() => {
  path = folderOf({ "m.onnx": model(), file: "" });
  vi.stubEnv("EMU_CACHE_DIR", path("cache"));
  return () => vi.unstubAllEnvs();
});

const entries = () => (existsSync(path("cache/engines")) ? readdirSync(path("cache/engines")) : []);

/** An argument's `@` stands for the test's folder. */
const argumentsOf = (flags: string) =>
  `run @m.onnx --tiles 4 ${flags.includes("--dim") ? "" : "--dim batch=1"} ${flags}`
    .trim()
    .split(/ +/)
    .map((arg) => arg.replace(/@(.*)/, (_, name) => path(name)));

/** All that a run prints and writes. Only a run that compiles shows progress on the way. */
async function run(flags = "") {
  const files = "--outputs @out --profile @profile.json --report @report.html";
  const { status, stdout, stderr } = await emu(argumentsOf(`${files} ${flags}`), true);
  const outputs = readdirSync(path("out")).map((name) => `out/${name}`);
  return {
    compiled: stderr.includes("Compiling"),
    status,
    stdout,
    told: stderr.match(/(warning|note|error)\b.*/g) ?? [],
    files: [...outputs, "profile.json", "report.html"].map((name) => readFileSync(path(name), "latin1")),
  };
}

test.each([
  "--check",
  "--fp16",
  "--fp16 --partials half",
  "--fp16 --option halfOverflow=saturate",
  "--fp16 --option prng.enableStochasticRounding=true",
  "--anchor product:0",
  "--dim batch=3",
  "--tiles 2",
  "--ipus 2",
  "--target ipu1",
  "--option enableOutlining=false",
  '--option matmulOptions={"availableMemoryProportion":0.1}',
])("%s has an entry of its own, and a second run gives what the first did", async (flags) => {
  await run(flags.startsWith("--fp16 ") ? "--fp16" : "");
  const first = await run(flags);
  expect(first).toMatchObject({ status: 0, compiled: true });
  expect(await run(flags)).toEqual({ ...first, compiled: false });
  expect(await run(`${flags} --no-cache`)).toEqual(first);
});

test("a second run warns of what the first found while compiling", async () => {
  await run("--fp16");
  expect(await run("--fp16 --threads 2")).toMatchObject({
    compiled: false,
    told: [expect.stringMatching(/half overflows/)],
  });
});

test("a changed model is compiled again", async () => {
  const first = await run();
  writeFileSync(path("m.onnx"), model(2));
  const second = await run();
  expect([second.compiled, second.stdout === first.stdout]).toEqual([true, false]);
});

test.each([
  "--no-cache",
  "--option enableEngineCaching=false",
  "--option enableEngineCaching=true --no-cache",
])("%s neither fills the cache nor reads it", async (flags) => {
  await run(flags);
  expect(entries()).toEqual([]);
  await run();
  expect(await run(flags)).toMatchObject({ status: 0, compiled: true });
});

test("a cache that cannot be used warns only those who asked for it", async () => {
  vi.stubEnv("EMU_CACHE_MB", "0");
  expect(await run()).toMatchObject({ status: 0, told: [] });
  expect(entries()).toEqual([]);
  vi.stubEnv("EMU_CACHE_MB", undefined);
  vi.stubEnv("EMU_CACHE_DIR", path("file"));
  expect(await run()).toMatchObject({ status: 0, told: [] });
  for (const flags of ["--option enableEngineCaching=true", "--option cachePath=@file"])
    expect(await run(flags)).toMatchObject({ status: 0, told: [expect.stringMatching(/not cached/)] });
});

test("a damaged entry is replaced in silence", async () => {
  const first = await run();
  writeFileSync(path(`cache/engines/${entries()[0]}`), "damaged");
  expect([await run(), await run()]).toEqual([first, { ...first, compiled: false }]);
});

const program = fileURLToPath(new URL("../bin/emu.js", import.meta.url));

test("--no-cache keeps no native kernels either", async ({ skip }) => {
  skip(!hasCCompiler(), "needs cc");
  for (const flags of ["--no-cache", ""]) {
    await promisify(execFile)(process.execPath, [
      program,
      ...argumentsOf(`--option backend=native ${flags}`),
    ]);
    expect(existsSync(path("cache/kernels"))).toBe(flags === "");
  }
});

test("runs at the same time leave one entry", async () => {
  const spawn = () => promisify(execFile)(process.execPath, [program, ...argumentsOf("")]);
  const [first, ...others] = await Promise.all([spawn(), spawn(), spawn()]);
  expect([...others, await spawn()]).toEqual([first, first, first]);
  expect([first.stderr, entries().length]).toEqual(["", 1]);
});

test.skipIf(process.platform === "win32")("a write that runs out of room leaves nothing", async () => {
  const limited = ["-c", 'ulimit -f 1 && exec "$@"', "sh", process.execPath, program, ...argumentsOf("")];
  const { stderr } = await promisify(execFile)("sh", limited);
  expect([stderr, entries()]).toEqual(["", []]);
});
