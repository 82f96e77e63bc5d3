/** Computes a view of constants on the host, by following the view to the elements that it names. */
import { getOrCreate, product } from "@emu/poplar/internal";
import { type Box, invertBox, simplifyBox } from "@emu/poplar/internal/layout";
import { type Storage, storageOf } from "../tensors/data-type.js";
import { bytesOf, Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

/** Where the elements of a node's output come from. */
export interface OutputView {
  /** A source is the index of an input, or a constant of the operator's own. */
  readonly parts: readonly { readonly source: number | Literal; readonly box: Box }[];
  readonly isContiguous: boolean;
}

/** A literal's storage as integers, so that copying keeps every bit of a NaN. */
function wordsOf(data: Storage): Storage {
  return data instanceof Float32Array ? new Uint32Array(data.buffer, data.byteOffset, data.length) : data;
}

function copyBox(source: Storage, destination: Storage, box: Box): void {
  // Ordered by the destination, so that the innermost loop writes consecutive elements.
  const { from: to, to: from, dims } = simplifyBox(invertBox(box));
  const copy = (level: number, read: number, write: number): void => {
    const { size, from: writeStep, to: readStep } = dims[level];
    if (level > 0) for (let i = 0; i < size; i++) copy(level - 1, read + i * readStep, write + i * writeStep);
    else for (let i = 0; i < size; i++) destination[write + i * writeStep] = source[read + i * readStep];
  };
  if (dims.length === 0) destination[to] = source[from];
  else copy(dims.length - 1, from, to);
}

/** The view's elements; or `undefined` if they change type, or if more than `maxLength` would be stored. */
export function followView(
  { parts, isContiguous }: OutputView,
  { type, dims }: ModelTensor,
  inputs: readonly (Literal | undefined)[],
  maxLength: number,
): Literal | undefined {
  const sources = parts.map(({ source }) =>
    typeof source === "number" ? (inputs[source] as Literal) : source,
  );
  if (sources.some((source) => source.type !== type)) return undefined;
  const [first] = sources;
  const length = product(dims);
  const isWhole = first?.length === length && isContiguous;
  if (isWhole || (first?.isUniform && sources.every((source) => source === first)))
    return first.reshape(dims);
  if (length > maxLength || sources.some((source) => source.length > maxLength)) return undefined;
  const data = new (storageOf(type))(length);
  const words = new Map<Literal, Storage>();
  for (const [i, source] of sources.entries())
    copyBox(
      getOrCreate(words, source, () => wordsOf(source.storage())),
      wordsOf(data),
      parts[i].box,
    );
  return new Literal(type, dims, bytesOf(data));
}
