/**
 * The linker puts static data at a fixed address, but in an engine it goes wherever there is room. The linker also
 * lists each place that holds such an address, so those are patched. The formats are WebAssembly's, and those of
 * its tool conventions ("Linking.md").
 */
import { BoundedCache, getOrCreate } from "../base/memo.js";
import { LINKED_BASE } from "../vertex/binary.js";
import { compileSections, Reader, SECTION, type Section, sectionsOf } from "../wasm/sections.js";

/** A binary, made ready for static data at one address. */
export interface PlacedBinary {
  readonly module: WebAssembly.Module;
  readonly data: Uint8Array;
  /** The offset from which `data` can change. */
  readonly writableFrom: number;
}

const RELOCATION = { addressLeb: 3, addressSleb: 4, addressWord: 5 } as const;
/** The kinds of relocation that end with an addend. */
const WITH_ADDEND = new Set([3, 4, 5, 8, 9, 11, 21, 23]);
const SEGMENT_INFO = 5;
const PADDED_LEB_BYTES = 5;
/** Engines of one graph put the data at one address, so a few modules serve them all. */
const PLACEMENTS_KEPT = 8;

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

function endOf(segments: readonly Segment[]): number {
  return Math.max(0, ...segments.map(({ offset, bytes }) => offset + bytes.length));
}

export function staticBytesOf(linked: Uint8Array): number {
  return endOf(segmentsOf(sectionsOf(linked)));
}

/** The data is taken out of the module, or each thread's instance would write it again. */
function relocate(linked: Uint8Array, address: number, sharedMemory: boolean): PlacedBinary {
  const sections = sectionsOf(new Uint8Array(linked));
  applyRelocations(sections, address - LINKED_BASE);
  const segments = segmentsOf(sections);
  const data = new Uint8Array(endOf(segments));
  for (const { offset, bytes } of segments) data.set(bytes, offset);
  const writable = segmentNames(sections).findIndex((name) => name !== ".rodata");

  const dropped: readonly number[] = [SECTION.custom, SECTION.data, SECTION.dataCount];
  return {
    module: compileSections(
      sections.filter(({ id }) => !dropped.includes(id)),
      sharedMemory,
    ),
    data,
    writableFrom: segments[writable]?.offset ?? data.length,
  };
}

const placements = new WeakMap<Uint8Array, BoundedCache<string, PlacedBinary>>();

export function placeBinary(linked: Uint8Array, address: number, sharedMemory: boolean): PlacedBinary {
  const known = getOrCreate(
    placements,
    linked,
    () => new BoundedCache<string, PlacedBinary>(PLACEMENTS_KEPT),
  );
  return getOrCreate(known, `${address} ${sharedMemory}`, () => relocate(linked, address, sharedMemory));
}
