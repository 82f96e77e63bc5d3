// Plants changes in listings and in help texts, to show that released.test.ts fails and passes where it should.
import ts from "typescript-api";
import { describe, expect, test } from "vitest";
import { findBreaks } from "../src/compatibility/breaks.js";
import { findHelpBreaks } from "../src/compatibility/help.js";
import { membersShownBy, withoutHidden } from "../src/hidden-members.js";
import { RELEASES } from "../src/releases.js";

const FIRST = RELEASES.find(({ version }) => version === "0.1.0");

function planted(text, from, to) {
  expect(text).toContain(from);
  return text.replace(from, to);
}

describe("a listing", () => {
  const poplar = `
type Arch = "ipu1" | "ipu2";
class Failure extends Error { readonly code: Code; }
type Code = "race" | "overrun";
class Graph {
    tiles: number;
    constructor(options?: Options);
    static of(arch: Arch): Graph;
    add(shape: readonly number[], name?: string): Tensor;
    add(like: Tensor): Tensor;
    arch(): Arch;
    size(): number | undefined;
    each(visit: (tensor: Tensor, index: number) => boolean | number): void;
    report(): Report;
    [Symbol.dispose](): void;
}
abstract class Opx { abstract grow(graph: Graph): void; protected hint(): string; help(): void; }
interface Options { readonly threads?: number | string; readonly sink?: Sink; }
interface Report { readonly cycles: number; readonly steps: { readonly name: string }[]; }
class Slice extends Tensor {}
class Tensor { rank(): number; }
class Type<V extends number | bigint = number> { readonly element?: V; }
interface Unused { readonly a: number; }
function define<F extends Fields>(fields: F, compute: (edge: EdgeOf<F>) => void): void;
// Named above, but not exported.
type Fields = Readonly<Record<string, Type>>;
interface Edge { readonly length: number; }
type EdgeOf<F> = F extends Fields ? Edge : never;
interface Sink { write(text: string): unknown; }`;
  const popops = `
const INT: Type<number>;
namespace expr { function Const(value: number, type?: Type<number>): Tensor; }
function scale(graph: Graph, ...rest: Tail): [Tensor, Tensor];
function isNaNTensor(a: Tensor): Tensor;
export { isNaNTensor as isNaN };
export { define }; // from another package
// Named above, but not exported.
type Tail = [factor: number, name?: string];`;
  const breaksAfter = (...edits) => {
    const today = { poplar, popops };
    for (let i = 0; i < edits.length; i += 2) {
      const name = today.poplar.includes(edits[i]) ? "poplar" : "popops";
      today[name] = planted(today[name], edits[i], edits[i + 1]);
    }
    return findBreaks({ poplar, popops }, today, ["lib.es2015.d.ts", "lib.esnext.disposable.d.ts"]).join(
      "\n",
    );
  };

  test.each([
    ["an export", "class Slice", "function more(): void; class Slice"],
    ["a method of a class that is passed", "rank(): number;", "rank(): number; dim(): number;"],
    ["an overload", "add(like: Tensor): Tensor;", "add(size: bigint): void; add(like: Tensor): Tensor;"],
    ["an optional parameter", "add(like: Tensor)", "add(like: Tensor, name?: string)"],
    ["an optional parameter in a tuple", "name?: string];", "name?: string, fast?: boolean];"],
    ["an option", "interface Options {", "interface Options { readonly check?: boolean;"],
    ["a member of a result", "interface Report {", "interface Report { readonly flops: number;"],
    ["a member of what a callback is given", "interface Edge {", "interface Edge { at(): number;"],
    ["an argument for a callback", "index: number) =>", "index: number, last: boolean) =>"],
    ["a name in a set that is taken and given", '"ipu2"', '"ipu2" | "ipu3"'],
    ["a wider parameter", "add(like: Tensor)", "add(like: Tensor | Graph)"],
    ["a wider list", "shape: readonly number[]", "shape: Iterable<number | bigint>"],
    ["a wider type argument", "type?: Type<number>", "type?: Type<number | bigint>"],
    ["a parameter made optional", "of(arch: Arch)", "of(arch?: Arch)"],
    ["a narrower result", "size(): number | undefined", "size(): number"],
    ["a result of a subclass", "add(like: Tensor): Tensor", "add(like: Tensor): Slice"],
    ["a result where there was none", "help(): void", "help(): string"],
    ["a renamed parameter", "add(like:", "add(other:"],
    ["a renamed private type", "rest: Tail", "rest: Rest", "type Tail", "type Rest"],
    ["a tuple spelt out", "...rest: Tail", "factor: number, name?: string"],
    [
      "a method moved up",
      "help(): void;",
      "",
      "abstract class Opx",
      "class Base { help(): void } abstract class Opx extends Base",
    ],
    [
      "two overloads made one",
      "add(like: Tensor): Tensor;",
      "",
      "shape: readonly number[]",
      "shape: readonly number[] | Tensor",
    ],
    [
      "a function made a constant",
      "function Const(value: number, type?: Type<number>):",
      "const Const: (value: number, type?: Type<number>) =>",
    ],
    ["a function made generic", "Const(value: number", "Const<T extends number>(value: T"],
  ])("keeps its meaning with %s", (_, ...edits) => expect(breaksAfter(...edits)).toBe(""));

  test.each([
    ["poplar.Slice: is gone", "class Slice", "class Part"],
    ["poplar.Unused: is gone", "interface Unused", "interface Renamed"],
    ["popops.expr.Const: is gone", "function Const", "function Constant"],
    ["popops.isNaN: is gone", "export { isNaNTensor as isNaN };", ""],
    ["popops.define: is gone", "export { define };", ""],
    ["poplar.Tensor: rank: is gone", "rank()", "getRank()"],
    ["poplar.Graph: of: is gone", "static of(", "of("],
    ["[Symbol.dispose]: is gone", "[Symbol.dispose](): void;", ""],
    ["poplar.Opx: hint: is gone", "protected hint(): string;", ""],
    ["threads: is gone", "readonly threads?", "readonly workers?"],
    ["steps: name: is gone", "readonly name: string", "readonly label: string"],
    ["Edge: length: is gone", "readonly length", "readonly size"],
    ["add: overload 2: like:", "add(like: Tensor): Tensor;", ""],
    ["add: overload 1: name: is gone", ", name?: string): Tensor", "): Tensor"],
    ["add: overload 1: name: is newly required", ", name?: string): Tensor", ", name: string): Tensor"],
    [
      "popops.scale: fast: is newly required",
      "factor: number, name?",
      "factor: number, fast: boolean, name?",
    ],
    ["check: is newly required", "interface Options {", "interface Options { readonly check: boolean;"],
    ["threads: is newly required", "threads?", "threads"],
    ["flush: is newly required", "interface Sink {", "interface Sink { flush(): void;"],
    ["poplar.Unused: b: is newly required", "readonly a: number;", "readonly a: number; readonly b: number;"],
    ["threads: no longer takes string", "number | string", "number"],
    ['no longer takes "ipu1"', '"ipu1" | ', '"ipu3" | '],
    ['poplar.Code: no longer takes "race"', '"race" | ', '"racing" | '],
    ["shape: was readonly number[], and is now number[]", "shape: readonly number[]", "shape: number[]"],
    ["like: was Tensor, and is now Slice", "like: Tensor", "like: Slice"],
    ["popops.scale: graph: was Graph, and is now Tensor", "scale(graph: Graph", "scale(graph: Tensor"],
    ["popops.INT: was number, and is now bigint", "INT: Type<number>", "INT: Type<bigint>"],
    ["rank: result: may now be undefined", "rank(): number", "rank(): number | undefined"],
    ["cycles: is newly optional", "cycles:", "cycles?:"],
    ["popops.scale: result: [1]: may now be missing", "[Tensor, Tensor]", "[Tensor]"],
    ["visit: index: may now be missing", ", index: number)", ")"],
    ["visit: result: no longer takes number", "boolean | number", "boolean"],
    ["write: text: may now be number", "text: string", "text: string | number"],
    ["poplar.Opx: shrink: is newly abstract", "help(): void;", "help(): void; abstract shrink(): void;"],
    ["poplar.Opx: grow: graph: may now be Tensor", "grow(graph: Graph", "grow(graph: Graph | Tensor"],
    ["poplar.Tensor: is newly abstract", "class Tensor", "abstract class Tensor"],
    ["help: is newly protected", "help()", "protected help()"],
    ["constructor: is newly protected", "constructor(options", "protected constructor(options"],
    ["tiles: is newly read-only", "tiles: number", "readonly tiles: number"],
    ["tiles: was number, and is now 4", "tiles: number", "tiles: 4"],
    ["poplar.Slice: no longer extends Tensor", "Slice extends Tensor {}", "Slice { rank(): number; }"],
    ["poplar.Slice: is no longer a value", "class Slice", "interface Slice"],
    [
      "poplar.Type: constructor: V needs a default",
      "bigint = number>",
      "bigint>",
      "string, Type>",
      "string, Type<number>>",
    ],
    ["is now F extends Fields ? never : Edge", "Edge : never", "never : Edge"],
  ])("loses its meaning: %s", (problem, ...edits) => expect(breaksAfter(...edits)).toContain(problem));

  test("is refused if it names a type that no listing has", () =>
    expect(() => breaksAfter("like: Tensor", "like: Hidden")).toThrow("Cannot find name 'Hidden'"));

  test("of the first release is held through its mapped, conditional and private types", () => {
    const { listings } = FIRST;
    const edits = [
      ["poplar", "    subarray(begin?: number, end?: number): InputEdge<V>;\n", ""],
      [
        "popops",
        "numEntries: number, outputSize: number, numLookups: readonly number[]",
        "numEntries: number",
      ],
      ["poplin", '    "planConstraints",\n', ""],
      ["popart", "allowzero: AttributeSpec<number>;", ""],
      ["popart", "    mayOverwrite(tensor: ModelTensor): boolean;\n", ""],
    ];
    const today = { ...listings };
    for (const [name, from, to] of edits) today[name] = planted(today[name], from, to);
    const breaks = findBreaks(listings, today).join("\n");
    for (const problem of [
      /^poplar.InputEdge: subarray: is gone/m,
      /^popops.embedding: plan: overload 1/m,
      /^poplin.matMul: .*planConstraints: is gone/m,
      /^popart.Builder: aiOnnx: reshape: attributes: allowzero: is gone/m,
      /^popart.Devicex: mayOverwrite: is gone/m,
    ])
      expect(breaks).toMatch(problem);
  });
});

test("a listing hides the @internal members of a plain type, unless a release listed them", () => {
  const members = "shown: 1; /** @internal */ old: 1; /** @internal */ recent: 1;".replaceAll("; ", ";\n");
  const source = `interface A {\n${members}\ninner: {\n${members} } }\ntype B = {\n${members} };`;
  const file = ts.createSourceFile("a.d.ts", source, ts.ScriptTarget.ESNext, true);
  const released = membersShownBy(["namespace n { interface A { old: 1; inner: { old: 1 } } }"]);
  const printer = ts.createPrinter({ removeComments: true });
  const listed = file.statements.map((node) =>
    printer.printNode(ts.EmitHint.Unspecified, withoutHidden(node, released), file).replace(/\s+/g, " "),
  );
  expect(listed).toEqual([
    "interface A { shown: 1; old: 1; inner: { shown: 1; old: 1; }; }",
    "type B = { shown: 1; };",
  ]);
});

describe("a command's help", () => {
  const breaksAfter = (command, from, to) =>
    findHelpBreaks(FIRST.help[command], planted(FIRST.help[command], from, to));

  test.each([
    ["run", "  --check ", "  --fast  hurry\n  -c, --check "],
    ["run", '"ipu21",', '"ipu21", "ipu3",'],
    ["run", "<model.onnx>", "[model] [more...]"],
    ["run", "under the sanitizer", "with checks"],
  ])("keeps its meaning: %s, %j to %j", (...edit) => expect(breaksAfter(...edit)).toEqual([]));

  test.each([
    ["emu: -V is gone", "emu", "-V, ", ""],
    ["emu run: is gone", "run", FIRST.help.run, FIRST.help.emu],
    ["emu run: --input is gone", "run", "--input <", "--feed <"],
    ["emu run: --check needs a value", "run", "--check ", "--check <level> "],
    ["emu run: --target takes fewer values", "run", '"ipu1", ', ""],
    ["emu run: --target has another default", "run", 'default: "ipu2"', 'default: "ipu21"'],
    ["emu demo: needs more arguments", "demo", "[options]", "[options] <name>"],
    ["emu popc: takes fewer arguments", "popc", "<files...>", "<file>"],
  ])("loses its meaning: %s", (problem, ...edit) => expect(breaksAfter(...edit)).toEqual([problem]));
});
