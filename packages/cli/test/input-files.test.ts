import { readFileSync } from "node:fs";
import { Builder, type DataType, Literal } from "@emu/popart";
import { describe, expect, test } from "vitest";
import { randomTensor } from "../src/run/random-tensor.js";
import { encodeNpy } from "../src/tensor-files/npy.js";
import { listTensors } from "../src/tensor-files/read.js";
import { emu, folderOf } from "./emu.js";

describe("a JSON object of inputs", () => {
  const builder = new Builder();
  const inputs = ["input_ids", "attention_mask"].map((name) =>
    builder.addInputTensor("INT64", ["batch", "length"], name),
  );
  builder.addOutputTensor(builder.aiOnnx.mul(inputs));

  async function run(json: string | Uint8Array, flags = "--inputs @") {
    const path = folderOf({ "m.onnx": builder.getModelProto(), "t.json": json });
    const given = flags.split(" ").map((word) => word.replace("@", path("t.json")));
    const result = await emu(["run", path("m.onnx"), "--tiles", "2", "--no-cache", "--json", ...given]);
    return { ...result, output: result.status === 0 && JSON.parse(result.stdout).outputs[0] };
  }

  const BATCH = '{"input_ids": [[101, 7], [101, 9]], "attention_mask": [[1, 1], [1, 0]]}';

  test.each([
    [BATCH, undefined],
    [Buffer.from(`\ufeff${JSON.stringify(JSON.parse(BATCH), null, 2)}\r\n`, "utf16le"), undefined],
    [BATCH, "--input input_ids=@ --input attention_mask=@"],
  ])("is read as a batch %#", async (json, flags) => {
    expect(await run(json, flags)).toMatchObject({
      stderr: "",
      output: { dims: [2, 2], values: [101, 7, 101, 0] },
    });
  });

  test("may lack the batch, have bools, and have keys that hold anything", async () => {
    const text = 'a "b" ]}, c: \\';
    const extra = { token_type_ids: [0, 0], text, offsets: [[0, 1], null, { a: [] }] };
    const { output, stderr } = await run(
      JSON.stringify({ ...extra, input_ids: [101, 7], attention_mask: [true, false] }),
    );
    expect(output).toMatchObject({ dims: [1, 2], values: [101, 0] });
    expect(stderr).toMatch(/^warning: .*no input for \["token_type_ids", "text", "offsets"\]/);
    expect(stderr).toMatch(/note: .*"input_ids".*a batch of one/);
    expect(stderr).toMatch(/note: .*"attention_mask".*from bool to int64/);
    expect(stderr).not.toContain("Did you mean");
  });

  test("warns when its only key is that of another input", async () => {
    const { stderr } = await run('{"input_ids": [[1]]}', "--input input_ids=@ --input attention_mask=@");
    expect(stderr).toMatch(/^warning: .*holds "input_ids", but is given for the input "attention_mask"\.\n$/);
  });

  test("warns of a misspelt key, and of the input that is left with random values", async () => {
    expect((await run('{"input_ids": [[1]], "attentionMask": [[1]]}')).stderr).toMatch(
      /Did you mean "attention_mask"\?\nwarning: .*no key for \["attention_mask"\]/,
    );
  });

  test.each([
    ['{"input_ids": [[1, 2], [3]]}', 1, /"input_ids" in .*column 26 has length 1.*pad/],
    ['{"input_ids": "text"}', 1, /invalid-tensor-file.*expected a number/],
    ['{"input_ids": [1], "input_ids": [2]}', 1, /duplicate-name/],
    ['{"labels": [1]}', 1, /unknown-input.*"labels".*"attention_mask"\]\.\n/],
    ["{'input_ids': [1]}", 1, /column 2, expected a key in double quotes/],
    ['{"input_ids": }', 1, /expected a value/],
    ['{"input_ids": [1', 1, /found the end of the file/],
    ['{"input_ids": [1]}\n{"input_ids": [2]}', 1, /line 2, column 1, expected the end/],
    ['// tokens\n{"input_ids": [1]}', 1, /line 1, column 1, expected .* but found "\/\/"/],
    ["[1]", 2, /--input NAME=FILE/],
  ])("refuses %s", async (json, status, message) => {
    expect(await run(json)).toMatchObject({ status, stderr: expect.stringMatching(message) });
  });
});

const npy = (type: DataType, values: number[]) =>
  Buffer.from(encodeNpy(Literal.of(type, [values.length], values)));

/** The file that NumPy writes for one of ml_dtypes' types. */
const foreign = (descr: string, type: DataType) =>
  Buffer.from(
    npy(type, [1, 2])
      .toString("latin1")
      .replace(/[<|]u\d/, descr),
    "latin1",
  );

async function read(bytes: Uint8Array, type: DataType, name = "x.npy") {
  const { tensor, ...remarks } = (await listTensors(name, bytes))[0].read(type);
  return { values: tensor.numbers(), ...remarks };
}

test.each([
  ["uint8", npy("uint8", [0, 255]), "float32", [0, 255], { note: /uint8 to float32, with no scaling/ }],
  ["uint8", npy("uint8", [0, 255]), "bfloat16", [0, 255], { note: /uint8 to bfloat16/ }],
  ["bool", npy("bool", [1, 0]), "int64", [1, 0], { note: /bool to int64/ }],
  ["bfloat16", foreign("<V2", "bfloat16"), "bfloat16", [1, 2], {}],
  ["bfloat16", foreign("<V2", "bfloat16"), "float32", [1, 2], { note: /bfloat16 to float32/ }],
  ["bfloat16", foreign("<V2", "bfloat16"), "uint16", [0x3f80, 0x4000], { warning: /bfloat16.*bits/ }],
  ["e5m2", foreign("<f1", "float8e5m2"), "float8e4m3fn", [1, 2], { note: /float8e5m2 to float8e4m3fn/ }],
  ["e4m3", foreign("<V1", "float8e4m3fn"), "float8e4m3fn", [1, 2], { note: /bits of/ }],
  ["e4m3", foreign("<V1", "float8e4m3fn"), "int32", [0x38, 0x40], { warning: /float8.*bits/ }],
  [
    "e4m3",
    foreign("<V1", "float8e4m3fn"),
    "float8e5m2",
    [0.5, 2],
    { note: /bits/, warning: /another float8/ },
  ],
] as const)("reads a file of %s %#", async (_, bytes, type, values, remarks) => {
  const expected = Object.entries(remarks).map(([key, text]) => [key, expect.stringMatching(text)]);
  expect(await read(bytes, type)).toEqual({ values, ...Object.fromEntries(expected) });
});

test.each([
  [foreign("<V1", "float8e4m3fn"), "float32"],
  [npy("int8", [1]), "float32"],
  [npy("uint8", [1]), "bool"],
] as const)("refuses a conversion that is likely a mistake %#", async (bytes, type) => {
  await expect(read(bytes, type)).rejects.toMatchObject({ code: "type-mismatch" });
});

test.each(["stored.npz", "compressed.npz", "zip64.npz"])("reads %s with bytes before it", async (name) => {
  const zip = readFileSync(new URL(`./fixtures/${name}`, import.meta.url));
  const prefixed = Buffer.concat([Buffer.from("#!/bin/sh\n"), zip]);
  expect(await read(prefixed, "float32", name)).toEqual(await read(zip, "float32", name));
});

test("a large random input starts as a small one does, and goes on at a period that no row has", () => {
  const [small, large] = [[8], [3, 2 ** 18]].map((dims) => randomTensor("x", "float32", dims).data);
  expect(large).toHaveLength(3 * 2 ** 18);
  expect(large.slice(0, 8)).toEqual(small);
  expect(large.slice(2 * 262_139, 2 * 262_139 + 8)).toEqual(small);
  expect(large.slice(2 ** 18, 2 ** 18 + 8)).not.toEqual(small);
  expect(randomTensor("x", "int64", [0, 3]).data).toHaveLength(0);
});
