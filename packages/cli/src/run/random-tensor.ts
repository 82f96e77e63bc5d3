import { type DataType, type HostTensor, Literal } from "@emu/popart";
import { bytesOf, isFloat, toHostTensor } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { product, repeated, show, showShape } from "@emu/poplar/internal";
import { scramble } from "@emu/poplar/internal/kernel";

const MAX_RANDOM_ELEMENTS = 2 ** 28;
/** Values repeat after this many, since copying is as quick as reading a file. It is prime, so that rows still differ. */
const PERIOD = 262_139;

/**
 * Values that depend only on `name`. Floats are uniform in a range, by default from 0 to 1. Integers are 0 or 1,
 * which suit masks and index almost any table.
 */
export function randomTensor(
  name: string,
  type: DataType,
  dims: readonly number[],
  [low, high] = [0, 1],
): HostTensor {
  if (product(dims) > MAX_RANDOM_ELEMENTS)
    throw new PoplarError(
      "limit-exceeded",
      `The input ${show(name)} is ${showShape(dims)}, past the limit of ${MAX_RANDOM_ELEMENTS} random elements.`,
    );
  const key = [...name].reduce((hash, character) => scramble(hash ^ (character.codePointAt(0) ?? 0)), 1);
  const values = new Float32Array(Math.min(product(dims), PERIOD));
  const isReal = isFloat(type);
  for (let i = 0; i < values.length; i++) {
    const bits = scramble(scramble(i) ^ key);
    values[i] = isReal ? low + ((high - low) * (bits >>> 8)) / 2 ** 24 : bits & 1;
  }
  const period = Literal.of(type, [values.length], values).storage();
  const bytes = repeated(bytesOf(period), product(dims) * period.BYTES_PER_ELEMENT);
  return toHostTensor(new Literal(type, dims, bytes));
}
