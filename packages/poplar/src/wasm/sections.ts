/** Takes a module's binary apart, and puts it together again for one kind of memory. */
import { sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import { memoryLimits, unsignedLeb } from "./encoding.js";

export const SECTION = { custom: 0, import: 2, code: 10, data: 11, dataCount: 12 } as const;
const HEADER = Uint8Array.of(0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0);
const IMPORT_MEMORY = 2;

export class Reader {
  constructor(
    readonly bytes: Uint8Array,
    public at = 0,
  ) {}

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  unsigned(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 0x7f) * scale;
      if (!(byte & 0x80)) return value;
    }
  }

  signed(): number {
    const start = this.at;
    const value = this.unsigned();
    return this.bytes[this.at - 1] & 0x40 ? value - 128 ** (this.at - start) : value;
  }

  /** Bytes that follow their count. */
  sized(): Uint8Array {
    const length = this.unsigned();
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  name(): string {
    return new TextDecoder().decode(this.sized());
  }

  list<T>(read: () => T): T[] {
    return Array.from({ length: this.unsigned() }, read);
  }

  /** The sections, or subsections, from here on. */
  sections(): Section[] {
    const sections: Section[] = [];
    while (!this.isDone) sections.push({ id: this.unsigned(), body: this.sized() });
    return sections;
  }
}

export interface Section {
  readonly id: number;
  readonly body: Uint8Array;
}

/** The bodies are views of `binary`. */
export function sectionsOf(binary: Uint8Array): Section[] {
  return new Reader(binary, HEADER.length).sections();
}

/** The import section, asking for a memory such as an engine has. All the other imports are functions. */
function withMemory(body: Uint8Array, isShared: boolean): Uint8Array {
  const reader = new Reader(body);
  for (let left = reader.unsigned(); left > 0; left--) {
    reader.name();
    reader.name();
    const kind = reader.unsigned();
    const limits = reader.at;
    const hasMaximum = reader.unsigned() & 1;
    if (kind !== IMPORT_MEMORY) continue;
    for (let i = 0; i <= hasMaximum; i++) reader.unsigned();
    return Uint8Array.of(...body.subarray(0, limits), ...memoryLimits(isShared), ...body.subarray(reader.at));
  }
  return body;
}

export function compileSections(sections: readonly Section[], sharedMemory: boolean): WebAssembly.Module {
  const parts: Uint8Array[] = [HEADER];
  for (const { id, body } of sections) {
    const content = id === SECTION.import ? withMemory(body, sharedMemory) : body;
    parts.push(Uint8Array.of(id, ...unsignedLeb(content.length)), content);
  }
  const binary = new Uint8Array(sum(parts.map((part) => part.length)));
  let at = 0;
  for (const part of parts) {
    binary.set(part, at);
    at += part.length;
  }
  return new WebAssembly.Module(binary);
}

const modules = {
  shared: new WeakMap<Uint8Array, WebAssembly.Module>(),
  unshared: new WeakMap<Uint8Array, WebAssembly.Module>(),
};

/** Compiles a binary once for each kind of memory. */
export function moduleOf(binary: Uint8Array, sharedMemory: boolean): WebAssembly.Module {
  return getOrCreate(sharedMemory ? modules.shared : modules.unshared, binary, () =>
    compileSections(sectionsOf(binary), sharedMemory),
  );
}
