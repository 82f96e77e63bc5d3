import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { type DataType, Literal } from "../src/index.js";
import { toHostTensor } from "../src/internal.js";
import { bitsOf } from "../src/tensors/data-type.js";
import { bitsOf as bytesOf, floats, numbers, runOp, tensor } from "./run-op.js";

const bitCast = (x, to: DataType, constants: number[] = []) =>
  runOp("BitCast", [x], { to }, { opset: 26, constants })[0];

const NARROW: DataType[] = [
  "float16",
  "bfloat16",
  "int16",
  "float8e4m3fn",
  "float8e4m3fnuz",
  "float8e5m2",
  "float8e5m2fnuz",
  "float8e8m0",
  "int8",
  "float4e2m1",
  "int4",
  "int2",
];

test.each(NARROW)("every pattern of %s has the host's value, and comes back", (type) => {
  const unsigned = `uint${bitsOf(type)}` as DataType;
  const all = Array.from({ length: 2 ** bitsOf(type) }, (_, i) => i);
  const patterns = Literal.of(unsigned, [all.length], all);
  const values = type.includes("float")
    ? new Literal(type, patterns.dims, patterns.bytes)
    : Literal.of(type, patterns.dims, all);
  const expected = values.numbers();
  const got = bitCast(toHostTensor(patterns), type);
  expect([got.type, numbers(got)]).toEqual([type, expected]);
  const isNumber = (_: number, i: number) => !Number.isNaN(expected[i]);
  expect(numbers(bitCast(toHostTensor(values), unsigned)).filter(isNumber)).toEqual(all.filter(isNumber));
});

test.each([
  ["float32", "int32"],
  ["float32", "uint32"],
  ["float64", "int64"],
  ["float64", "uint64"],
] as const)("%s and %s keep their bytes, fed or constant", (float, integer) => {
  const x = tensor(float, [2, 4], [0, -0, 1, -2.5, Math.fround(Math.PI), 2 ** -140, 2 ** 127, -Infinity]);
  for (const constants of [[], [0]]) {
    const bits = bitCast(x, integer, constants);
    expect(bytesOf(bits)).toEqual({ ...bytesOf(x), type: integer });
    expect(bytesOf(bitCast(bits, float, constants))).toEqual(bytesOf(x));
  }
});

test("a bool is 0 or 1", () => {
  expect(numbers(bitCast(tensor("bool", [2], [0, 1]), "uint8"))).toEqual([0, 1]);
  expect([...bitCast(tensor("uint8", [3], [0, 1, 6]), "bool").data]).toEqual([0, 1, 1]);
});

test("types of two widths are refused", () => {
  expect(thrownBy(() => bitCast(floats([2]), "bfloat16"))).toMatchObject({
    code: "type-mismatch",
    message: expect.stringContaining("of 32 bits, but bfloat16 has 16"),
  });
});
