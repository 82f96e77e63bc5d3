/** The sizes of LLVM's types, which are the same for WebAssembly as for an IPU. */
import { getOrCreate, roundUp } from "@emu/poplar/internal";
import type { Module } from "./module.js";
import { NAME, splitList } from "./syntax.js";

interface Layout {
  readonly bytes: number;
  readonly align: number;
}

const NAMED = new RegExp(`^(%${NAME}) = type (.*)$`, "gm");
const BITS: Readonly<Record<string, number>> = { half: 16, float: 32, double: 64, fp128: 128, ptr: 32 };

/** The bits of a scalar type, or 0 for any other. */
export const bitsOf = (scalar: string): number => BITS[scalar] ?? Number(/^i(\d+)$/.exec(scalar)?.[1] ?? 0);

export class TypeSizes {
  readonly #named: ReadonlyMap<string, string>;
  readonly #layouts = new Map<string, Layout>();

  constructor(module: Module) {
    this.#named = new Map([...module.rest.matchAll(NAMED)].map(([, name, type]) => [name, type]));
  }

  bytesOf(type: string): number {
    return this.#layoutOf(type).bytes;
  }

  #layoutOf(type: string): Layout {
    return getOrCreate(this.#layouts, type, () => this.#measure(this.#named.get(type) ?? type));
  }

  #measure(type: string): Layout {
    const [, packed, members] = /^(<?)\{(.*)/s.exec(type) ?? [];
    if (members !== undefined) {
      let [bytes, align] = [0, 1];
      for (const member of splitList(members).map((each) => this.#layoutOf(each))) {
        if (!packed) align = Math.max(align, member.align);
        bytes = roundUp(bytes, packed ? 1 : member.align) + member.bytes;
      }
      return { bytes: roundUp(bytes, align), align };
    }
    const [, bracket, count, element] = /^([[<])(\d+) x (.*).$/.exec(type) ?? [];
    const { bytes, align } = element
      ? this.#layoutOf(element)
      : { bytes: Math.ceil(bitsOf(type) / 8), align: 0 };
    const all = bytes * Number(count ?? 1);
    return { bytes: all, align: bracket === "[" ? align : Math.max(all, 1) };
  }
}
