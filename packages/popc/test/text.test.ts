import { describe, expect, it } from "vitest";
import { replaceAssembly } from "../src/text/assembly.js";
import { scopeMacros } from "../src/text/pragmas.js";
import { escapeRawStrings } from "../src/text/tokens.js";

const CALL = "__emu_assembly()";
const fence = (operands = "") => `do { ${operands} __asm__ volatile("" ::: "memory"); } while (0)`;

describe("replaceAssembly", () => {
  it.each([
    [`asm("nop");`, `${CALL};`],
    [
      `if (f(x)) __asm__ __volatile__("a" "b" : "=r"(y[(0)])); else asm goto("c" :::: l);`,
      `if (f(x)) ${CALL}; else ${CALL};`,
    ],
    [`int n = 1'000; char c = '"'; asm(" ) { ");`, `int n = 1'000; char c = '"'; ${CALL};`],
    [`asm volatile("" ::: "memory");`, `${fence()};`],
    [String.raw`asm("\n\t" "# why" : "+r"(a) : "r"(b++ - -c));`, `${fence("(void)(a); (void)(b++ - -c);")};`],
    [`asm("" : "=r"(a) : "0"(b));`, `${CALL};`],
    [`register int r asm("$m0") = 1;`, "register int r  = 1;"],
  ])("rewrites %s", (body, expected) => {
    expect(replaceAssembly(`void f() { ${body} }`)).toBe(`void f() { ${expected} }`);
  });

  it("drops assembly outside functions", () => {
    expect(
      replaceAssembly(
        `asm("a"); namespace a::b { extern "C" { asm("b"); } void f() { asm("c"); } asm("d"); }`,
      ),
    ).toBe(`; namespace a::b { extern "C" { ; } void f() { ${CALL}; } ; }`);
  });

  it.each([
    `int f(int) asm("g");`,
    `const char *s = "asm(\\"x\\")";`,
    "#pragma asm(x)\n",
    `void f() { asm("open`,
  ])("leaves %s alone", (text) => expect(replaceAssembly(text)).toBe(text));

  it("keeps line breaks and markers", () => {
    expect(replaceAssembly(`{ asm("a"\n"b"\n# 40 "f.cpp"\n: "r"(x)); }`)).toBe(
      `{ ${CALL}\n\n# 40 "f.cpp"\n; }`,
    );
  });
});

it("escapeRawStrings keeps what raw strings hold, on one line", () => {
  expect(escapeRawStrings(`f("R", 1'0, u8R"x(a\\)"\n#define B)x", 'R"');`)).toBe(
    String.raw`f("R", 1'0, u8"a\\)\"\n#define B", 'R"');`,
  );
});

it("scopeMacros keeps only the definitions that a pragma needs, around it", () => {
  const text = `# 1 "f.cpp"\n#define ONE 1\n#define TWO (ONE + 1)\n#define OLD 3\n#undef OLD\n#pragma unroll TWO OLD\ncode`;
  expect(scopeMacros(text)).toBe(
    `# 1 "f.cpp"\n\n\n\n\n#define TWO (ONE + 1)\n#define ONE 1\n# 5 "f.cpp"\n#pragma unroll TWO OLD\n#undef TWO\n#undef ONE\n# 6 "f.cpp"\ncode`,
  );
});
