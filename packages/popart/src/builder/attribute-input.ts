/** An attribute's other forms: a constant input, and an entry of the debug info. */
import type { Attribute } from "../ir/model.js";
import type { AttributeSpec } from "../opx/attributes.js";
import { Literal } from "../tensors/literal.js";
import type { TypedAttribute } from "./debug-info.js";

/** The constant that stands for an attribute in an opset where it is an input. */
export function toConstant({ kind, value }: Attribute): Literal {
  if (kind === "tensor") return value;
  const values = [value].flat() as number[];
  return Literal.of(
    kind.startsWith("int") ? "int64" : "float32",
    Array.isArray(value) ? [values.length] : [],
    values,
  );
}

const CPP_TYPES = {
  int: "int64_t",
  float: "float",
  string: "std::string",
  ints: "std::vector<int64_t>",
  floats: "std::vector<float>",
  strings: "std::vector<std::string>",
  tensor: "ConstVoidData",
  graph: "GraphProto",
  reference: "",
};

/** The attribute as `BuilderDebugInfo` takes it. A float with no default is an optional in PopART. */
export function toTypedAttribute(
  { kind, value }: Attribute,
  spec: AttributeSpec | undefined,
): TypedAttribute {
  const isOptional =
    kind === "float" && spec !== undefined && spec.fallback === undefined && !spec.rules.required;
  return { type: isOptional ? "nonstd::optional<float>" : CPP_TYPES[kind], value };
}
