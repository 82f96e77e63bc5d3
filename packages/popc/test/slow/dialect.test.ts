import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { INT } from "@emu/poplar";
import { Harness } from "@emu/testing";
import { expect, it } from "vitest";
import { codeletDependencies } from "../../src/index.js";
import { attempt, describeWithClang, execute, onTile, thrownBy } from "../support.js";

describeWithClang("code that was written for Graphcore's popc", (compile, folder) => {
  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  /** `top` starts on line 2, and `body` two lines after its end. */
  const vertex = (top, body) =>
    write(
      "vertex.cpp",
      `#include <poplar/Vertex.hpp>\n${top}\nstruct V : poplar::Vertex { poplar::Input<poplar::Vector<int>> in; poplar::Output<int> out;\n void compute() { ${body} } };\n`,
    );
  const harnessOf = (codelets) => {
    const h = new Harness();
    h.graph.addCodelets(codelets);
    const out = onTile(h.graph, INT, [], 0);
    h.prog.add(execute(h.graph, "V", [[0, { in: onTile(h.graph, INT, [2], 0, [3, 4]), out }]]));
    return { h, out };
  };

  it.each([
    ["our float2, with no header", "", "out = (float2{1, 2} * 3)[1];", 6],
    [
      "its own float2, beside our half4",
      "struct float2 { char x[3]; };",
      "out = sizeof(float2) + sizeof(half4);",
      11,
    ],
    [
      "its own type from a namespace",
      "namespace my { using int2 = char; } using namespace my;",
      "out = sizeof(int2);",
      1,
    ],
    [
      "its own quarter and exit",
      'using namespace poplar; const int quarter = 25; extern "C" int exit(int status) { return status; }',
      "out = quarter + exit(1);",
      26,
    ],
    [
      "its own limits for halves",
      "template <> class std::numeric_limits<half> { public: static constexpr int digits = 99; };",
      "out = std::numeric_limits<half>::digits;",
      99,
    ],
    [
      "the C library's text functions, or its own",
      '#include <cstring>\nextern "C" size_t strlen(const char *) { return 40; }',
      'char text[] = {char(in[0]), 0}; out = (std::strcmp(text, "a") < 0) + (memcmp(text, "\\2", 1) > 0);',
      2,
    ],
    ["its own literal", 'constexpr int operator""_h(long double) { return 5; }', "out = 1.0_h;", 5],
    [
      "ipu's functions beside the C library's",
      "#include <ipu_vector_math>\nusing namespace ipu;",
      "out = sqrt(in[1] * 1.0f) + fabs(float2{-1, 0})[0] + fmod(half(2048), 2049);",
      2051,
    ],
    ["its own builtin", "unsigned __builtin_ipu_cms(int) { return 9; }", "out = __builtin_ipu_cms(1);", 9],
    [
      "an input's pointer as const",
      "template <class T> T next(const T **p) { return *(*p)++; }",
      "auto p = &in[1]; out = next(&p);",
      4,
    ],
    [
      "a macro in a pragma",
      "#define HALF 1\n#define STEPS (2 * HALF)",
      'out = 0; _Pragma("unroll STEPS") for (int x : in) out += x;',
      7,
    ],
    ["a macro that names itself", "const int n = 1;\n#define n (n + 1)", "out = n;", 2],
    ["updates of an edge", "", "out = 7; out %= 4; out <<= in[0]; out |= 1; ++out;", 26],
    [
      "variables in registers",
      "",
      'register int x asm("$m0") = in[0]; int sized[x]; out = sizeof sized;',
      12,
    ],
    ["a fence", "", 'int x = in[0]; asm volatile("" : "+r"(x) : "r"(x++)); out = x;', 4],
    [
      "assembly that nothing reaches",
      'asm(".text"); inline float f(float x) { float y; asm("mov %0, %1" : "=r"(y) : "r"(x) : "$a0"); return y; }',
      "out = 1;",
      1,
    ],
    ["a half that becomes a float", "", "const half h = in[0]; float f = h; out = f * h;", 9],
    ["libm on a half, with only its own header", "#include <math.h>", "out = sqrt(half(in[1]));", 2],
  ])("may have %s", (_, top, body, expected) => {
    const codelets = compile(vertex(top, body), { flags: "-Wall -Werror -Wdouble-promotion" });
    expect(codelets.warnings).toBe("");
    const { h, out } = harnessOf(codelets);
    expect(h.read(out)).toEqual([expected]);
  });

  it("is still told of a promotion to double, and only of that", () => {
    const source = vertex("", "const half h = in[0]; float f = h; out = f * 0.5;");
    const told = [
      compile(source, { flags: "-Wdouble-promotion" }).warnings,
      thrownBy(() => compile(source, { flags: "-Wdouble-promotion -Werror" })).message,
    ];
    expect(told.map((text) => text.match(/(warning|error): .*/g))).toEqual([
      [expect.stringMatching(/^warning: .*'float' to 'double'/)],
      [expect.stringMatching(/^error: .*'float' to 'double'/)],
    ]);
  });

  it("is told of its own mistakes, and not of what was put right", () => {
    const source = vertex('struct float2 {};\ninline void f() { asm("nop" ::: "$m0"); }', "out = unheardOf;");
    expect(thrownBy(() => compile(source)).message.match(/\d+:\d+: error: .*/g)).toEqual([
      expect.stringMatching(/^5:\d+: error: use of undeclared identifier 'unheardOf'/),
    ]);
  });

  it("may call a builtin from another SDK, until its vertex is used", () => {
    const codelets = compile(
      vertex("", "float2 x = __builtin_ipu_novel(in[0]); out = __builtin_ipu_novel(x)[0];"),
    );
    expect(thrownBy(() => harnessOf(codelets))).toMatchObject({
      code: "unsupported-code",
      message: expect.stringMatching(/__builtin_ipu_novel.*vertex\.cpp:4/),
    });
  });

  it("keeps its line numbers after assembly and pragmas", () => {
    const top = `#define STEPS 2\ninline void f() { asm(R"(\n a\n b\n)"\n ::: "memory");\n#pragma unroll STEPS\nfor (;;); }`;
    const { h } = harnessOf(compile(vertex(top, "out = in[2];")));
    expect(attempt(h.graph, h.prog, { check: true }).error.findings[0].location.line).toBe(11);
  });

  it("may come with files of assembly, and lists what it depends on", () => {
    const [header, assembly] = [write("five.h", "#define FIVE 5"), write("fast.S", "exitz $mzero")];
    const source = vertex('#include "five.h"', "out = FIVE;");
    const { h, out } = harnessOf(compile([source, assembly]));
    expect(h.read(out)).toEqual([5]);
    expect([...compile(assembly)]).toEqual([]);
    expect(codeletDependencies([source, assembly])).toEqual([source, assembly, header]);
  });
});
