import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FLOAT, Float16Array, UNSIGNED_INT } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness } from "@emu/testing";
import { beforeAll, expect, it } from "vitest";
import { codelet, describeWithClang, execute, onTile, thrownBy } from "./support.js";

const halves = (...values) => [...Float16Array.from(values)];
const floats = (...values) => values.map(Math.fround);
const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const TRUE = 0xffffffff;

/** Expressions, with their lanes. The variables are declared in codelets/expressions.cpp. */
const NUMBERS: [string, number[]][] = [
  ["ipu::fabs(h4)", [1, 2, 0.5, 8]],
  ["ipu::exp(h4)", halves(...[1, -2, 0.5, 8].map(Math.exp))],
  ["ipu::sqrt(ipu::fabs(f2))", floats(Math.sqrt(1.5), 2)],
  ["ipu::log2(float4{1, 2, 4, 0.5})", [0, 1, 2, -1]],
  ["ipu::sin(h2)", halves(Math.sin(3), Math.sin(-0.25))],
  ["ipu::pow(f2, float2{2, 3})", [2.25, -64]],
  ["ipu::round(float4{0.5, 1.5, -2.5, 2.4})", [1, 2, -3, 2]],
  ["ipu::rint(half4{0.5, 1.5, -2.5, 2.4})", [0, 2, -2, 2]],
  ["ipu::copysign(h2, half2{-1, 1})", [-3, 0.25]],
  ["ipu::fma(h2, h2, h2)", [12, -0.1875]],
  ["ipu::rsqrt(half2{4, 0.25})", [0.5, 2]],
  ["ipu::sigmoid(h2)", halves(sigmoid(3), sigmoid(-0.25))],
  ["ipu::fmax(float2{NAN, 1}, f2)", [1.5, 1]],
  ["ipu::floor(in)", [2]],
  ["ipu::sqrt(6.25)", [2.5]],
  ["ipu::max(3, 7)", [7]],
  ["half2_fmin(h2, half2{1, 1})", [1, -0.25]],
  ["half4_tanh(h4)", halves(...[1, -2, 0.5, 8].map(Math.tanh))],
  ["float2_ceil(f2)", [2, -4]],
  ["std::exp(h2[0])", halves(Math.exp(3))],
  ["sqrt(h4[3])", halves(Math.sqrt(8))],
  ["std::pow(h2[0], 2)", [9]],
  ["std::abs(h2[1])", [0.25]],
  ["std::numeric_limits<half>::max()", [65504]],
  ["0.1_h", halves(0.1)],
  ["__builtin_ipu_max(h4, half4{})", [1, 0, 0.5, 8]],
  ["__builtin_ipu_min(0, in)", [0]],
  ["__builtin_ipu_min(h2[0], h2[1])", [-0.25]],
  ["__builtin_ipu_f32v2absadd(f2, f2)", [3, 8]],
  ["ipu::absmax(h2, half2{-5, 0})", [5, 0.25]],
  ["ipu::clamp(h4, half2{-1, 2})", [1, -1, 0.5, 2]],
  ["ipu::clamp(f2, float2{-3, 1})", [1, -3]],
  ["ipu::clamp(in, float2{3, 4})", [3]],
  ["ipu::maxc(h4)", [1, 8]],
  ["ipu::maxc(h2)", [3]],
  ["ipu::sum(h4)", [-1, 8.5]],
  ["__builtin_ipu_sum(h2)", [2.75]],
  ["__builtin_ipu_exp2(h2)", halves(8, 2 ** -0.25)],
  ["ipu::ln(half2{1, 2})", halves(0, Math.LN2)],
  ["__builtin_ipu_tanh(h2)", halves(Math.tanh(3), Math.tanh(-0.25))],
  ["ipu::sigm(h2)", halves(sigmoid(3), sigmoid(-0.25))],
  ["__builtin_ipu_f32oorx(16)", [0.25]],
  ["__builtin_ipu_f32v2tof16(float2{0.1, 2049})", halves(0.1, 2048)],
  ["__builtin_ipu_andc(f2, float2{-0.0, -0.0})", [1.5, 4]],
  ["__builtin_ipu_or(in, -0.0f)", [-2.5]],
  ["__builtin_ipu_and(__builtin_ipu_cmplt(f2, float2{}), f2)", [0, -4]],
  ["ipu::roll32(f2, float2{7, 9})", [-4, 7]],
  ["ipu::sort4x32lo(f2, float2{7, 9})", [1.5, 7]],
  ["ipu::sort4x32hi(f2, float2{7, 9})", [-4, 9]],
  ["__builtin_ipu_isnan(half4{NAN, 1, half(INFINITY), 0})", [-1, 0, 0, 0]],
  ["__builtin_ipu_isinf(half2{1, -half(INFINITY)})", [0, -1]],
  ["__builtin_ipu_isfinite(float2{NAN, 1})", [0, -1]],
  ["__builtin_ipu_isfinite(in)", [1]],
  ["ipu::fclass(half4{NAN, -1, 0x1p-20, -0.0})", [2, 4, 8, 6]],
  ["ipu::fclass(float2{-INFINITY, 0})", [3, 7]],
  ["ipu::fclass(INFINITY)", [10]],
  ["float(poplar::IeeeHalf::fromBits(0xc100))", [-2.5]],
];

/** Expressions of 32 bits. */
const WORDS: [string, number][] = [
  ["ipu::roll8l(a, b)", 0x66554433],
  ["ipu::roll8r(a, b)", 0x44332211],
  ["ipu::shuf8x8lo(a, b)", 0x55114400],
  ["ipu::shuf8x8hi(a, b)", 0x77336622],
  ["ipu::sort8x8lo(a, b)", 0x66442200],
  ["ipu::sort8x8hi(a, b)", 0x77553311],
  ["ipu::sort8(b)", 0x77556644],
  ["ipu::swap8(b)", 0x66774455],
  ["ipu::bitrev8(a)", 0xcc448800],
  ["ipu::cms(-256)", 23],
  ["ipu::popc(a)", 8],
  ["__builtin_ipu_andc(b, 0xf0)", 0x77665504],
  ["__builtin_ipu_not(0.0f)", TRUE],
  ["ipu::cmpge(in, 2.5f)", TRUE],
  ["ipu::cmpgt(in, 2.5f)", 0],
  ["ipu::cmpne(NAN, NAN)", TRUE],
  ["ipu::cmple(h2, half2{})", 0xffff0000],
  ["ipu::cmpeq(h2, half2{3, 3})", 0xffff],
  ["unsigned(poplar::IeeeHalf(in).bit16())", 0x4100],
];

describeWithClang("the IPU's builtins and vector mathematics", (compile, folder) => {
  const compiled = {};
  beforeAll(() => {
    const lines = [...NUMBERS.map(([code]) => `lanes(${code});`), ...WORDS.map(([code]) => `word(${code});`)];
    writeFileSync(join(folder, "expressions.inc"), lines.join("\n"));
    for (const level of ["-O0", "-O3"])
      compiled[level] = compile(codelet("expressions.cpp"), { flags: [level, "-I", folder, "-D__IPU__"] });
  }, 60_000);

  it.each([
    ["-O0", false],
    ["-O3", false],
    ["-O3", true],
  ])("give the right values at %s, with check %s", (level, check) => {
    const h = new Harness();
    h.graph.addCodelets(compiled[level]);
    const numbers = onTile(h.graph, FLOAT, [NUMBERS.flatMap(([, lanes]) => lanes).length], 0);
    const words = onTile(h.graph, UNSIGNED_INT, [WORDS.length], 0);
    h.prog.add(execute(h.graph, "Evaluate", [[0, { in: 2.5, numbers, words }]]));
    const [gotNumbers, gotWords] = h.run([numbers, words], { check }).outputs;
    expect(NUMBERS.map(([code, lanes]) => [code, gotNumbers.splice(0, lanes.length)])).toEqual(NUMBERS);
    expect(WORDS.map(([code], i) => [code, gotWords[i]])).toEqual(WORDS);
  });

  it("tell a worker its id, and refuse a vertex that reads a register that is not emulated", () => {
    const h = new Harness();
    h.graph.addCodelets(compiled["-O0"]);
    const out = onTile(h.graph, UNSIGNED_INT, [6], 0);
    h.prog.add(execute(h.graph, "Identify", [[0, { out }]]));
    expect(thrownBy(() => execute(h.graph, "Control", [[0, {}]]))).toMatchObject({
      code: "unsupported-code",
      message: expect.stringContaining("__builtin_ipu_get"),
    });
    expect(h.read(out)).toEqual([0, 11, 22, 33, 44, 55]);
  });

  it("draw from the IPU's distributions", () => {
    const h = new Harness();
    h.graph.addCodelets(compiled["-O3"]);
    const [normal, uniform, masked] = range(3).map(() => onTile(h.graph, FLOAT, [20_000], 0));
    h.prog.add(execute(h.graph, "Draw", [[0, { normal, uniform, masked }]]));
    const moments = h
      .run([normal, uniform, masked])
      .outputs.map((values) =>
        [1, 2].map((power) => values.reduce((sum, value) => sum + value ** power, 0) / values.length),
      );
    const near = (...values) => values.map((value) => expect.closeTo(value, 1.3));
    expect(moments).toEqual([near(0, 1), near(0, 1 / 12), near(0.25, 0.25)]);
  });
});
