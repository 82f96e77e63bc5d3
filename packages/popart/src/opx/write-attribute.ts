/** Turns the attributes that a user or an expansion writes into a node's. */
import { show } from "@emu/poplar/internal";
import type { Attribute, ModelGraph } from "../ir/model.js";
import { toLiteral } from "../tensors/host-tensor.js";
import { Literal } from "../tensors/literal.js";
import { codeOfName } from "../tensors/tensor-info.js";
import { type AttributeSpec, invalidAttribute } from "./attributes.js";

/** Gives the graph of a subgraph builder, and `undefined` for anything else. */
export type GraphOf = (value: unknown) => ModelGraph | undefined;

/** The attributes that name the type of an output. */
export const OUTPUT_TYPE_ATTRIBUTES = ["to", "dtype", "output_datatype", "output_dtype", "outDataType"];

/** Attributes that hold the number of a type, for which its name will do. */
const TYPE_ATTRIBUTES = [...OUTPUT_TYPE_ATTRIBUTES, "precision", "stash_type"];

function isInteger(value: unknown): boolean {
  return (
    typeof value === "boolean" ||
    Number.isInteger(value) ||
    (typeof value === "bigint" && BigInt.asIntN(64, value) === value)
  );
}

/** 2^63 is the nearest number to the largest int64, which ONNX uses for "to the end". */
function toInteger(value: unknown): bigint {
  const integer = BigInt(value as number);
  return integer >= 2n ** 63n ? 2n ** 63n - 1n : integer < -(2n ** 63n) ? -(2n ** 63n) : integer;
}

function asList(value: unknown): unknown[] | undefined {
  return Array.isArray(value) || ArrayBuffer.isView(value) ? Array.from(value as unknown[]) : undefined;
}

/** With no schema, a whole number is an int. */
function guessKind(value: unknown, graphOf: GraphOf): AttributeSpec["kind"] {
  const list = asList(value);
  const items = list ?? [value];
  if (!list && typeof value === "object") return graphOf(value) ? "graph" : "tensor";
  const isFloats =
    value instanceof Float32Array ||
    items.some((item) => typeof item === "number" && !Number.isSafeInteger(item));
  const kind = isFloats ? "float" : items.some((item) => typeof item === "string") ? "string" : "int";
  return list ? `${kind}s` : kind;
}

/** A copy that later changes to the user's array don't reach. */
export function copyTensor(what: string, tensor: unknown): Literal {
  const { type, dims, bytes } = tensor instanceof Literal ? tensor : toLiteral(what, tensor);
  return new Literal(type, dims, new Uint8Array(bytes));
}

export function toAttribute(
  name: string,
  value: unknown,
  spec: AttributeSpec | undefined,
  graphOf: GraphOf = () => undefined,
): Attribute {
  const kind = spec?.kind ?? guessKind(value, graphOf);
  const refuse = (): never => {
    throw invalidAttribute(
      name,
      `must be of the kind ${kind === "graph" ? "graph, a subgraph builder" : kind}, but is ${show(value)}.`,
    );
  };
  const integer = (item: unknown): bigint => (isInteger(item) ? toInteger(item) : refuse());
  const float = (item: unknown): number => (typeof item === "number" ? Math.fround(item) : refuse());
  const text = (item: unknown): string => (typeof item === "string" ? item : refuse());
  const items = (): unknown[] => asList(value) ?? refuse();
  switch (kind) {
    case "int":
      // The choices of an int are the names of an enum's values.
      if (spec?.rules.choices?.includes(value as string))
        return { kind, value: BigInt(spec.rules.choices.indexOf(value as string)) };
      return {
        kind,
        value: integer(
          TYPE_ATTRIBUTES.includes(name) && typeof value === "string"
            ? codeOfName(`The attribute ${name}`, value)
            : value,
        ),
      };
    case "float":
      return { kind, value: float(value) };
    case "string":
      return { kind, value: text(value) };
    case "ints":
      return { kind, value: items().map(integer) };
    case "floats":
      return { kind, value: items().map(float) };
    case "strings":
      return { kind, value: items().map(text) };
    case "tensor":
      return { kind, value: copyTensor(`The attribute ${show(name)}`, value) };
    case "graph":
      return { kind, value: graphOf(value) ?? refuse() };
  }
}
