/** The arithmetic that exporters do on shapes, on the host. Other constant nodes are left to their opx. */
import { product, rowMajorStrides } from "@emu/poplar/internal";
import { broadcastShapes } from "@emu/poputil/internal";
import type { Node } from "../ir/model.js";
import { DATA_TYPES, type DataType, isFloat, onnxCode } from "../tensors/data-type.js";
import { Literal, type Scalar } from "../tensors/literal.js";
import { isNarrowFloat } from "../tensors/narrow-floats.js";

/** Integers are computed as bigints, and floats as numbers: the same operators serve both. */
type Rule = (...operands: never[]) => Scalar | boolean;

const ARITHMETIC: Readonly<Record<string, Rule>> = {
  Add: (a: number, b: number) => a + b,
  Sub: (a: number, b: number) => a - b,
  Mul: (a: number, b: number) => a * b,
  Div: (a: number, b: number) => a / b,
  Neg: (a: number) => -a,
  Max: (a: number, b: number) => (a > b || Number.isNaN(a) ? a : b),
  Min: (a: number, b: number) => (a < b || Number.isNaN(a) ? a : b),
  Floor: (a: number) => Math.floor(a),
  Ceil: (a: number) => Math.ceil(a),
  Sqrt: (a: number) => Math.sqrt(a),
};

const PREDICATES: Readonly<Record<string, Rule>> = {
  Equal: (a: number, b: number) => a === b,
  Less: (a: number, b: number) => a < b,
  Greater: (a: number, b: number) => a > b,
  Not: (a: number) => !a,
  And: (a: number, b: number) => a && b,
  Or: (a: number, b: number) => a || b,
};

/** For each element of `dims`, the index of the element of `literal` that broadcasts to it. */
function indexer(literal: Literal, dims: readonly number[]): (index: number) => number {
  if (literal.length === product(dims)) return (index) => index;
  const strides = rowMajorStrides(dims).slice(dims.length - literal.dims.length);
  const own = rowMajorStrides(literal.dims);
  return (index) =>
    literal.dims.reduce((sum, size, axis) => sum + (Math.floor(index / strides[axis]) % size) * own[axis], 0);
}

function broadcast(
  rule: Rule,
  type: DataType,
  inputs: readonly Literal[],
  maxLength: number,
): Literal | undefined {
  const dims = broadcastShapes(
    "Folding",
    inputs.map((input) => input.dims),
  );
  if (rule.length !== inputs.length || product(dims) > maxLength) return undefined;
  const readers = inputs.map((input) => {
    const [values, at, convert] = [
      input.values(),
      indexer(input, dims),
      isFloat(input.type) ? Number : BigInt,
    ];
    return (index: number): never => convert(values[at(index)]) as never;
  });
  const values = Array.from({ length: product(dims) }, (_, index) => {
    const value = rule(...readers.map((read) => read(index)));
    return typeof value === "boolean" ? Number(value) : value;
  });
  return Literal.of(type, dims, values);
}

function intAttribute(node: Node, name: string): number | undefined {
  const attribute = node.attributes.get(name);
  return attribute?.kind === "int" ? Number(attribute.value) : undefined;
}

function cast(node: Node, input: Literal): Literal | undefined {
  const to = DATA_TYPES.find((type) => onnxCode(type) === intAttribute(node, "to"));
  if (to === input.type) return input;
  if (to === undefined || isNarrowFloat(to)) return undefined;
  const values = input.isUniform ? [input.first()] : input.values();
  const result = Literal.of(to, input.dims, values);
  if (!isFloat(input.type) || isFloat(to) || to === "bool") return result;
  // What an integer cannot hold is left to the tiles, so that it has one result.
  const held = input.isUniform ? [result.first()] : result.values();
  return Array.from(values).every((value, i) => Number(held[i]) === Math.trunc(value as number))
    ? result
    : undefined;
}

function gatherSizes(node: Node, data: Literal, indices: Literal): Literal | undefined {
  if (data.dims.length !== 1 || isFloat(indices.type) || ![0, -1].includes(intAttribute(node, "axis") ?? 0))
    return undefined;
  const values = data.values();
  const picked = indices.numbers().map((index) => values[index < 0 ? index + data.length : index]);
  return picked.includes(undefined as never) ? undefined : Literal.of(data.type, indices.dims, picked);
}

function compute(node: Node, inputs: readonly Literal[], maxLength: number): Literal | undefined {
  const { type } = node;
  const [first, second, third] = inputs;
  if (type === "Cast" && inputs.length === 1) return cast(node, first);
  if (inputs.some((input) => input.length > maxLength)) return undefined;
  if (type === "Gather" && inputs.length === 2) return gatherSizes(node, first, second);
  if (node.attributes.size > 0) return undefined;
  if (type === "Where" && first.type === "bool" && second.type === third.type)
    return broadcast(
      (condition: bigint, a: Scalar, b: Scalar) => (condition ? a : b),
      second.type,
      inputs,
      maxLength,
    );
  if (inputs.some((input) => input.type !== first.type)) return undefined;
  if (Object.hasOwn(PREDICATES, type)) return broadcast(PREDICATES[type], "bool", inputs, maxLength);
  return Object.hasOwn(ARITHMETIC, type)
    ? broadcast(ARITHMETIC[type], first.type, inputs, maxLength)
    : undefined;
}

/** Whether `foldArithmetic` knows ONNX's operator `type`. */
export function isHostArithmetic(type: string): boolean {
  return (
    ["Cast", "Gather", "Where"].includes(type) ||
    Object.hasOwn(ARITHMETIC, type) ||
    Object.hasOwn(PREDICATES, type)
  );
}

/** The node's one output; or `undefined` if it would have over `maxLength` elements, or is not a plain case. */
export function foldArithmetic(
  node: Node,
  inputs: readonly Literal[],
  maxLength: number,
): Literal | undefined {
  try {
    return compute(node, inputs, maxLength);
  } catch {
    // Shapes that don't broadcast, a division by zero: the operator itself says what these mean.
    return undefined;
  }
}
