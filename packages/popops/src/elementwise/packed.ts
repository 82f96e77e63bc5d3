/** Constants of fewer than 8 bits, stored several to a byte on the tiles that unpack them. */

import {
  type DebugContextLike,
  Execute,
  type Graph,
  Input,
  Output,
  type Program,
  type Tensor,
  type Type,
  UNSIGNED_CHAR,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, getOrCreate, NUM_WORKERS, sum } from "@emu/poplar/internal";
import { cachedKernel, forLanes, i8x16, i32 } from "@emu/poplar/internal/kernel";
import { boxLength, forEachCorner, joinFlat, viewBox, viewRun } from "@emu/poplar/internal/layout";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { addVertexAt, type TileBox, tileBoxesOf } from "@emu/poputil/internal";

const FIXED_CYCLES = 200;
/** For the four bytes of a word: a shift, a mask and a store, and two more steps to extend their signs. */
const WORD_CYCLES = { unsigned: 3, signed: 5 };

/** The lowest bits of the bytes hold the first elements, the next bits those that follow, and so on. */
function unpackKernel(type: Type, bits: number): VertexType {
  const isSigned = type.kind === "signed";
  return cachedKernel(`unpack ${type} ${bits}`, () => ({
    name: `popops::Unpack<${type},${bits}>`,
    fields: { packed: Input(Vector(UNSIGNED_CHAR)), out: Output(Vector(type)) },
    emit({ packed, out }) {
      for (let field = 0; field < 8 / bits; field++) {
        const start = i32.min_s(i32.mul(packed.length, field), out.length);
        const to = out.plus(start);
        forLanes(i32.min_s(packed.length, i32.sub(out.length, start)), 16, (index, count) => {
          const high = i8x16.shl(packed.plus(index).loadBits(count), 8 - bits * (field + 1));
          to.plus(index).storeBits(i8x16[isSigned ? "shr_s" : "shr_u"](high, 8 - bits), count);
        });
      }
    },
    cycles: ({ out }) =>
      FIXED_CYCLES +
      NUM_WORKERS * WORD_CYCLES[isSigned ? "signed" : "unsigned"] * ceilDiv(out.length, 4 * NUM_WORKERS),
  }));
}

/** Packs the elements of `values` that `boxes` name, in the order of memory. */
function packBoxes(values: Uint8Array, boxes: readonly TileBox[], bits: number, packed: Uint8Array): void {
  const mask = 2 ** bits - 1;
  let [at, shift] = [0, 0];
  for (const { box } of boxes) {
    const { size, to: step } = box.dims[0] ?? { size: 1, to: 0 };
    forEachCorner(box, 1, (_, first) => {
      for (let i = 0; i < size; i++) {
        packed[at++] |= (values[first + i * step] & mask) << shift;
        if (at < packed.length) continue;
        at = 0;
        shift += bits;
      }
    });
  }
}

/**
 * Stores the low `bits` of each of `values`, packed, and returns the program that writes them to `out`. That is a
 * mapped tensor of chars, and `values` has its elements in row-major order.
 */
export function storePacked(
  graph: Graph,
  out: Tensor,
  values: Uint8Array,
  bits: number,
  debugContext?: DebugContextLike,
): Program {
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "storePacked", { out, bits });
  const byTile = new Map<number, TileBox[]>();
  for (const box of tileBoxesOf(graph, out)) getOrCreate(byTile, box.tile, (): TileBox[] => []).push(box);
  const sizeOf = (boxes: readonly TileBox[]): number =>
    ceilDiv(bits * sum(boxes.map(({ box }) => boxLength(box))), 8);
  const bytes = new Uint8Array(sum([...byTile.values()].map(sizeOf)));
  const stored = graph.addVariable(UNSIGNED_CHAR, [bytes.length], debug);
  const computeSet = graph.addComputeSet(debug.child("unpack"));
  let start = 0;
  for (const [tile, boxes] of byTile) {
    const size = sizeOf(boxes);
    packBoxes(values, boxes, bits, bytes.subarray(start, start + size));
    const packed = viewRun(stored, start, size);
    graph.setTileMapping(packed, tile);
    const fields = { packed, out: joinFlat(boxes.map(({ variable, box }) => viewBox(out, variable, box))) };
    addVertexAt(graph, computeSet, unpackKernel(out.elementType(), bits), fields, tile);
    start += size;
  }
  graph.setInitialBytes(stored, bytes);
  return new Execute(computeSet, debug.child("unpack"));
}
