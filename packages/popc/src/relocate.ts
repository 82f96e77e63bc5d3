/**
 * The linker puts static data at a fixed address, but in an engine it goes wherever there is room. The linker also
 * lists each place that holds such an address, so those are patched. The formats are WebAssembly's, and those of
 * its tool conventions ("Linking.md").
 */
import type { PlacedBinary } from "@emu/poplar/internal/codelet";
import { unsignedLeb } from "@emu/poplar/internal/kernel";

/** Where the linker is told to put static data. */
export const LINKED_BASE = 1024;

const SECTION = { custom: 0, import: 2, code: 10, data: 11, dataCount: 12 } as const;
const RELOCATION = { addressLeb: 3, addressSleb: 4, addressWord: 5 } as const;
/** The kinds of relocation that end with an addend. */
const WITH_ADDEND = new Set([3, 4, 5, 8, 9, 11, 21, 23]);
const SEGMENT_INFO = 5;
const HEADER_BYTES = 8;
const PADDED_LEB_BYTES = 5;
const IMPORT_MEMORY = 2;
const MAX_PAGES = 65536;

class Reader {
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

interface Section {
  readonly id: number;
  readonly body: Uint8Array;
}

interface Segment {
  /** From the start of the static data. */
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** A reader of what follows the name, for each custom section whose name starts with `prefix`. */
function customSections(sections: readonly Section[], prefix: string): Reader[] {
  return sections
    .filter(({ id }) => id === SECTION.custom)
    .map(({ body }) => new Reader(body))
    .filter((reader) => reader.name().startsWith(prefix));
}

function segmentsOf(sections: readonly Section[]): Segment[] {
  const reader = new Reader(sections.find(({ id }) => id === SECTION.data)?.body ?? Uint8Array.of(0));
  return reader.list(() => {
    // Its flags and `i32.const` come before the address, and `end` after it.
    reader.at += 2;
    const offset = reader.signed() - LINKED_BASE;
    reader.at++;
    return { offset, bytes: reader.sized() };
  });
}

function segmentNames(sections: readonly Section[]): string[] {
  const [linking] = customSections(sections, "linking");
  linking.unsigned();
  const reader = new Reader(
    linking.sections().find(({ id }) => id === SEGMENT_INFO)?.body ?? Uint8Array.of(0),
  );
  return reader.list(() => [reader.name(), reader.unsigned(), reader.unsigned()][0] as string);
}

function patch(body: Uint8Array, kind: number, at: number, addend: number, shift: number): void {
  const view = new DataView(body.buffer, body.byteOffset);
  const old = kind === RELOCATION.addressWord ? view.getInt32(at, true) : new Reader(body, at).unsigned() | 0;
  // A weak symbol that nothing defines is null wherever the data goes.
  if (old === addend) return;
  if (kind === RELOCATION.addressWord) view.setInt32(at, old + shift, true);
  else {
    const value = kind === RELOCATION.addressSleb ? (old + shift) | 0 : (old + shift) >>> 0;
    for (let i = 0; i < PADDED_LEB_BYTES; i++)
      body[at + i] = (Math.floor(value / 128 ** i) & 0x7f) | (i < PADDED_LEB_BYTES - 1 ? 0x80 : 0);
  }
}

function applyRelocations(sections: readonly Section[], shift: number): void {
  for (const reader of customSections(sections, "reloc.")) {
    const { body } = sections[reader.unsigned()];
    reader.list(() => {
      const [kind, at] = [reader.unsigned(), reader.unsigned(), reader.unsigned()];
      const addend = WITH_ADDEND.has(kind) ? reader.signed() : 0;
      if (kind >= RELOCATION.addressLeb && kind <= RELOCATION.addressWord)
        patch(body, kind, at, addend, shift);
    });
  }
}

/** The import section, asking for a memory such as an engine has. All its other imports are functions. */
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
    return Uint8Array.of(
      ...body.subarray(0, limits),
      isShared ? 3 : 1,
      0,
      ...unsignedLeb(MAX_PAGES),
      ...body.subarray(reader.at),
    );
  }
  return body;
}

function endOf(segments: readonly Segment[]): number {
  return Math.max(0, ...segments.map(({ offset, bytes }) => offset + bytes.length));
}

export function staticBytesOf(linked: Uint8Array): number {
  return endOf(segmentsOf(new Reader(linked, HEADER_BYTES).sections()));
}

/** The data is taken out of the module, or each thread's instance would write it again. */
export function relocate(linked: Uint8Array, address: number, sharedMemory: boolean): PlacedBinary {
  const sections = new Reader(new Uint8Array(linked), HEADER_BYTES).sections();
  applyRelocations(sections, address - LINKED_BASE);
  const segments = segmentsOf(sections);
  const data = new Uint8Array(endOf(segments));
  for (const { offset, bytes } of segments) data.set(bytes, offset);
  const writable = segmentNames(sections).findIndex((name) => name !== ".rodata");

  const parts = [linked.subarray(0, HEADER_BYTES)];
  for (const { id, body } of sections) {
    if (id === SECTION.custom || id === SECTION.data || id === SECTION.dataCount) continue;
    const content = id === SECTION.import ? withMemory(body, sharedMemory) : body;
    parts.push(Uint8Array.of(id, ...unsignedLeb(content.length)), content);
  }
  const binary = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let at = 0;
  for (const part of parts) {
    binary.set(part, at);
    at += part.length;
  }
  return {
    module: new WebAssembly.Module(binary),
    data,
    writableFrom: segments[writable]?.offset ?? data.length,
  };
}
