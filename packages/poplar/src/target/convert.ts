/** Converts between the host's numbers and the bits of a device type. */
import { checkInstance, PoplarError, show } from "../base/errors.js";
import {
  type HostArray,
  isHostData,
  type StorageArray,
  sharedBytes,
  storageOf,
  toStorage,
  toValues,
} from "./host-data.js";
import { QUARTER_FORMATS, QuarterMetadata } from "./quarter.js";
import { checkDeviceType, type Type } from "./type.js";

/** Removes the metadata from the front of `args`. Quarter must have it, and other types ignore it. */
function takeMetadata(api: string, type: Type, args: unknown[]): QuarterMetadata | undefined {
  if (checkDeviceType(`${api}'s type`, type).requiresMetadata())
    return checkInstance(`${api}: for quarter, the second argument`, args.shift(), QuarterMetadata);
  if (args[0] instanceof QuarterMetadata) args.shift();
  return undefined;
}

/** The bits of each value in `type`, rounded once, to nearest even. */
export function convertToDeviceType(type: Type, values: ArrayLike<number>): StorageArray;
/** The same for quarter. Without `nanOnOverflow`, a finite value that is too large becomes the largest. */
export function convertToDeviceType(
  type: Type,
  metadata: QuarterMetadata,
  values: ArrayLike<number>,
  nanOnOverflow?: boolean,
): StorageArray;
export function convertToDeviceType(type: Type, ...rest: unknown[]): StorageArray {
  const api = "convertToDeviceType";
  const metadata = takeMetadata(api, type, rest);
  const [values, nanOnOverflow = true] = rest;
  if (!isHostData(values))
    throw new PoplarError("invalid-argument", `${api} takes an array of numbers, not ${show(values)}.`);
  const limit =
    metadata && !nanOnOverflow
      ? QUARTER_FORMATS[metadata.getFormat()].max * 2 ** metadata.getScale()
      : Infinity;
  const clamp = (value: number): number =>
    Number.isFinite(value) ? Math.max(-limit, Math.min(limit, value)) : value;
  const bits = new (storageOf(type))(values.length);
  for (let i = 0; i < values.length; i++)
    bits[i] = metadata
      ? metadata.encode(clamp(Number(values[i])))
      : toStorage(`${api}'s result`, type, values[i]);
  return bits;
}

/** The numbers that some elements of `type` stand for. `data` is the type's own typed array, or its bytes. */
export function convertFromDeviceType(type: Type, data: HostArray): Float64Array;
/** The same for quarter. */
export function convertFromDeviceType(type: Type, metadata: QuarterMetadata, data: HostArray): Float64Array;
export function convertFromDeviceType(type: Type, ...rest: unknown[]): Float64Array {
  const api = "convertFromDeviceType";
  const metadata = takeMetadata(api, type, rest);
  const [data] = rest;
  const bytes =
    data instanceof Uint8Array ? data : isHostData(data) && sharedBytes(`${api}'s data`, type, data);
  if (!bytes || bytes.length % type.size !== 0)
    throw new PoplarError(
      "invalid-argument",
      `${api} takes a typed array that holds whole elements of ${type}, not ${show(data)}.`,
    );
  // A copy is aligned, which bytes from the host may not be.
  const values = toValues(type, new Uint8Array(bytes));
  return Float64Array.from(values, (value) => (metadata ? metadata.decode(Number(value)) : Number(value)));
}
