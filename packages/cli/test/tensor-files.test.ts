import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type DataType, Literal } from "@emu/popart";
import { DATA_TYPES } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import fc from "fast-check";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { distinctStems } from "../src/tensor-files/file-names.js";
import { encodeNpy } from "../src/tensor-files/npy.js";
import { listTensors } from "../src/tensor-files/read.js";
import { tensorPaths } from "../src/tensor-files/write.js";

const fixture = (name: string) => readFileSync(new URL(`./fixtures/${name}`, import.meta.url));
const count = (n: number) => [...Array(n).keys()];
const npy = (type: DataType, values: (number | bigint)[]) =>
  encodeNpy(Literal.of(type, [values.length], values));
/** A TensorProto: dims [2], FLOAT, raw data (1, 2). */
const PB = Buffer.from("080210014a080000803f00000040", "hex");

async function read(path: string, bytes: Uint8Array | string, type: DataType, index = 0) {
  const { tensor, note } = (await listTensors(path, Buffer.from(bytes)))[index].read(type);
  return { dims: tensor.dims, values: Array.from(tensor.values()), note };
}

const failure = (code: string, text: string | RegExp) => ({ code, message: expect.stringMatching(text) });

describe(".npy", () => {
  test.each([
    ["big-endian-fortran.npy", "float32", [2, 3, 4], count(24)],
    ["version-2.npy", "int64", [2, 3, 4], count(24).map(BigInt)],
    ["version-3.npy", "int64", [2, 3, 4], count(24).map(BigInt)],
    ["scalar.npy", "int64", [], [2n ** 63n - 1n]],
    ["empty.npy", "float32", [0, 3], []],
    ["vector.npy", "float16", [3], [1.5, -2, 65504]],
    ["bool.npy", "bool", [1, 2], [1, 0]],
  ] as const)("reads NumPy's %s", async (name, type, dims, values) => {
    expect(await read(name, fixture(name), type)).toEqual({ dims, values });
  });

  test.each([
    ["scalar.npy", "int64"],
    ["empty.npy", "float32"],
    ["vector.npy", "float16"],
    ["bool.npy", "bool"],
  ] as const)("writes the bytes that NumPy wrote for %s", async (name, type) => {
    const [stored] = await listTensors(name, fixture(name));
    expect(encodeNpy(stored.read(type).tensor)).toEqual(fixture(name));
  });

  test.each(DATA_TYPES)("reads back what it wrote of %s", async (type) => {
    // Float8e8m0 has no zero.
    const values = [1, type === "float8e8m0" ? 2 : 0, 1];
    expect((await read("x.npy", npy(type, values), type)).values.map(Number)).toEqual(values);
  });

  const edited = (from: string, to: string) =>
    Buffer.from(fixture("empty.npy").toString("latin1").replace(from, to), "latin1");
  test.each([
    [fixture("complex.npy"), failure("unsupported-type", "<c8")],
    [fixture("structured.npy"), failure("unsupported-type", "structured")],
    [fixture("vector.npy").subarray(0, -1), failure("invalid-tensor-file", "truncated")],
    [fixture("vector.npy").subarray(0, 40), failure("invalid-tensor-file", "truncated")],
    [edited("(0, 3), }        ", "(999999, 99999),}"), failure("limit-exceeded", "2 GiB")],
    [edited("(0, 3)", "(-1,3)"), failure("invalid-tensor-file", "shape")],
    ["1,2,3", failure("invalid-tensor-file", /"x.npy".*numpy.save/)],
  ])("refuses bad file %#", async (bytes, error) => {
    await expect(read("x.npy", bytes, "float32")).rejects.toMatchObject(error);
  });
});

describe(".npz", () => {
  test.each(["stored.npz", "compressed.npz", "zip64.npz"])("reads NumPy's %s", async (name) => {
    expect((await listTensors(name, fixture(name))).map((tensor) => tensor.name)).toEqual([
      "x",
      "gpu_0/größe:0",
    ]);
    expect(await read(name, fixture(name), "float32")).toEqual({ dims: [2, 3, 4], values: count(24) });
    expect((await read(name, fixture(name), "int64", 1)).values).toEqual([7n, -8n]);
  });

  test("inflates a member of many steps", async () => {
    const values = count(100_000).map((i) => (i * i) % 65521);
    expect((await read("x.npz", zipSync({ "x.npy": npy("int32", values) }), "int32")).values).toEqual(values);
  });

  test.each([
    [100, "invalid-tensor-file"],
    [2 ** 30, "invalid-tensor-file"],
    [2 ** 31, "limit-exceeded"],
  ])("refuses a member of a megabyte that declares %i bytes", async (size, code) => {
    const zip = Buffer.from(zipSync({ "x.npy": new Uint8Array(2 ** 20) }));
    zip.writeUInt32LE(size, zip.indexOf("PK\x01\x02") + 24);
    await expect(read("x.npz", zip, "uint8")).rejects.toMatchObject({ code });
  });

  test("notices a flipped bit in a stored member", async () => {
    const zip = fixture("stored.npz");
    zip[zip.indexOf("NUMPY") + 140] ^= 1;
    await expect(read("x.npz", zip, "float32")).rejects.toThrow("checksum");
  });
});

describe(".json", () => {
  const text = "[[1, 2.5],\r\n [-3e0, NaN]]\r\n";
  test.each([
    ["UTF-8", Buffer.from(text)],
    ["UTF-8 with a mark", Buffer.from(`\ufeff${text}`)],
    ["PowerShell's UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["UTF-16 with no mark", Buffer.from(text, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ])("reads %s", async (_, bytes) => {
    expect(await read("X.JSON", bytes, "float32")).toEqual({
      dims: [2, 2],
      values: [1, 2.5, -3, Number.NaN],
    });
  });

  test.each([
    ["[9223372036854775807, -9007199254740993, 1.0]", "int64", [3], [2n ** 63n - 1n, -(2n ** 53n) - 1n, 1n]],
    ['["9007199254740993"]', "uint64", [1], [2n ** 53n + 1n]],
    ["16000", "int32", [], [16000]],
    ["[true, false]", "bool", [2], [1, 0]],
    ["[[], []]", "float32", [2, 0], []],
  ] as const)("reads %s", async (json, type, dims, values) => {
    expect(await read("x.json", json, type)).toEqual({ dims, values });
  });

  test.each([
    ["[[1, 2],\n [3]]", failure("invalid-tensor-file", "line 2, column 4 has length 1")],
    ["[1, [2]]", failure("invalid-tensor-file", "expected a number")],
    ["[[1], 2]", failure("invalid-tensor-file", "expected an array")],
    ["[[], 2]", failure("invalid-tensor-file", "expected an array")],
    ["[1, null]", failure("invalid-tensor-file", 'column 5.*"null"')],
    ['["1,5"]', failure("invalid-tensor-file", "expected a number")],
    ["[1, 2", failure("invalid-tensor-file", "end of the file")],
    ["[1] [2]", failure("invalid-tensor-file", "expected the end")],
    ["[1.5]", failure("value-out-of-range", "1.5")],
    ["[2147483648]", failure("value-out-of-range", "2147483648")],
    ["[".repeat(100_000), failure("limit-exceeded", "nested")],
  ])("refuses bad text %#", async (json, error) => {
    await expect(read("x.json", json, "int32")).rejects.toMatchObject(error);
  });
});

describe("conversions", () => {
  test("NumPy's default types are converted with a note", async () => {
    expect(await read("x.npy", npy("float64", [0.1]), "float32")).toMatchObject({
      values: [Math.fround(0.1)],
      note: "converted from float64 to float32",
    });
    expect(await read("x.npy", npy("int64", [-(2 ** 31)]), "int32")).toMatchObject({ values: [-(2 ** 31)] });
    expect((await read("x.npy", npy("float64", [1e300, Infinity]), "float32")).note).toContain(
      "1 of its values overflow",
    );
  });

  test("an integer that does not fit, and a type of another kind, are errors", async () => {
    await expect(read("x.npy", npy("int64", [0, 2 ** 31]), "int32")).rejects.toMatchObject(
      failure("value-out-of-range", "Element 1 is 2147483648"),
    );
    await expect(read("x.pb", PB, "int32")).rejects.toMatchObject(failure("type-mismatch", "float32.*int32"));
  });
});

describe("output files", () => {
  test("names become safe and distinct, and a safe name is kept", () => {
    expect(
      distinctStems(["gpu_0/softmax:0", "../x", "a/b", "a_b", "A_B", "", "con", "-rf", "größe.1"]),
    ).toEqual([...["gpu_0_softmax_0", "___x", "a_b_2", "a_b", "A_B_3", "_", "_con", "_rf", "größe.1"]]);
  });

  test("any names give one file each, inside the folder", () => {
    const name = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.string({ unit: fc.constantFrom(..."aA./\\") }),
      fc.constant("語".repeat(300)),
    );
    const property = fc.property(fc.uniqueArray(name, { minLength: 1 }), (names) => {
      const folder = mkdtempSync(join(tmpdir(), "emu-"));
      for (const path of tensorPaths(folder, names).values()) writeFileSync(path, "");
      const files = readdirSync(folder);
      rmSync(folder, { recursive: true });
      expect(files.filter((file) => /^[^.].*\.npy$/.test(file))).toHaveLength(names.length);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

test("a mutated file gives a tensor or a coded error", async () => {
  const files = [
    ...["big-endian-fortran.npy", "version-2.npy", "stored.npz", "compressed.npz", "zip64.npz"].map(
      (name) => [name, fixture(name)] as const,
    ),
    ["x.pb", PB] as const,
    ["x.json", Buffer.from("[[1, 2.5e3], [true, -9007199254740993]]")] as const,
  ];
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.uint8Array({ maxLength: 4 }));
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(
    fc.constantFrom(...files),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    fc.boolean(),
    async ([name, original], edits, inPlace) => {
      const bytes = [...original];
      for (const [at, removed, added] of edits)
        bytes.splice(at % bytes.length, inPlace ? added.length : removed, ...added);
      try {
        for (const stored of await listTensors(name, Uint8Array.from(bytes))) {
          const { tensor } = stored.read("float32");
          expect(tensor.values()).toHaveLength(tensor.length);
        }
        outcomes.add("tensor");
      } catch (error) {
        if (!(error instanceof PoplarError)) throw error;
        outcomes.add(error.code);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 4000 });
  expect([...outcomes]).toEqual(expect.arrayContaining(["tensor", "invalid-tensor-file", "invalid-tensor"]));
});
