/** A vertex class as plain data, which is read from the constants that its glue defines. */
import { PoplarError, QUARTER_METADATA, type VertexKind } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { type Access, type Form, metadataFieldOf } from "@emu/poplar/internal/codelet";
import type { VertexClass } from "./classes.js";

export interface FieldDescription {
  readonly name: string;
  readonly access: Access;
  readonly form: Form;
  /** The name of a `Type`. */
  readonly type: string;
  readonly align: number;
}

export interface VertexDescription {
  readonly name: string;
  readonly kind: VertexKind;
  readonly entry: number;
  readonly fields: readonly FieldDescription[];
  readonly constraints: readonly string[];
}

// In the order of include/emu/describe.hpp. As on an IPU, a long has 32 bits.
const KINDS = [undefined, "not a vertex", "vertex", "multi", "supervisor", "has virtuals"] as const;
const ACCESSES: readonly Access[] = ["input", "output", "inout", "state"];
const FORMS: readonly Form[] = ["scalar", "vector", "list"];
const TYPES = [
  "bool",
  "char",
  "signed char",
  "unsigned char",
  "short",
  "unsigned short",
  "int",
  "unsigned int",
  "int",
  "unsigned int",
  "long long",
  "unsigned long long",
  "half",
  "float",
  "quarter",
];
const NUMBERS_PER_FIELD = 4;

/** Nothing, for a base class that has no `compute`. */
export function describeVertex(
  ir: string,
  vertexClass: VertexClass,
  entry: number,
): VertexDescription | undefined {
  const { name } = vertexClass;
  const [constant] = new RegExp(`^@__emu_shape_${entry} = .*`, "m").exec(ir) as RegExpExecArray;
  const [kindNumber, ...numbers] = [...constant.matchAll(/i32 (-?\d+)/g)].map((match) => Number(match[1]));
  const kind = KINDS[kindNumber];
  if (kind === undefined || kind === "not a vertex") return undefined;
  if (kind === "has virtuals")
    throw new PoplarError(
      "unsupported-code",
      `The vertex ${show(name)} has virtual functions, but no constructor runs to set them up. Use a template.`,
    );
  const fields = vertexClass.members.map((member, i): FieldDescription => {
    const [access, form, type, align] = numbers.slice(i * NUMBERS_PER_FIELD);
    if (type >= 0 && !(ACCESSES[access] === "state" && FORMS[form] === "list"))
      return { name: member, access: ACCESSES[access], form: FORMS[form], type: TYPES[type], align };
    throw new PoplarError(
      "unsupported-type",
      `The field ${show(member)} of the vertex ${show(name)} has a type that no tensor has. Use bool, an integer, an enum, quarter, half or float, alone or in a Vector, Input, Output or InOut. A VectorList must be in one of the last three.`,
    );
  });
  for (const edge of vertexClass.quarterEdges)
    fields.push({
      name: metadataFieldOf(edge),
      access: "input",
      form: "scalar",
      type: QUARTER_METADATA.name,
      align: 1,
    });
  return { name, kind, entry, fields, constraints: vertexClass.constraints };
}
