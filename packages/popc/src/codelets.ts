import { PoplarError, type Type, VertexType } from "@emu/poplar";
import { DEVICE_TYPES, show, writeFileWhole } from "@emu/poplar/internal";
import { type CompiledCodelet, FieldSpec } from "@emu/poplar/internal/codelet";
import type { FieldDescription } from "./describe.js";
import { type CodeletObject, encodeObject } from "./object-file.js";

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
    this.#object = object;
    this.warnings = object.warnings;
    this.#types = object.vertices.map(
      ({ name, kind, entry, fields, constraints, isCounted, stackBytes, refusal }) => {
        const codelet: CompiledCodelet = {
          language: "wasm",
          binary: object,
          entry,
          isCounted,
          stackBytes,
          refusal,
          scratchBytes: () => object.scratchBytes,
        };
        return new VertexType(
          name,
          kind,
          Object.fromEntries(fields.map((field) => [field.name, specOf(field)])),
          constraints,
          codelet,
        );
      },
    );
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
