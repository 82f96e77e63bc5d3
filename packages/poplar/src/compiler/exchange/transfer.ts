import { PoplarError, show } from "../../base/errors.js";
import { COPY, type CopyRange, copyBytes, type Transfer } from "../../compiled/copies.js";
import { lineBox } from "../../tensor/box.js";
import { wholeVariablesOf } from "../../tensor/regions.js";
import type { Tensor } from "../../tensor/tensor.js";
import { resolve, runView } from "../../tensor/view.js";
import type { CopyList } from "./copy-list.js";

/** The host's end of a copy is a 32-bit offset. */
const MAX_TRANSFER_BYTES = 2 ** 32 - 1;
const LEAST_TWO_HOP_ELEMENTS = 4096;
/** A copy with this many elements along each side is quick as it is. */
const THICK_SIDE = 8;

function isThin(copies: Int32Array, { first, end }: CopyRange, elementBytes: number): boolean {
  let balance = 0;
  for (let copy = first; copy < end; copy++) {
    const at = copy * COPY.words;
    const thin =
      copies[at + COPY.run] === elementBytes &&
      Math.min(copies[at + COPY.inner], copies[at + COPY.outer]) < THICK_SIDE;
    balance += thin ? copyBytes(copies, copy) : -copyBytes(copies, copy);
  }
  return balance > 0;
}

export function planTransfer(copies: CopyList, tensor: Tensor): Transfer {
  const { view, type } = tensor;
  if (view.length * type.size > MAX_TRANSFER_BYTES)
    throw new PoplarError(
      "limit-exceeded",
      `${tensor} ${show(tensor.getDebugStr())} has ${view.length * type.size} bytes, and one transfer to the host or to another replica moves less than 4 GiB. Transfer it in slices.`,
    );
  const all = lineBox(0, 0, view.length);
  const range = view.length === 0 ? { first: 0, end: 0 } : copies.add(view, all, type.size);
  const transfer = { ...range, type: type.name, bytes: view.length * type.size };
  const isShuffle = view.kind === "strided" && view.source.kind === "run" && view.strides.at(-1) !== 1;
  if (!isShuffle || view.length < LEAST_TWO_HOP_ELEMENTS || !isThin(copies.data, range, type.size))
    return transfer;
  const [variable] = wholeVariablesOf(view) ?? [];
  if (!variable) return transfer;
  const inOrder = copies.add(runView(variable), all, type.size);
  resolve(view, (_, box) => copies.addOnHost(box, type.size));
  return { ...transfer, inTwoHops: { inOrder, transposition: { first: inOrder.end, end: copies.length } } };
}
