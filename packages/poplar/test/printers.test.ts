// WebAssembly is the oracle of the C printer, one instruction at a time.
import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { FunctionBuilder, trace, Value } from "../src/ir/builder.js";
import { forRange } from "../src/ir/control.js";
import { defineFunction, recordKernel } from "../src/ir/functions.js";
import { LOADS, memory, STORES } from "../src/ir/memory.js";
import * as scalars from "../src/ir/scalar.js";
import * as vectors from "../src/ir/vector.js";
import { tryWide } from "../src/ir/width.js";
import { scramble } from "../src/kernel/random.js";
import { Build } from "../src/native/build.js";
import { printC } from "../src/native/print.js";
import { findToolchain } from "../src/native/toolchain.js";
import { printWasm } from "../src/wasm/print.js";
import { moduleOf } from "../src/wasm/sections.js";

const { i32, i64, f32, f64, select } = scalars;
const hasCompiler = spawnSync("cc", ["--version"]).status === 0;

const ROW = 64;
const ROWS = 512;
const AREA = ROW * ROWS;
const TYPES = ["i32", "i64", "f32", "f64", "v128"];

const FLOATS = [
  0,
  -0,
  1,
  -1,
  0.5,
  -1.5,
  2.5,
  3e-40,
  65504,
  2 ** 31,
  -(2 ** 31),
  2 ** 32,
  2 ** 63,
  2 ** 64,
  -1e30,
];
FLOATS.push(Infinity, -Infinity, Number.NaN, 1 / 3, 8388607.5, -0.75);
const WORDS = [0, 1, -1, 2, 31, 32, 33, 63, 64, 255, 0x8000, 0x7fffffff, 0x80000000];

/** Three areas of operands. Of two NaNs that differ, either may be the result, so every NaN is the same one. */
function operandsOf(kind) {
  const buffer = new ArrayBuffer(3 * AREA);
  const array = new { f32: Float32Array, f64: Float64Array, bits: Int32Array }[kind](buffer);
  const special = kind === "bits" ? WORDS : FLOATS;
  for (let i = 0; i < array.length; i++) {
    const [pick, bits] = [scramble(2 * i + 1), scramble(2 * i + 2) | 0];
    array[i] =
      pick % 4 > 0
        ? special[(pick >>> 2) % special.length]
        : kind === "bits"
          ? bits
          : bits / 2 ** (pick % 40);
  }
  return new Uint8Array(buffer);
}
const KINDS = ["f32", "f64", "bits"];
const OUTPUTS = KINDS.length * 3 * AREA;

function accepts(make, types) {
  try {
    const body = (...values) => make(...values);
    trace({ name: "", params: types, body }, new FunctionBuilder(types, 4, () => 0));
    return true;
  } catch {
    return false;
  }
}

function caseOf(op, make) {
  const [shape, name] = op.split(".");
  if (name === "shuffle")
    return [
      [0, 5, 2, 7],
      [3, 3, 1, 0],
    ].map((picks) => {
      const count = Number(shape.split("x")[1]);
      const lanes = Array.from({ length: count }, (_, i) => (picks[i % 4] * 5 + i) % (2 * count));
      return { op, types: ["v128", "v128"], emit: (a, b) => make(a, b, lanes) };
    });
  if (name === "extract_lane") return { op, types: ["v128"], emit: (a) => make(a, 1) };
  if (name === "replace_lane")
    return { op, types: ["v128", shape.slice(0, 3)], emit: (a, x) => make(a, 1, x) };
  const { v128, f32x4 } = vectors;
  // Eleven bits of each factor, at an ordinary size.
  const short = (x) => v128.or(v128.and(x, 0x87ffe000), 0x38000000);
  if (name === "add_exact_product")
    return { op, types: ["v128", "v128", "v128"], emit: (a, b, c) => f32x4[name](short(a), short(b), c) };
  const lists = TYPES.flatMap((a) => [[a], [a, a], [a, "i32"], [a, a, a]]);
  const types = lists.find((list) => list.length === make.length && accepts(make, list));
  // WebAssembly traps where the quotient has no value.
  if (/^(div|rem)_/.test(name)) {
    const { and, or } = { i32, i64 }[shape];
    return { op, types, emit: (a, b) => make(a, or(and(b, -2), 2)) };
  }
  return { op, types, emit: make };
}

const CASES = [
  ...Object.entries({ i32, i64, f32, f64, ...vectors }).flatMap(([shape, makers]) =>
    Object.entries(makers).flatMap(([name, make]) =>
      name === "const" ? [] : caseOf(`${shape}.${name}`, make),
    ),
  ),
  ...TYPES.map((type) => ({
    op: `select.${type}`,
    types: [type, type, "i32"],
    emit: (a, b, c) => select(c, a, b),
  })),
  ...Object.keys(LOADS).map((kind) => ({
    op: `load.${kind}`,
    types: [],
    emit: (from) => memory.load(kind, from, 3),
  })),
  ...Object.entries(STORES).map(([kind, [type]]) => ({
    op: `store.${kind}`,
    types: [type],
    emit: (value, _, to) => memory.store(kind, to, value),
  })),
  ...[1, 2, 4, 8].flatMap((bytes) => [
    { op: `load.lane${bytes}`, types: ["v128"], emit: (a, from) => memory.loadLane(bytes, from, a, 1, 5) },
    { op: `store.lane${bytes}`, types: ["v128"], emit: (a, _, to) => memory.storeLane(bytes, to, a, 1, 5) },
  ]),
  ...[
    i32.const(-7),
    i64.const(-(2n ** 40n) - 3n),
    f32.const(-0),
    f64.const(1 / 3),
    vectors.i32x4.const(1, -2, 3, -4),
  ].map((value) => ({ op: `const.${value.type}`, types: [], emit: () => value })),
];

/** Where an instruction's operands come from: floats of the size that it reads, or any bits. */
function inputsOf(op) {
  const source = /_(f32|f64)/.exec(op)?.[1] ?? (/convert|reinterpret_i/.test(op) ? "bits" : op.slice(0, 3));
  return (KINDS.includes(source) ? KINDS.indexOf(source) : KINDS.indexOf("bits")) * 3 * AREA;
}

/** Whether the result has as many bytes as the operands, so that wide vectors fill memory as narrow ones do. */
const keepsItsShape = ({ op, types }) =>
  types.length > 0 && types.every((type) => type === "v128") && !/any_true|store/.test(op);

function kernelOf(widest, widened = []) {
  const functions = CASES.map((each, index) =>
    defineFunction(each.op, [], undefined, () => {
      const pass = (step) =>
        forRange(0, AREA - ROW, step, (at) => {
          const [from, to] = [i32.add(at, inputsOf(each.op)), i32.add(at, OUTPUTS + index * AREA)];
          const result = each.emit(
            ...each.types.map((type, i) => memory.load(type, from, i * AREA)),
            from,
            to,
          );
          if (result instanceof Value) memory.store(result.type, to, result);
        });
      if (keepsItsShape(each) && tryWide(() => pass(ROW))) widened.push(each.op);
      else pass(16);
    }),
  );
  const run = defineFunction("run", [], undefined, () => {
    for (const call of functions) call();
  });
  return recordKernel(run, widest);
}

function outputsOf(run) {
  const memory = new WebAssembly.Memory({ initial: 256, maximum: 65536 });
  const bytes = new Uint8Array(memory.buffer);
  for (const [i, kind] of KINDS.entries()) bytes.set(operandsOf(kind), i * 3 * AREA);
  run(memory);
  return CASES.map((_, i) => Buffer.from(memory.buffer, OUTPUTS + i * AREA, AREA));
}

test.for([
  ["this host", undefined],
  ["plain registers of 16 bytes", { bytes: 16, hasAvx2: false }],
  ["plain registers of 64 bytes", { bytes: 64, hasAvx2: false }],
])("every instruction gives WebAssembly's bits in C, for %s", ([, host], { skip }) => {
  skip(!hasCompiler, "needs a C compiler");
  const expected = outputsOf((memory) =>
    new WebAssembly.Instance(moduleOf(printWasm(kernelOf(4)), false), { env: { memory } }).exports.run(),
  );
  const toolchain = findToolchain();
  const widened = [];
  const build = new Build(toolchain, [printC(kernelOf(16, widened), host ?? toolchain.vectors)]);
  onTestFinished(() => build.dispose());
  expect(build.runNow()).toBe("");
  const { address } = toolchain.loader.load(build.library(0));
  const got = outputsOf((memory) => toolchain.loader.bind(address, memory)(0, 0, 0, 0));
  expect(CASES.filter((_, i) => !got[i].equals(expected[i])).map(({ op }) => op)).toEqual([]);
  expect(CASES.filter((_, i) => expected[i].every((byte) => byte === 0)).map(({ op }) => op)).toEqual([]);
  expect(widened).toEqual(expect.arrayContaining(["f32x4.add", "f32x4.max", "i32x4.mul", "v128.bitselect"]));
  expect(widened.filter((op) => /shuffle|lane|64x2|extend/.test(op))).toEqual([]);
});

test.for(["add", "mul"])("of two NaNs, f32x4.%s keeps the first, as V8 does on x86", (name, { skip }) => {
  const toolchain = findToolchain();
  skip(!toolchain.vectors?.hasAvx2, "needs a C compiler, and AVX2");
  const run = defineFunction("run", [], undefined, () => {
    const [a, b] = [0, 16].map((at) => memory.load("v128", at));
    memory.store("v128", 32, vectors.f32x4[name](a, b));
    memory.store("v128", 48, vectors.f32x4[name](b, a));
  });
  const build = new Build(toolchain, [printC(recordKernel(run, 16), toolchain.vectors)]);
  onTestFinished(() => build.dispose());
  build.runNow();
  const own = new WebAssembly.Memory({ initial: 1 });
  const words = new Uint32Array(own.buffer).fill(0x7fc00000, 0, 4).fill(0xffc00000, 4, 8);
  toolchain.loader.bind(toolchain.loader.load(build.library(0)).address, own)(0, 0, 0, 0);
  expect(words.slice(8, 16)).toEqual(words.slice(0, 8));
});

test("C for AVX-512 assembles", ({ skip }) => {
  skip(!hasCompiler || process.arch !== "x64", "needs a C compiler for x86");
  const input = printC(kernelOf(16), { bytes: 64, hasAvx2: true });
  const flags = ["-march=skylake-avx512", "-O1", "-w", "-c", "-o", "/dev/null", "-x", "c", "-"];
  expect(spawnSync("cc", flags, { input, encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
});

test("a stretch that crosses lanes leaves nothing behind", () => {
  const { i32x4 } = vectors;
  const crossings = [
    (x) => i32x4.shuffle(x, x, [1, 0, 3, 2]),
    (x) => i32x4.add(x, i32x4.const(0, 1, 2, 3)),
    (x) => i32x4.splat(i32x4.extract_lane(x, 2)),
  ];
  for (const cross of crossings) {
    let isWide = true;
    const run = defineFunction("run", [], undefined, () => {
      isWide = tryWide(() =>
        forRange(0, 64, 64, (at) => memory.store("v128", at, cross(memory.load("v128", at)))),
      );
    });
    expect(recordKernel(run, 16)[0].code).toEqual([]);
    expect(isWide).toBe(false);
  }
});
