/**
 * The arithmetic that exporters do on shapes, on the host: a short cut, since an engine for each such node would be
 * slow. A result has the bits that the tiles would give. Wherever that is in doubt, the host declines.
 */
import { HALF_MAX, halfToNumber, numberToHalf, product, rowMajorStrides } from "@emu/poplar/internal";
import type { Node } from "../ir/model.js";
import { isOnnxOp } from "../registry.js";
import { type DataType, isFloat } from "../tensors/data-type.js";
import { Literal, type Scalar } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { isNarrowFloat } from "../tensors/narrow-floats.js";

/** Integers are computed as bigints, and floats as numbers: JavaScript's operators serve both. NaN declines. */
type Rule = (...operands: never[]) => Scalar | boolean;

const RULES: Readonly<Record<string, Rule>> = {
  Add: (a: number, b: number) => a + b,
  Sub: (a: number, b: number) => a - b,
  Mul: (a: number, b: number) => a * b,
  Div: (a: number, b: Scalar) => (b === 0n ? Number.NaN : a / (b as number)),
  Neg: (a: number) => -a,
  // Only Math tells −0 from 0, but Math takes no bigint.
  Max: (a: number, b: number) => (typeof a === "number" ? Math.max(a, b) : [a, b][Number(b > a)]),
  Min: (a: number, b: number) => (typeof a === "number" ? Math.min(a, b) : [a, b][Number(b < a)]),
  Floor: (a: number) => Math.floor(a),
  Ceil: (a: number) => Math.ceil(a),
  Sqrt: (a: number) => Math.sqrt(a),
  Equal: (a: number, b: number) => a === b,
  Less: (a: number, b: number) => a < b,
  Greater: (a: number, b: number) => a > b,
  Not: (a: number) => !a,
  And: (a: number, b: number) => a && b,
  Or: (a: number, b: number) => a || b,
  Where: (condition: bigint, a: Scalar, b: Scalar) => (condition ? a : b),
};

/** A literal's elements as the tiles hold them, which have no double. A uniform literal gives one element. */
function heldValues(literal: Literal): ArrayLike<Scalar> {
  const values = (literal.isUniform ? literal.reshape([]) : literal).values();
  return values instanceof Float64Array ? new Float32Array(values) : values;
}

function some(values: ArrayLike<Scalar>, test: (value: Scalar, index: number) => boolean): boolean {
  for (let i = 0; i < values.length; i++) if (test(values[i], i)) return true;
  return false;
}

function overflowsHalf(value: Scalar): boolean {
  const size = Math.abs(Number(value));
  return size > HALF_MAX && size < Infinity && halfToNumber(numberToHalf(Math.fround(size))) === Infinity;
}

/** `values` rounded as the tiles round: to float first, and then to the type. The bits of a NaN are the tiles' to say. */
function rounded(
  { type, dims }: ModelTensor,
  values: ArrayLike<Scalar>,
  onOverflow: () => void,
): Literal | undefined {
  if (some(values, Number.isNaN)) return undefined;
  if (type === "float16" && some(values, overflowsHalf)) onOverflow();
  if (!isFloat(type) || values instanceof Float32Array) return Literal.of(type, dims, values);
  return Literal.of(type, dims, Float32Array.from(values, Number));
}

/** For each element of `dims`, the index of the held value of `literal` that broadcasts to that element. */
function indexer(literal: Literal, dims: readonly number[]): (index: number) => number {
  if (literal.isUniform) return () => 0;
  if (literal.length === product(dims)) return (index) => index;
  const strides = rowMajorStrides(dims).slice(dims.length - literal.dims.length);
  const own = rowMajorStrides(literal.dims);
  return (index) =>
    literal.dims.reduce((sum, size, axis) => sum + (Math.floor(index / strides[axis]) % size) * own[axis], 0);
}

function apply(
  rule: Rule,
  inputs: readonly Literal[],
  output: ModelTensor,
  onOverflow: () => void,
): Literal | undefined {
  const readers = inputs.map((input) => {
    const [values, at] = [heldValues(input), indexer(input, output.dims)];
    const convert = isFloat(input.type) ? Number : BigInt;
    return (index: number): never => convert(values[at(index)]) as never;
  });
  const values = Array.from({ length: product(output.dims) }, (_, index) => {
    const value = rule(...readers.map((read) => read(index)));
    return typeof value === "boolean" ? Number(value) : value;
  });
  return rounded(output, values, onOverflow);
}

function cast(input: Literal, type: DataType, onOverflow: () => void): Literal | undefined {
  const values = heldValues(input);
  const result = rounded({ type, dims: input.dims }, values, onOverflow);
  if (!result || isFloat(input.type) === isFloat(type) || type === "bool") return result;
  // A huge integer would be rounded twice here, and a float that the integer cannot hold saturates on the tiles.
  if (isFloat(type))
    return some(values, (value) => !Number.isSafeInteger(Number(value))) ? undefined : result;
  const held = heldValues(result);
  return some(values, (value, i) => Number(held[i]) !== Math.trunc(value as number)) ? undefined : result;
}

export function isHostArithmetic(op: Node): boolean {
  return (op.type === "Cast" || Object.hasOwn(RULES, op.type)) && isOnnxOp(op);
}

/** The output of a node that the analysis has accepted. Only a cast may have more than `maxLength` elements. */
export function computeArithmetic(
  op: Node,
  inputs: readonly Literal[],
  output: ModelTensor,
  maxLength: number,
  onOverflow: () => void,
): Literal | undefined {
  const [first] = inputs;
  if (op.type === "Cast" && first.type === output.type) return first;
  if (isNarrowFloat(output.type)) return undefined;
  if (op.type === "Cast") return cast(first, output.type, onOverflow);
  const rule = RULES[op.type];
  const isPlain = op.attributes.size === 0 && rule.length === inputs.length;
  const fits = [output, ...inputs].every(({ dims }) => product(dims) <= maxLength);
  return isPlain && fits ? apply(rule, inputs, output, onOverflow) : undefined;
}
