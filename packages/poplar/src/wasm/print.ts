/** Prints a recorded kernel as a WebAssembly module. */
import {
  type FunctionCode,
  type Instruction,
  type KernelCode,
  NO_RESULT,
  type Signature,
  type Source,
  type ValueType,
} from "../ir/code.js";
import {
  encodeList,
  encodeName,
  memoryLimits,
  signedLeb,
  TYPE_CODES,
  unsignedLeb,
  withLength,
} from "./encoding.js";
import { OPCODES } from "./opcodes.js";

const LOCAL = { get: 0x20, set: 0x21 };
const CONSTANTS = { i32: [0x41], i64: [0x42], f32: [0x43], f64: [0x44], v128: OPCODES.get("v128.const") };
const EMPTY_BLOCK = 0x40;
/** What follows an opcode and is always the same: a block's type, or the number of the one memory. */
const SUFFIXES: Readonly<Record<string, readonly number[]>> = {
  block: [EMPTY_BLOCK],
  loop: [EMPTY_BLOCK],
  if: [EMPTY_BLOCK],
  "memory.copy": [0, 0],
  "memory.fill": [0],
};
const LOW_SHORTS = [0, 1, 4, 5, 8, 9, 12, 13, 0, 1, 4, 5, 8, 9, 12, 13];

class BodyPrinter {
  readonly bytes: number[] = [];

  /** `indices` has the module's number for each of the kernel's functions. */
  constructor(private readonly indices: readonly number[]) {}

  instruction({ op, args, result, immediates }: Instruction): void {
    if (op === "memory.prefetch") return;
    for (const arg of args) this.#push(arg);
    if (op === "f32x4.add_exact_product") {
      this.#operation("f32x4.mul", []);
      this.#operation("f32x4.add", []);
    } else if (op === "store.16x4") {
      this.#push(args[1]);
      this.#operation("i8x16.shuffle", LOW_SHORTS);
      this.#operation("store.64_lane", [immediates[0], 0]);
    } else if (op !== "copy") this.#operation(op, op === "call" ? [this.indices[immediates[0]]] : immediates);
    if (result !== NO_RESULT) this.bytes.push(LOCAL.set, ...unsignedLeb(result));
  }

  #operation(op: string, immediates: readonly number[]): void {
    const { bytes } = this;
    bytes.push(...(OPCODES.get(op) as number[]));
    if (op in SUFFIXES) bytes.push(...SUFFIXES[op]);
    // An access promises no alignment.
    else if (op.startsWith("load.") || op.startsWith("store.")) bytes.push(0);
    for (const immediate of immediates) bytes.push(...unsignedLeb(immediate));
  }

  #push(source: Source): void {
    const { bytes } = this;
    if (typeof source === "number") {
      bytes.push(LOCAL.get, ...unsignedLeb(source));
      return;
    }
    const { type, words } = source;
    bytes.push(...(CONSTANTS[type] as number[]));
    if (type === "i32") bytes.push(...signedLeb(BigInt(words[0])));
    else if (type === "i64") bytes.push(...signedLeb((BigInt(words[1]) << 32n) | BigInt(words[0] >>> 0)));
    else
      for (const word of words) bytes.push(word & 0xff, (word >> 8) & 0xff, (word >> 16) & 0xff, word >>> 24);
  }
}

function encodeSignature({ params, result }: Signature): number[] {
  return [
    0x60,
    ...withLength(params.map((type) => TYPE_CODES[type])),
    ...withLength(result ? [TYPE_CODES[result]] : []),
  ];
}

function encodeBody({ params, locals, code = [] }: FunctionCode, indices: readonly number[]): number[] {
  const printer = new BodyPrinter(indices);
  const { bytes } = printer;
  bytes.push(...unsignedLeb(locals.length - params.length));
  for (let i = params.length; i < locals.length; i++) bytes.push(1, TYPE_CODES[locals[i] as ValueType]);
  for (const instruction of code) printer.instruction(instruction);
  bytes.push(...(OPCODES.get("end") as number[]));
  return withLength(bytes);
}

function section(id: number, content: number[]): number[] {
  return [id].concat(withLength(content));
}

/** The binary of a module that exports the entry and imports an unshared memory as `env.memory`. No vector may be wide. */
export function printWasm(kernel: KernelCode): Uint8Array<ArrayBuffer> {
  const imports = kernel.filter(({ code }) => !code);
  const bodies = kernel.filter(({ code }) => code);
  const all = [...imports, ...bodies];
  const indices = kernel.map((fn) => all.indexOf(fn));
  const indexOf = (fn: FunctionCode): number[] => unsignedLeb(all.indexOf(fn));

  const env = encodeName("env");
  const memory = [...env, ...encodeName("memory"), 2, ...memoryLimits(false)];
  const names = encodeList(all.map((fn) => [...indexOf(fn), ...encodeName(fn.name.slice(0, 200))]));
  return Uint8Array.from(
    [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0].concat(
      section(1, encodeList(all.map(encodeSignature))),
      section(
        2,
        encodeList([memory, ...imports.map((fn) => [...env, ...encodeName(fn.name), 0, ...indexOf(fn)])]),
      ),
      section(3, encodeList(bodies.map(indexOf))),
      section(7, encodeList([[...encodeName(kernel[0].name), 0, ...indexOf(kernel[0])]])),
      section(10, encodeList(bodies.map((fn) => encodeBody(fn, indices)))),
      // Names make the kernels readable in a CPU profile.
      section(0, encodeName("name").concat(section(1, names))),
    ),
  );
}
