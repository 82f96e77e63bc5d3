import { existsSync, readdirSync, readFileSync } from "node:fs";
import { Builder, type DataType, InferenceSession, Literal, TensorInfo } from "@emu/popart";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { buildDemo } from "../src/internal.js";
import { decodeNpy, encodeNpy } from "../src/tensor-files/npy.js";
import { emu, folderOf, spawnEmu } from "./emu.js";

const npy = (type: DataType, dims: number[], values: number[]) => encodeNpy(Literal.of(type, dims, values));

/** The difference of two inputs of the shape [batch, 3]. */
function subtraction(a = "a", b = "b") {
  const builder = new Builder();
  const inputs = [a, b].map((name) => builder.addInputTensor(new TensorInfo("FLOAT", ["batch", 3]), name));
  builder.addOutputTensor(builder.aiOnnx.sub(inputs));
  return builder.getModelProto();
}

const A = npy("float32", [1, 3], [10, 30, 20]);
const B = npy("float32", [1, 3], [1, 2, 3]);

/** Runs `emu run m.onnx …` among `files`. An argument's `@` stands for their folder. */
async function run(files: Record<string, string | Uint8Array>, args: string, isTTY = false) {
  const path = folderOf({ "m.onnx": subtraction(), ...files });
  const given = `run @m.onnx --tiles 4 ${args}`.trim().split(" ");
  return {
    path,
    ...(await emu(
      given.map((arg) => arg.replace(/@(.*)/, (_, name) => path(name))),
      isTTY,
    )),
  };
}

describe("inputs", () => {
  test.each([
    [{ "x.npy": A, "y.json": "[[1, 2, 3]]" }, "--input a=@x.npy --input b=@y.json"],
    [{ "in/a.npy": A, "in/b.NPY": B, "in/notes.txt": "" }, "--inputs @in"],
    [
      {
        "in/test_data_set_0/input_0.npy": A,
        "in/test_data_set_0/input_1.npy": B,
        "in/test_data_set_0/output_0.pb": "",
      },
      "--inputs @in",
    ],
    [{ "in.npz": zipSync({ "b.npy": B, "a.npy": A }) }, "--inputs @in.npz"],
    [{ "in.npz": zipSync({ "arr_0.npy": A, "arr_1.npy": B }) }, "--inputs @in.npz"],
    [{ "in.npz": zipSync({ "a.npy": A, "b.npy": A }), "x.npy": B }, "--inputs @in.npz --input b=@x.npy"],
    [
      { "m.onnx": subtraction("input_1", "input_2"), "in/input_0.npy": A, "in/input_1.npy": B },
      "--inputs @in",
    ],
    [
      { "m.onnx": subtraction("input_1", "input_2"), "in/input_1.npy": A, "in/input_2.npy": B },
      "--inputs @in",
    ],
    [{ "m.onnx": subtraction("gpu_0/a:0"), "in/gpu_0_a_0.npy": A, "in/b.npy": B }, "--inputs @in"],
  ])("way %# of giving files works", async (files, args) => {
    const { status, stdout, stderr } = await run(files, `${args} --json`);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(JSON.parse(stdout).outputs).toMatchObject([{ dims: [1, 3], values: [9, 28, 17], argMax: [1] }]);
  });

  test("too many threads are a wrong call", async () => {
    expect(await run({}, "--dim batch=1 --threads 999")).toMatchObject({ status: 2, stdout: "" });
  });

  test("an input with no file is random, the same each time, and sized by the other feeds or by --dim", async () => {
    const { stdout } = await run({ "a.npy": A }, "--input a=@a.npy");
    expect(stdout).toContain("b: float32 [1, 3], seeded random values");
    const outputs = async () => JSON.parse((await run({}, "--dim batch=2 --json")).stdout).outputs[0];
    const first = await outputs();
    expect(new Set(first.values).size).toBe(6);
    expect(await outputs()).toEqual(first);
  });

  test("a conversion and a file that no input uses are each mentioned on stderr", async () => {
    const { status, stderr } = await run(
      { "in/a.npy": npy("float64", [1, 3], [1, 2, 3]), "in/bb.npy": B },
      "--inputs @in",
    );
    expect(status).toBe(0);
    expect(stderr).toMatch(
      /^warning: .*"bb.npy".*Did you mean "b"\?\nnote: .*converted from float64 to float32\.\n$/,
    );
  });
});

describe("results", () => {
  test.each([
    [4000, /Fullest tile +4 tiles that (nearly )?tie: /],
    [1, /Fullest tile +tile \d: /],
  ])("with a batch of %i, the fullest tile is named only if it stands out", async (batch, line) => {
    expect((await run({}, `--dim batch=${batch}`)).stdout).toMatch(line);
  });

  test("the summary and the files describe the same run", async () => {
    const { stdout, path } = await run(
      { "a.npy": A, "b.npy": B },
      "--inputs @ --outputs @out/new --profile @p.json --check",
    );
    const profile = JSON.parse(readFileSync(path("p.json"), "utf8"));
    expect(stdout).toContain("values 9, 28, 17");
    expect(stdout).toContain(`${Math.max(...profile.memory.byTile).toLocaleString("en")} of 638,976 bytes`);
    expect(stdout).toMatch(new RegExp(`Tiles used +${profile.tilesUsed} of 4`));
    expect(stdout).toMatch(new RegExp(`Estimated cycles +${profile.cycles.total.toLocaleString("en")},`));
    expect(stdout).toMatch(/Vertex cycles +declared/);
    expect(stdout).toContain("no findings");
    const files = readdirSync(path("out/new"));
    expect(files.map((file) => decodeNpy(readFileSync(path(`out/new/${file}`))).tensor.numbers())).toEqual([
      [9, 28, 17],
    ]);
  });

  test("a large output has statistics, and JSON keeps NaN and infinities", async () => {
    const rows = (first: string) => `[[${first}, 1, 4]${", [1, 1, 1]".repeat(9)}]`;
    const { stdout } = await run(
      { "a.json": rows("NaN"), "b.json": rows("0").replace("4", "-Infinity") },
      "--inputs @ --json",
    );
    expect(JSON.parse(stdout).outputs[0].statistics).toEqual({
      min: 0,
      max: "Infinity",
      mean: "Infinity",
      nans: 1,
    });
  });

  test("names cannot control the terminal", async () => {
    const name = "\x1b[2J\x9b\u202e\nOutput";
    const files = { "m.onnx": subtraction(name) };
    const [text, json, error] = await Promise.all(
      ["--dim batch=1", "--dim batch=1 --json", ""].map((args) => run(files, args)),
    );
    expect(text.stdout).toContain(String.raw`\u001b[2J\u009b\u202e\u000aOutput`);
    expect(JSON.parse(json.stdout).inputs[0].name).toBe(name);
    expect(json.stdout + error.stderr).toMatch(/^[\n -~]+$/);
  });

  test("progress is shown on a terminal, and cleared", async () => {
    const { stderr, stdout } = await run({}, "--dim batch=1 --no-cache", true);
    expect(stderr).toContain("Compiling");
    expect(stderr.endsWith("\r\x1b[K")).toBe(true);
    expect(stdout).not.toContain("\r");
  });
});

describe("errors", () => {
  const both = "--inputs @";
  test.each([
    [2, "usage", "--frobnicate", {}, "--frobnicate"],
    [2, "usage", "at least 1", {}, "--ipus 0"],
    [2, "usage", "ipu21", {}, "--target ipu9"],
    [2, "usage", "no such file", {}, "--input a=@absent.npy"],
    [2, "usage", '"="', {}, "--dim batch"],
    [2, "usage", "twice", {}, "--dim batch=1 --dim batch=2"],
    [2, "usage", "NAME=FILE", { "a.npy": A }, "--inputs @a.npy"],
    [2, "invalid-target", "IPUs", {}, "--ipus 99999"],
    [2, "unknown-input", 'Did you mean "a"', { "a.npy": A }, "--input aa=@a.npy"],
    [2, "unknown-tensor", 'Did you mean "batch"', {}, "--dim bach=1"],
    [1, "unbound-dim", "--dim NAME=N", {}, ""],
    [1, "limit-exceeded", "random", {}, "--dim batch=200000000"],
    [1, "invalid-model", "HTML", { "m.onnx": "<!DOCTYPE html>" }, ""],
    [1, "shape-mismatch", "[3]", { "a.json": "[1, 2, 3]" }, both],
    [1, "type-mismatch", "int8", { "a.npy": npy("int8", [1, 3], [1, 2, 3]) }, both],
    [1, "invalid-tensor-file", "a.npy", { "a.npy": A.subarray(0, -1) }, both],
    [1, "duplicate-name", "a.json", { "a.npy": A, "a.json": "1" }, both],
    [1, "unknown-input", '"c"', { "in.npz": zipSync({ "c.npy": A }) }, "--inputs @in.npz"],
    [1, "write-failed", "m.onnx", {}, "--dim batch=1 --outputs @m.onnx"],
  ])("status %i, %s: %s", async (status, code, text, files, args) => {
    const result = await run(files, args);
    expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(text) });
    expect(result.stderr.match(/^error \[.*?\]/gm)).toEqual([`error [${code}]`]);
    expect(result.stderr).not.toMatch(/^\s+at /m);
  });

  test("a model that does not fit still gets its profile, and no outputs", async () => {
    const { status, stderr, path } = await run({}, "--dim batch=120000 --profile @p.json --outputs @out");
    expect([status, stderr]).toEqual([1, expect.stringContaining("error [out-of-memory]")]);
    expect(Math.max(...JSON.parse(readFileSync(path("p.json"), "utf8")).memory.byTile)).toBeGreaterThan(
      638_976,
    );
    expect(existsSync(path("out"))).toBe(false);
    expect(stderr).toMatch(/It is one of \d tiles that (nearly )?tie\./);
  });

  test("--check prints the sanitizer's findings, and --tolerate goes on after them", async () => {
    const builder = new Builder();
    const table = builder.addInputTensor(new TensorInfo("FLOAT", [4, 2]), "table");
    builder.addOutputTensor(
      builder.aiOnnx.gather([table, builder.addInputTensor(new TensorInfo("INT32", [1]), "index")]),
    );
    const files = { "m.onnx": builder.getModelProto(), "index.json": "[9]" };
    const { status, stderr } = await run(files, "--inputs @ --check");
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^error \[index-out-of-range\]/)]);
    expect(await run(files, "--inputs @ --tolerate misaligned,index-out-of-range")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("1 finding, tolerated"),
      stderr: expect.stringMatching(/^warning: index-out-of-range: On tile/m),
    });
    expect((await run(files, "--inputs @ --tolerate races")).status).toBe(2);
  });

  test("help is a result; no command is a wrong call", async () => {
    expect(await emu(["run", "--help"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("--inputs"),
    });
    expect(await emu([])).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("demo") });
  });
});

describe("the built command", () => {
  test("resolves paths from the current folder, and exits with the status", () => {
    const path = folderOf({ "m.onnx": subtraction(), "a.npy": A, "b.npy": B });
    expect(spawnEmu(["run", "m.onnx", "--inputs", "."], path())).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("9, 28, 17"),
    });
    expect(spawnEmu(["run", "a.npy"], path())).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error \[invalid-model\]: .*\n$/),
    });
  });

  test("the demo gives the library's results, on two threads", () => {
    const path = folderOf({});
    expect(
      spawnEmu(["demo", "--threads", "2", "--outputs", path(), "--report", folderOf({})("r.html")]),
    ).toMatchObject({
      status: 0,
      stderr: "",
    });
    const { model, feeds } = buildDemo();
    const [expected] = Object.values(
      new InferenceSession({ fnModel: model, engineOptions: { check: true } }).run(feeds),
    );
    expect(decodeNpy(readFileSync(path(readdirSync(path())[0]))).tensor.numbers()).toEqual([
      ...expected.data,
    ]);
  });
});

test("the demo's results do not depend on the padding, but do on the sequences", () => {
  const { model, feeds } = buildDemo();
  const session = new InferenceSession({ fnModel: model });
  const withNaNInRow = (row: number) => {
    const data = (feeds.tokens.data as Float32Array).with(row * feeds.tokens.dims[1], Number.NaN);
    return Object.values(session.run({ ...feeds, tokens: { ...feeds.tokens, data } }))[0].data.join();
  };
  const [length] = feeds.lengths.data as Uint32Array;
  const plain = Object.values(session.run(feeds))[0].data.join();
  expect(withNaNInRow(length)).toBe(plain);
  expect(withNaNInRow(length - 1)).not.toBe(plain);
});
