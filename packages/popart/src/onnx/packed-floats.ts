/**
 * Some exporters store weights in `float_data`, which the decoder turns into an array of numbers, slowly and
 * at many times their size. Packed, that field has the very bytes of `raw_data`, so changing its tag spares all that.
 */
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

const FIELD = { graph: 7, initializer: 5, dataType: 2, floatData: 4, name: 8, rawData: 9 } as const;
const FLOAT = 1;
/** Smaller weights are not worth a second look. */
const MIN_BYTES = 2 ** 16;

/** A field's number, and the places of its tag, its contents and its end. */
interface Field {
  readonly number: number;
  readonly tag: number;
  readonly begin: number;
  readonly end: number;
}

function fieldsOf(bytes: Uint8Array, { begin, end }: Pick<Field, "begin" | "end">): Field[] {
  const reader = new BinaryReader(bytes.subarray(0, end));
  const fields: Field[] = [];
  for (reader.pos = begin; reader.pos < end; ) {
    const tag = reader.pos;
    const [number, wireType] = reader.tag();
    const { length } = wireType === WireType.LengthDelimited ? reader.bytes() : reader.skip(wireType, number);
    fields.push({ number, tag, begin: reader.pos - length, end: reader.pos });
  }
  return fields;
}

/** Moves the elements of the float initializers that `isWanted` picks to the field `to`. Returns their names. */
function retag(
  bytes: Uint8Array,
  to: typeof FIELD.floatData | typeof FIELD.rawData,
  minBytes: number,
  isWanted: (name: string) => boolean,
): string[] {
  const large = (message: Pick<Field, "begin" | "end">, number: number): Field[] =>
    fieldsOf(bytes, message).filter(
      (field) => field.number === number && field.end - field.begin >= minBytes,
    );
  const tensors = large({ begin: 0, end: bytes.length }, FIELD.graph).flatMap((graph) =>
    large(graph, FIELD.initializer),
  );
  return tensors.flatMap((tensor) => {
    const fields = fieldsOf(bytes, tensor);
    const isFloat = fields.some(({ number, begin }) => number === FIELD.dataType && bytes[begin] === FLOAT);
    const data = fields.filter(({ number }) => number === FIELD.floatData || number === FIELD.rawData);
    const from = to === FIELD.rawData ? FIELD.floatData : FIELD.rawData;
    const isPacked = data.length === 1 && bytes[data[0].tag] === ((from << 3) | WireType.LengthDelimited);
    const named = fields.find(({ number }) => number === FIELD.name);
    const name = named ? new TextDecoder().decode(bytes.subarray(named.begin, named.end)) : "";
    if (!isFloat || !isPacked || !isWanted(name)) return [];
    bytes[data[0].tag] = (to << 3) | WireType.LengthDelimited;
    return [name];
  });
}

/** Changes a model's bytes, so that its large initializers have `raw_data` in place of `float_data`. Returns their names. */
export function retagPackedFloats(bytes: Uint8Array): string[] {
  try {
    return retag(bytes, FIELD.rawData, MIN_BYTES, () => true);
  } catch {
    // The decoder says what is wrong with it.
    return [];
  }
}

/** Changes the bytes of a model that was just written, for the scripts that read these initializers from `float_data`. */
export function withFloatData(bytes: Uint8Array, isWanted: (name: string) => boolean): Uint8Array {
  retag(bytes, FIELD.floatData, 0, isWanted);
  return bytes;
}
