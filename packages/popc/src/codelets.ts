import { PoplarError, type Type, VertexType } from "@emu/poplar";
import { BoundedCache, DEVICE_TYPES, getOrCreate, show, writeFileWhole } from "@emu/poplar/internal";
import {
  type CodeletBinary,
  type CompiledCodelet,
  FieldSpec,
  type PlacedBinary,
} from "@emu/poplar/internal/codelet";
import type { FieldDescription } from "./describe.js";
import { type CodeletObject, encodeObject } from "./object-file.js";
import { relocate, staticBytesOf } from "./relocate.js";

/** Engines of one graph put the data at one address, so a few modules serve them all. */
const PLACEMENTS_KEPT = 8;
/** A guess at a vertex's code on an IPU. Its WebAssembly, with the C library, says little about that. */
const CODE_BYTES = 512;

function binaryOf({ fast, checked, sites, isStateful }: CodeletObject): CodeletBinary {
  const placed = new BoundedCache<string, PlacedBinary>(PLACEMENTS_KEPT);
  return {
    isStateful,
    staticBytes: (isChecked) => staticBytesOf(isChecked ? checked : fast),
    place: (address, isChecked, sharedMemory) =>
      getOrCreate(placed, `${address} ${isChecked} ${sharedMemory}`, () =>
        relocate(isChecked ? checked : fast, address, sharedMemory),
      ),
    locate: (site) => sites[site - 1],
  };
}

function specOf({ access, form, type: name, align }: FieldDescription): FieldSpec {
  const type = DEVICE_TYPES.find((candidate) => candidate.name === name) as Type;
  return new FieldSpec(access, form, type, Math.max(align, type.size));
}

/** The vertex types of some C++ files. Pass it to `graph.addCodelets`. */
export class CompiledCodelets implements Iterable<VertexType> {
  /** What clang warned of, if anything. */
  readonly warnings: string;
  readonly #object: CodeletObject;
  readonly #types: readonly VertexType[];

  /** @internal */
  constructor(object: CodeletObject) {
    const binary = binaryOf(object);
    this.#object = object;
    this.warnings = object.warnings;
    this.#types = object.vertices.map(({ name, kind, entry, fields, constraints }) => {
      const codelet: CompiledCodelet = {
        language: "wasm",
        trusted: false,
        binary,
        entry,
        cycles: undefined,
        flops: undefined,
        scratchBytes: () => object.scratchBytes,
        codeBytes: CODE_BYTES,
      };
      return new VertexType(
        name,
        kind,
        Object.fromEntries(fields.map((field) => [field.name, specOf(field)])),
        constraints,
        codelet,
      );
    });
  }

  [Symbol.iterator](): Iterator<VertexType> {
    return this.#types[Symbol.iterator]();
  }

  /** Writes a file that `loadCodelets` reads, with no need of a compiler. */
  save(path: string): void {
    if (typeof path !== "string")
      throw new PoplarError("invalid-argument", `save takes a path, not ${show(path)}.`);
    writeFileWhole(path, encodeObject(this.#object));
  }
}
