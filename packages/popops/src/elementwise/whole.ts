/** A map's whole form: the same kernels, on blocks that take no notice of the tiles. */
import type { Tensor } from "@emu/poplar";
import { ceilDiv } from "@emu/poplar/internal";
import type { WholeConnection, WholeVertex } from "@emu/poplar/internal/kernel";
import { type Box, boxLength, forEachBox, makeBox, simplifyBox, viewBox } from "@emu/poplar/internal/layout";
import type { TileBox } from "@emu/poputil/internal";
import type { Formula } from "../formula/formula.js";
import { constantField, inputField, mapKernel, sizeField } from "../formula/kernel.js";
import { Operand } from "./operand.js";
import { cutAtPeriods, loopsOf } from "./vertices.js";

/** A block is cut into vertices of about this many elements, for threads to share. */
const VERTEX_ELEMENTS = 2 ** 13;
/** A block has no more than this many. */
const MAX_VERTICES = 64;

/** Cuts a box into about `count` parts, along its outermost dims. */
function partsOf(box: Box, count: number): Box[] {
  const outer = box.dims.at(-1);
  if (count <= 1 || !outer) return [box];
  const each = ceilDiv(outer.size, count);
  const parts: Box[] = [];
  for (let at = 0; at < outer.size; at += each) {
    const dims = box.dims.with(-1, { ...outer, size: Math.min(each, outer.size - at) });
    const part = makeBox(box.from + at * outer.from, box.to + at * outer.to, dims);
    parts.push(...partsOf(part, Math.floor(count / outer.size)));
  }
  return parts;
}

/** None where the tiles' own vertices, which cover `tileBoxes` boxes, are about as few. */
export function wholeMap(
  formula: Formula,
  tensors: readonly Tensor[],
  out: Tensor,
  tileBoxes: number,
): WholeVertex[] {
  const operands = tensors.map((tensor) => new Operand(tensor, out));
  const boxes: TileBox[] = [];
  forEachBox(out, (variable, box) => boxes.push({ tile: 0, variable, box: simplifyBox(box) }));
  const periods = [...new Set(operands.flatMap((operand) => operand.periods))].sort((a, b) => a - b);
  const blocks = 2 * boxes.length > tileBoxes ? boxes : cutAtPeriods(boxes, periods);
  if (2 * blocks.length > tileBoxes) return [];

  const inPlace = tensors.indexOf(out);
  const flat = [operands.map((operand) => (operand.isScalar ? "0" : "1")).join("")];
  const constants = Object.fromEntries(formula.constants.map((value, slot) => [constantField(slot), value]));
  return blocks.flatMap((block) =>
    partsOf(block.box, Math.min(MAX_VERTICES, Math.floor(boxLength(block.box) / VERTEX_ELEMENTS))).map(
      (box) => {
        const { pattern, sizes } = loopsOf(box, operands);
        const fields: Record<string, WholeConnection> = {
          ...constants,
          out: viewBox(out, block.variable, box),
        };
        for (const [slot, operand] of operands.entries())
          if (slot !== inPlace)
            fields[inputField(slot)] = operand.isScalar
              ? operand.tensor
              : operand.viewFor({ ...block, box }, false);
        for (const [dimension, size] of sizes.entries()) fields[sizeField(dimension)] = size;
        return { type: mapKernel(formula, sizes.length > 0 ? pattern : flat, inPlace), fields };
      },
    ),
  );
}
