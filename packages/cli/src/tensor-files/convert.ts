import { type DataType, Literal } from "@emu/popart";
import { isFloat, isNarrowFloat, rangeOf, storageOf } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";

type Values = ArrayLike<number | bigint>;

/** A tensor of the type that was wanted, and what had to be done to get it. */
export interface Converted {
  tensor: Literal;
  note?: string;
}

/** NumPy's defaults, which people get without asking for them. */
const DEFAULT_TYPES: readonly DataType[] = ["float64", "int64"];

function checkIntegers(type: DataType, values: Values): void {
  const [min, max] = type === "bool" ? [0n, 1n] : rangeOf(type);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if ((typeof value === "bigint" || Number.isInteger(value)) && value >= min && value <= max) continue;
    throw new PoplarError(
      "value-out-of-range",
      `Element ${i} is ${value}, which does not fit ${type}: that holds integers from ${min} to ${max}.`,
    );
  }
}

function countOverflows(before: Values, after: Values): number {
  let count = 0;
  for (let i = 0; i < before.length; i++)
    if (!Number.isFinite(after[i]) && Number.isFinite(Number(before[i]))) count++;
  return count;
}

/** `values` as a tensor of `type`. Floats are rounded; an integer type must hold each value exactly. */
export function fromValues(type: DataType, dims: readonly number[], values: Values): Converted {
  if (!isFloat(type)) checkIntegers(type, values);
  const tensor = Literal.of(type, dims, values);
  const overflows = isFloat(type) ? countOverflows(values, tensor.values()) : 0;
  return { tensor, note: overflows > 0 ? `${overflows} of its values overflow ${type}` : undefined };
}

/** Converts among floats, among integers, and from NumPy's default types. Any other mismatch is likely a mistake. */
export function convert(tensor: Literal, type: DataType): Converted {
  if (tensor.type === type) return { tensor };
  if (isNarrowFloat(type) && tensor.type === `uint${8 * storageOf(type).BYTES_PER_ELEMENT}`)
    return { tensor: new Literal(type, tensor.dims, tensor.bytes), note: `read as the bits of ${type}` };
  const isSameKind = isFloat(tensor.type) === isFloat(type) && tensor.type !== "bool" && type !== "bool";
  if (!isSameKind && !DEFAULT_TYPES.includes(tensor.type))
    throw new PoplarError(
      "type-mismatch",
      `It holds ${tensor.type}, but the input is ${type}. Save it as ${type}.`,
    );
  const { tensor: converted, note } = fromValues(type, tensor.dims, tensor.values());
  return { tensor: converted, note: `converted from ${tensor.type} to ${type}${note ? `; ${note}` : ""}` };
}
