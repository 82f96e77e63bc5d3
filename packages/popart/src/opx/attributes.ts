/** An operator's attributes: how they are declared, and how a node's are read against that. */

import { PoplarError } from "@emu/poplar";
import { checkInteger, didYouMean, show } from "@emu/poplar/internal";
import type { Attribute, AttributeKind, ModelGraph, Node } from "../ir/model.js";
import { hasPopartRules, POPART_RULES } from "../ir/popart-rules.js";
import { type Literal, saturate } from "../tensors/literal.js";
import { codeOfName } from "../tensors/tensor-info.js";

/** An attribute as an operator sees it. */
export type AttributeValue =
  number | bigint | string | readonly (number | bigint)[] | readonly string[] | Literal | ModelGraph;

/** An operator's attributes, by name. */
export type Attributes = Readonly<Record<string, AttributeValue | undefined>>;

/** One attribute's declaration. `T` is what the operator reads. */
export class AttributeSpec<T extends AttributeValue | undefined = AttributeValue | undefined> {
  /** @internal */
  constructor(
    readonly kind: Exclude<AttributeKind, "reference">,
    readonly fallback: T,
    /** @internal */
    readonly rules: {
      readonly required?: boolean;
      readonly exact?: boolean;
      readonly isType?: boolean;
      readonly choices?: readonly string[];
      readonly input?: { readonly index: number; readonly since: number };
    } = {},
  ) {}

  /** A node must have it. */
  required(): AttributeSpec<NonNullable<T>> {
    return new AttributeSpec(this.kind, this.fallback as NonNullable<T>, { ...this.rules, required: true });
  }

  /** From opset `since` it is input `index`, whose value must be known while compiling. The operator sees no difference. */
  orInput(index: number, since = 1): AttributeSpec<T> {
    return new AttributeSpec(this.kind, this.fallback, { ...this.rules, input: { index, since } });
  }
}

/** An operator's attribute declarations, by name. */
export type AttributeSchema = Readonly<Record<string, AttributeSpec>>;

/** What an operator with this schema reads. */
export type AttributesOf<S extends AttributeSchema> = { readonly [K in keyof S]: S[K]["fallback"] };

interface Declare<T extends AttributeValue> {
  (): AttributeSpec<T | undefined>;
  (fallback: T): AttributeSpec<T>;
}

function kind<T extends AttributeValue>(name: AttributeSpec["kind"]): Declare<T> {
  return ((fallback?: T) => new AttributeSpec(name, fallback)) as Declare<T>;
}

/** The kinds of attribute, each taking its default. Without one it is `undefined` when absent. */
export const attr = {
  int: kind<number>("int"),
  float: kind<number>("float"),
  string: kind<string>("string"),
  ints: kind<readonly number[]>("ints"),
  floats: kind<readonly number[]>("floats"),
  strings: kind<readonly string[]>("strings"),
  tensor: kind<Literal>("tensor"),
  graph: kind<ModelGraph>("graph"),
  /** An integer with all its 64 bits. `int` clamps one to what a number holds. */
  exactInt: (): AttributeSpec<bigint | undefined> => new AttributeSpec("int", undefined, { exact: true }),
  exactInts: (): AttributeSpec<readonly bigint[] | undefined> =>
    new AttributeSpec("ints", undefined, { exact: true }),
  /** The number of a type. Opset 1 gave its name instead. */
  typeCode: (): AttributeSpec<number | undefined> => new AttributeSpec("int", undefined, { isType: true }),
  /** A string among `choices`, of which the first is the default. */
  oneOf<const T extends string>(...choices: [T, ...T[]]): AttributeSpec<T> {
    return new AttributeSpec("string", choices[0], { choices });
  },
};

export function invalidAttribute(name: string, problem: string): PoplarError {
  return new PoplarError("invalid-attribute", `The attribute ${show(name)} ${problem}`);
}

/** The attribute `name`, which must be from `least` to `most`. */
export function intAttribute<K extends string>(
  attrs: Readonly<Record<NoInfer<K>, number>>,
  name: K,
  least: number,
  most: number,
): number {
  return checkInteger(`Its ${name}`, attrs[name], least, most, "invalid-attribute");
}

export function unknownAttribute(name: string, schema: AttributeSchema): PoplarError {
  return invalidAttribute(name, `is not one of this operator's.${didYouMean(name, Object.keys(schema))}`);
}

/** Where nothing is declared, an integer stays a bigint only if a number cannot hold it. */
function readUndeclared(attribute: Attribute): AttributeValue {
  const exact = (value: bigint): number | bigint =>
    Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (attribute.kind === "int") return exact(attribute.value);
  return attribute.kind === "ints" ? attribute.value.map(exact) : attribute.value;
}

function readDeclared(name: string, spec: AttributeSpec, { kind, value }: Attribute): AttributeValue {
  const { choices, exact, isType } = spec.rules;
  if (isType && kind === "string") return codeOfName(`The attribute ${show(name)}`, value);
  if (exact && kind === spec.kind) return value;
  if (kind === "int" && (spec.kind === "int" || spec.kind === "float")) return saturate(value);
  if (kind === "ints" && (spec.kind === "ints" || spec.kind === "floats")) return value.map(saturate);
  if (kind !== spec.kind) throw invalidAttribute(name, `must be of the kind ${spec.kind}, but is ${kind}.`);
  if (choices && !choices.includes(value as string))
    throw invalidAttribute(name, `must be one of ${choices.map(show).join(", ")}, but is ${show(value)}.`);
  return value;
}

/** No input that stands for an attribute is longer: a split into this many tensors is past every other limit. */
const MAX_LIST = 2 ** 20;

/** An input's elements as an attribute of the given kind. */
export function readInput(
  name: string | number,
  kind: AttributeSpec["kind"],
  input: Literal,
): AttributeValue {
  if (kind === "tensor") return input;
  const isList = kind.endsWith("s");
  if (isList ? input.length > MAX_LIST : input.length !== 1)
    throw new PoplarError(
      "shape-mismatch",
      `The input ${show(name)} must be ${isList ? "a short list" : "one number"}, but is ${input}.`,
    );
  const numbers = input.numbers();
  if (kind.startsWith("int") && !numbers.every(Number.isInteger))
    throw new PoplarError(
      "type-mismatch",
      `The input ${show(name)} must hold integers, but holds ${show(numbers)}.`,
    );
  return isList ? numbers : numbers[0];
}

/** A node's attributes, checked and with their defaults. `inputValue` gives an input's value, if the node has it. */
export function readAttributes(
  node: Node,
  schema: AttributeSchema | undefined,
  inputValue: (index: number) => Literal | undefined,
): Attributes {
  if (!schema)
    return Object.fromEntries(
      [...node.attributes].flatMap(([name, given]) =>
        name === POPART_RULES ? [] : [[name, readUndeclared(given)]],
      ),
    );
  // PopART passes over an attribute that it does not know.
  for (const name of hasPopartRules(node) ? [] : node.attributes.keys()) {
    // Opset 1 had the first as a hint for memory, and tools keep their notes under two underscores.
    if (!Object.hasOwn(schema, name) && name !== "consumed_inputs" && !name.startsWith("__"))
      throw unknownAttribute(name, schema);
  }
  const read = (name: string, spec: AttributeSpec): AttributeValue | undefined => {
    const { input, required } = spec.rules;
    const literal = input && inputValue(input.index);
    if (literal) return readInput(name, spec.kind, literal);
    const given = node.attributes.get(name);
    if (given) return readDeclared(name, spec, given);
    if (!required) return spec.fallback;
    throw invalidAttribute(
      name,
      input ? `is missing, and so is input ${input.index}, which stands for it.` : "is missing.",
    );
  };
  return Object.fromEntries(Object.entries(schema).map(([name, spec]) => [name, read(name, spec)]));
}
