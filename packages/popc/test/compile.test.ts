import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { INT } from "@emu/poplar";
import { Harness } from "@emu/testing";
import { expect, it } from "vitest";
import { parseFlags } from "../src/flags.js";
import { compileCodelets, loadCodelets } from "../src/index.js";
import { attempt, codelet, describeWithClang, execute, onTile, thrownBy } from "./support.js";

it("reads popc's flags, and refuses any that could change the arithmetic or run a program", () => {
  expect(parseFlags(`-O3 -D A=1 -DB="x y" -U C --target=ipu2 -Wall -std=c++14`)).toEqual({
    preprocessor: ["-DA=1", "-DB=x y", "-UC"],
    language: [],
    optimisation: "-O3",
    warnings: ["-Wall"],
    standard: "-std=gnu++17",
  });
  for (const flag of [
    "-fshort-enums",
    "-X-fplugin=x",
    "-Wl,--export-all",
    "-fplugin=x",
    "@file",
    "-I",
    "-D1",
    "--target=x86",
  ])
    expect(thrownBy(() => parseFlags([flag])).code).toBe("invalid-option");
});

it("accepts the flags that only tune the code, and passes none of them on", () => {
  const tuning = `-g -c -funroll-loops -X -fno-inline -X-ffast-math -mllvm -x -target '["cpu","ipu2"]'`;
  expect(parseFlags(tuning)).toEqual(parseFlags([]));
  expect(parseFlags("-Ofast -X -fwrapv")).toMatchObject({ optimisation: "-O3", language: ["-fwrapv"] });
});

it.each([
  ["--target ipu21", undefined],
  ["-D__IPU__ -U__IPU__", undefined],
  ["-D__IPU__", "2"],
  ["-D__IPU__ --target cpu,ipu21", "21"],
  ["-D__IPU_ARCH_VERSION__=1 -D__IPU__", "1"],
])("with %s, gives the IPU's version as %s", (flags, version) => {
  const definitions = parseFlags(flags).preprocessor.join(" ");
  expect(definitions.match(/(?<=__IPU_ARCH_VERSION__=)\d+/g)?.join()).toBe(version);
});

it("says what to install when there is no compiler", () => {
  const error = thrownBy(() => compileCodelets(codelet("scale.c"), { clang: codelet("no-such-clang") }));
  expect(error).toMatchObject({
    code: "no-compiler",
    message: expect.stringContaining("apt install clang-19"),
  });
});

it("refuses files that are missing, or are not codelets", () => {
  expect(thrownBy(() => compileCodelets(codelet("missing.cpp"))).code).toBe("read-failed");
  expect(thrownBy(() => compileCodelets([])).code).toBe("invalid-argument");
  expect(thrownBy(() => loadCodelets(codelet("scale.c"))).code).toBe("invalid-codelets");
});

describeWithClang("compileCodelets", (compile, folder) => {
  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const vertex = (body, top = "", fields = "") =>
    `#include <poplar/Vertex.hpp>\n${top}\nstruct V : poplar::Vertex { poplar::Output<int> out; ${fields}\n void compute() { ${body} } };\n`;
  const harnessOf = (codelets) => {
    const h = new Harness();
    h.graph.addCodelets(codelets);
    const out = onTile(h.graph, INT, [], 0);
    h.prog.add(execute(h.graph, "V", [[0, { out }]]));
    return { h, out };
  };
  const resultOf = (codelets) => {
    const { h, out } = harnessOf(codelets);
    return h.read(out)[0];
  };

  it("caches by the content of what is included, and saves to a file that loads", () => {
    mkdirSync(join(folder, "my headers"));
    write("my headers/value.h", "#define VALUE 1");
    const source = write("it's $HOME; 100% é.cpp", vertex("out = VALUE + MORE;", "#include <value.h>"));
    const options = { flags: ["-I", join(folder, "my headers"), "-DMORE=10", "-O0"] };
    const first = compile(source, options);
    expect(compile(source, options)).toBe(first);
    write("my headers/value.h", "#define VALUE (&out)[1]");
    const { h } = harnessOf(compile(source, options));
    expect(attempt(h.graph, h.prog, { check: true }).error.findings[0].location).toEqual({
      file: source,
      line: 4,
    });
    expect(readdirSync(join(folder, "cache"))).toHaveLength(2);

    const saved = join(folder, "saved.gp");
    first.save(saved);
    expect(resultOf(loadCodelets(saved))).toBe(11);
    write("saved.gp", readFileSync(saved, "utf8").slice(0, -100));
    expect(thrownBy(() => loadCodelets(saved)).message).toContain("is damaged");
  });

  it("runs the constructors of static data in order, within a file and across files", () => {
    const first = write(
      "first.cpp",
      'int square(int x) { return x * x; } int a = square(5); auto text = ", !tbaa !4";',
    );
    const top = "int square(int); extern int a; int b = a + 1; inline int c = square(3); int d = c + b;";
    expect(resultOf(compile([first, write("second.cpp", vertex("out = d;", top))]))).toBe(35);
  });

  it.each([
    [
      "a mistake",
      vertex("out = missing;"),
      "compile-failed",
      /bad\.cpp:4:\d+: error: use of undeclared identifier 'missing'/,
    ],
    [
      "a missing header",
      vertex("", "#include <nothing.h>"),
      "compile-failed",
      /bad\.cpp:2:\d+: fatal error: 'nothing.h' file not found/,
    ],
    [
      "a missing function",
      vertex("out = f();", "int f();"),
      "compile-failed",
      /undefined symbol: f\(\).*also give the files/s,
    ],
    [
      "an unknown builtin",
      vertex("__builtin_colossus_zero();"),
      "unsupported-code",
      /bad\.cpp:4:\d+: the builtin __builtin_colossus_zero/,
    ],
    [
      "a system call",
      vertex("out = time(nullptr);", "#include <ctime>"),
      "unsupported-code",
      /operating system .*clock_time_get/,
    ],
    ["a heap", vertex("out = int(uintptr_t(new int));"), "unsupported-code", /no heap/],
    [
      "a field of no tensor's type",
      vertex("", "", "double d;"),
      "unsupported-type",
      /field "d" of the vertex "V"/,
    ],
    [
      "a frame that no tile could hold",
      vertex("volatile int big[1 << 20]; big[*out] = 1;"),
      "compile-failed",
      /stack frame size/,
    ],
  ])("refuses %s", (_, text, code, message) => {
    expect(thrownBy(() => compile(write("bad.cpp", text)))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });
});
