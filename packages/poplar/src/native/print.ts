/**
 * Prints a recorded kernel as C, which exports `run(memory, …)` and has the entry's parameters after the first. An address
 * is 32 bits from `memory`, as in WebAssembly. A wide vector is as many of the host's registers as it takes.
 */
import { range } from "../base/arithmetic.js";
import {
  type FunctionCode,
  type Instruction,
  type KernelCode,
  NO_RESULT,
  type Source,
  WIDE_LANES,
} from "../ir/code.js";
import { scalarExpression } from "./c-scalars.js";
import { constantText, type Lane, typeDefinitions } from "./c-types.js";
import { type HostVectors, VectorPrinter, vectorPrelude } from "./c-vectors.js";

const TYPES = { i32: "u32", i64: "u64", f32: "f32", f64: "f64", v128: "u32v16" } as const;
const SCALAR_ACCESSES: Readonly<Record<string, string>> = {
  ...TYPES,
  i8: "s8",
  u8: "u8",
  i16: "s16",
  u16: "u16",
};

function declaration({ params, result }: FunctionCode, index: number): string {
  const list = ["u8 *m", ...params.map((type, i) => `${TYPES[type]} v${i}`)].join(", ");
  const type = result ? TYPES[result] : "void";
  return index === 0 ? `${type} run(${list})` : `static ${type} fn${index}(${list})`;
}

/** A load or a store of register number `part` of a vector, or of a scalar. */
function access(
  vectors: VectorPrinter,
  op: string,
  [address, value]: readonly string[],
  [offset, lane]: readonly number[],
  part: number,
): string | undefined {
  const { bytes } = vectors;
  const [direction, kind] = op.split(".");
  const [size, form] = kind.split("_");
  const at = (type: string, stride = 0): string =>
    `*(${type}_ *)(m + ${address} + ${offset + part * stride})`;
  const element = `u${size}` as Lane;
  if (size === "16x4") {
    const shorts = `${form ?? "u"}16v${bytes / 2}`;
    return direction === "load"
      ? vectors.as("u32", `__builtin_convertvector(${at(shorts, bytes / 2)}, ${form}32v${bytes})`)
      : `${at(shorts, bytes / 2)} = __builtin_convertvector(${value}, ${shorts})`;
  }
  if (form === "splat")
    return vectors.splat(size === "32" ? "f32" : element, at(size === "32" ? "f32" : element));
  if (form === "zero") return vectors.each(element, (i) => (i === 0 ? at(element) : "0"));
  if (form === "lane")
    return direction === "load"
      ? vectors.replaced(element, value, lane, at(element))
      : `${at(element)} = ${vectors.as(element, value)}[${lane}]`;
  const place = kind === "v128" ? at(`u32v${bytes}`, bytes) : at(SCALAR_ACCESSES[kind]);
  return direction === "load" ? place : `${place} = ${value}`;
}

class FunctionPrinter {
  readonly lines: string[] = [];
  readonly #narrow: VectorPrinter;
  readonly #wide: VectorPrinter;
  readonly #parts: readonly number[];
  /** The open blocks. A loop's label is at its start, and any other's at its end. */
  readonly #open: { label: string; isLoop: boolean }[] = [];

  constructor(
    private readonly fn: FunctionCode,
    { bytes, hasAvx2 }: HostVectors,
  ) {
    this.#narrow = new VectorPrinter(16, hasAvx2);
    this.#wide = new VectorPrinter(bytes, hasAvx2);
    this.#parts = range((4 * WIDE_LANES) / bytes);
    for (const [local, type] of fn.locals.entries()) {
      if (local < fn.params.length) continue;
      if (type === "wide") this.lines.push(`u32v${bytes} ${this.#parts.map((part) => `v${local}_${part}`)};`);
      else this.lines.push(`${TYPES[type]} v${local};`);
    }
    for (const instruction of fn.code as readonly Instruction[])
      this.lines.push(this.#statement(instruction));
  }

  #statement(instruction: Instruction): string {
    const { op, args, result, immediates, isWide } = instruction;
    const first = (): string => this.#argument(args[0], false, 0);
    const jump = (): string => `goto ${this.#open[this.#open.length - 1 - immediates[0]].label};`;
    switch (op) {
      case "block":
      case "loop":
      case "if": {
        const label = `l${this.lines.length}`;
        this.#open.push({ label, isLoop: op === "loop" });
        return op === "if" ? `if (${first()}) {` : op === "loop" ? `${label}: {` : "{";
      }
      case "else":
        return "} else {";
      case "end": {
        const { label, isLoop } = this.#open.pop() as { label: string; isLoop: boolean };
        return isLoop ? "}" : `} ${label}:;`;
      }
      case "br":
        return jump();
      case "br_if":
        return `if (${first()}) ${jump()}`;
      case "return":
        return `return ${first()};`;
      default:
    }
    if (isWide && op === "v128.any_true") {
      const merged = this.#parts.map((part) => this.#argument(args[0], true, part)).join(" | ");
      return `v${result} = ${this.#wide.expression("v128", "any_true", [`(${merged})`], [])};`;
    }
    const assign = (part: number): string =>
      `${result === NO_RESULT ? "" : `${this.#argument(result, isWide, part)} = `}${this.#expression(instruction, part)};`;
    return isWide ? this.#parts.map(assign).join(" ") : assign(0);
  }

  #argument(source: Source, isWide: boolean, part: number): string {
    if (typeof source !== "number") return constantText(source, (isWide ? this.#wide : this.#narrow).bytes);
    const type = this.fn.locals[source];
    if (type === "wide") return `v${source}_${part}`;
    return isWide && type === "v128" ? this.#wide.each("u32", () => `v${source}[0]`) : `v${source}`;
  }

  #expression({ op, args: sources, immediates, isWide }: Instruction, part: number): string {
    const args = sources.map((source) => this.#argument(source, isWide, part));
    const [a, b, c] = args;
    const vectors = isWide ? this.#wide : this.#narrow;
    const [shape, name] = op.split(".");
    let text: string | undefined;
    if (op === "copy") text = a;
    else if (op === "select") text = `${c} ? ${a} : ${b}`;
    else if (op === "call") text = `fn${immediates[0]}(${["m", ...args]})`;
    else if (op === "memory.copy") text = `__builtin_memmove(m + ${a}, m + ${b}, ${c})`;
    else if (op === "memory.fill") text = `__builtin_memset(m + ${a}, ${b}, ${c})`;
    else if (op === "memory.prefetch") text = `__builtin_prefetch(m + ${a}, 0, 2)`;
    else if (shape === "load" || shape === "store") text = access(vectors, op, args, immediates, part);
    else if (shape.length === 3) text = scalarExpression(shape, name, args);
    else {
      // With a constant there are no two NaNs, and the compiler's own choice of instruction is faster.
      if (sources.every((source) => typeof source === "number")) text = vectors.inOrder(op, args);
      text ??= vectors.expression(shape, name, args, immediates);
    }
    if (text === undefined) throw new TypeError(`C has no form of ${op}.`);
    return text;
  }
}

/** No name of the kernel's reaches the C, since a name may hold a user's text. */
export function printC(kernel: KernelCode, host: HostVectors): string {
  const bodies = kernel.flatMap((fn, i) => [
    `${declaration(fn, i)} {`,
    ...new FunctionPrinter(fn, host).lines,
    "}",
  ]);
  const prototypes = kernel.map((fn, i) => `${declaration(fn, i)};`);
  return [...typeDefinitions(), vectorPrelude(host), ...prototypes, ...bodies, ""].join("\n");
}
