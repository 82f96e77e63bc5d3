/** The C types that printed kernels use. Every local is unsigned bits or a float, and is cast where it is read. */
import type { Constant } from "../ir/code.js";

export type Lane = `${"u" | "s"}${8 | 16 | 32 | 64}` | "f32" | "f64";

const SCALARS: Readonly<Record<Lane, string>> = {
  u8: "unsigned char",
  s8: "signed char",
  u16: "unsigned short",
  s16: "short",
  u32: "unsigned",
  s32: "int",
  u64: "unsigned long long",
  s64: "long long",
  f32: "float",
  f64: "double",
};

const VECTOR_BYTES = [8, 16, 32, 64];

export function bitsOf(lane: string): number {
  return Number(lane.slice(1));
}

/** GCC's and clang's vector of `bytes`, such as `f32v32`. */
export function vectorOf(lane: Lane, bytes: number): string {
  return `${lane}v${bytes}`;
}

/** Each type, and with an underscore after it, the same at any address. No header is included: one costs more than a kernel. */
export function typeDefinitions(): string[] {
  return Object.entries(SCALARS).flatMap(([lane, type]) => [
    `typedef ${type} ${lane};`,
    `typedef ${lane} ${lane}_ __attribute__((aligned(1), may_alias));`,
    ...VECTOR_BYTES.flatMap((bytes) => [
      `typedef ${lane} ${lane}v${bytes} __attribute__((vector_size(${bytes})));`,
      `typedef ${lane} ${lane}v${bytes}_ __attribute__((vector_size(${bytes}), aligned(1), may_alias));`,
    ]),
  ]);
}

export function reinterpret(value: string, from: string, to: string): string {
  return `((union { ${from} from; ${to} to; }){${value}}).to`;
}

/** A vector's words repeat to fill `bytes`. */
export function constantText({ type, words }: Constant, bytes: number): string {
  const word = (i: number): string => `${words[i % words.length] >>> 0}u`;
  if (type === "v128") return `((u32v${bytes}){${Array.from({ length: bytes / 4 }, (_, i) => word(i))}})`;
  if (type === "i32") return word(0);
  if (type === "f32") return reinterpret(word(0), "u32", "f32");
  const long = `((u64)${word(1)} << 32 | ${word(0)})`;
  return type === "i64" ? long : reinterpret(long, "u64", "f64");
}
