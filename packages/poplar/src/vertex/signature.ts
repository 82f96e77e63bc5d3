/** A vertex type without its code, as plain data. */
import { typeNamed } from "../target/type.js";
import { type Codelet, countsCycles } from "./codelet.js";
import { type Access, FieldSpec, type Form } from "./fields.js";
import { type VertexKind, VertexType } from "./vertex-type.js";

export interface FieldSignature {
  readonly name: string;
  readonly access: Access;
  readonly form: Form;
  /** The element type's name. */
  readonly type: string;
  readonly align: number;
}

/** All that a compiled graph assumes of a vertex type. */
export interface VertexSignature {
  readonly name: string;
  readonly kind: VertexKind;
  readonly fields: readonly FieldSignature[];
  /** Such as `elem(*a) != elem(*b)`. */
  readonly constraints: readonly string[];
  /** Whether a vertex's cycles are known only once the vertex has run. */
  readonly countsCycles: boolean;
  /** An estimate of one worker's stack, or the supervisor's. Only C++ has one: other code has 0. */
  readonly stackBytes: number;
}

export function signatureOf({ name, kind, fields, constraints, codelet }: VertexType): VertexSignature {
  return {
    name,
    kind,
    fields: fields.map(({ name, access, form, type, align }) => ({
      name,
      access,
      form,
      type: type.name,
      align,
    })),
    constraints: constraints.map(
      ({ unit, first, second }) => `${unit}(*${first.name}) != ${unit}(*${second.name})`,
    ),
    countsCycles: countsCycles(codelet),
    stackBytes: (codelet.language === "wasm" && codelet.binary && codelet.stackBytes) || 0,
  };
}

export function withCodelet(
  { name, kind, fields, constraints }: VertexSignature,
  codelet: Codelet,
): VertexType {
  const specs = fields.map(({ name, access, form, type, align }) => [
    name,
    new FieldSpec(access, form, typeNamed(type), align),
  ]);
  return new VertexType(name, kind, Object.fromEntries(specs), constraints, codelet);
}
