/**
 * Some exporters store weights in `float_data`, which the decoder turns into an array of numbers, slowly and
 * at many times their size. Packed, that field has the very bytes of `raw_data`, so changing its tag spares all that.
 */
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

const FIELD = { graph: 7, initializer: 5, dataType: 2, floatData: 4, rawData: 9 } as const;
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

function findTags(bytes: Uint8Array): number[] {
  const large = (message: Pick<Field, "begin" | "end">, number: number): Field[] =>
    fieldsOf(bytes, message).filter(
      (field) => field.number === number && field.end - field.begin >= MIN_BYTES,
    );
  const tensors = large({ begin: 0, end: bytes.length }, FIELD.graph).flatMap((graph) =>
    large(graph, FIELD.initializer),
  );
  return tensors.flatMap((tensor) => {
    const fields = fieldsOf(bytes, tensor);
    const isFloat = fields.some(({ number, begin }) => number === FIELD.dataType && bytes[begin] === FLOAT);
    const data = fields.filter(({ number }) => number === FIELD.floatData || number === FIELD.rawData);
    const isPacked =
      data.length === 1 && bytes[data[0].tag] === ((FIELD.floatData << 3) | WireType.LengthDelimited);
    return isFloat && isPacked ? [data[0].tag] : [];
  });
}

/** Changes a model's bytes, so that its large initializers have `raw_data` in place of `float_data`. */
export function retagPackedFloats(bytes: Uint8Array): void {
  try {
    for (const tag of findTags(bytes)) bytes[tag] = (FIELD.rawData << 3) | WireType.LengthDelimited;
  } catch {
    // The decoder says what is wrong with it.
  }
}
