import { type DataType, Literal } from "@emu/popart";
import { isFloat, isNarrowFloat, rangeOf, storageOf } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";

type Values = ArrayLike<number | bigint>;

/** A tensor of the type that was wanted, and what had to be done to get it. */
export interface Converted {
  tensor: Literal;
  note?: string;
  /** Why the values are likely not what was meant. */
  warning?: string;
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

function isConvertible(from: DataType, to: DataType): boolean {
  if (DEFAULT_TYPES.includes(from)) return true;
  if (to === "bool") return false;
  // Images are saved as uint8, and masks as bools.
  return isFloat(from) === isFloat(to) || from === "uint8";
}

function asBits({ dims, bytes }: Literal, type: DataType): Converted {
  return { tensor: new Literal(type, dims, bytes), note: `read as the bits of ${type}` };
}

/** Converts where the meaning is plain. Any other mismatch is likely a mistake. */
export function convert(tensor: Literal, type: DataType): Converted {
  if (tensor.type === type) return { tensor };
  if (isNarrowFloat(type) && tensor.type === `uint${8 * storageOf(type).BYTES_PER_ELEMENT}`)
    return asBits(tensor, type);
  if (!isConvertible(tensor.type, type))
    throw new PoplarError(
      "type-mismatch",
      `It holds ${tensor.type}, but the input is ${type}. Save it as ${type}.`,
    );
  const { tensor: converted, note } = fromValues(type, tensor.dims, tensor.values());
  const scale = tensor.type === "uint8" && isFloat(type) ? ", with no scaling: 255 stays 255" : "";
  return {
    tensor: converted,
    note: `converted from ${tensor.type} to ${type}${scale}${note ? `; ${note}` : ""}`,
  };
}

/** What a .npy file says of a type that NumPy has from ml_dtypes. Most types of one byte are saved alike. */
export type ForeignType = "bfloat16" | "float8e5m2" | "unnamed";

/** `convert` for such a file, whose elements are `bits`. */
export function convertForeign(bits: Literal, held: ForeignType, type: DataType): Converted {
  const what = held === "unnamed" ? "an 8-bit type that it does not name, such as a float8" : held;
  if (!isFloat(type)) {
    const converted = convert(bits, type);
    // ml_dtypes' integers of 4 and 2 bits have a byte each.
    if (held === "unnamed" && /int[24]$/.test(type)) return converted;
    return {
      tensor: converted.tensor,
      warning: `it holds ${what}, and the ${type} input gets the bits, not the values`,
    };
  }
  if (held !== "unnamed") return convert(asBits(bits, held).tensor, type);
  if (storageOf(type).BYTES_PER_ELEMENT > 1)
    throw new PoplarError("type-mismatch", `It holds ${what}, but the input is ${type}. Save it as ${type}.`);
  const warning = "it is not saved as NumPy saves float8e5m2, and may hold another float8";
  return { ...asBits(bits, type), warning: type === "float8e5m2" ? warning : undefined };
}
