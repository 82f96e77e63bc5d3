/** Deals the work of a formula out to the tiles. */
import type { ComputeSet, Connection, Graph, Tensor, VertexType } from "@emu/poplar";
import { getOrCreate, NUM_WORKERS } from "@emu/poplar/internal";
import {
  type Box,
  ExchangeEstimate,
  invertBox,
  joinFlat,
  splitAtRows,
  viewBox,
} from "@emu/poplar/internal/layout";
import type { TileBox } from "@emu/poputil/internal";
import { elementCycles } from "./cost.js";
import type { Formula } from "./formula.js";
import { constantField, innermostOf, inputField, mapKernel, type Pattern, sizeField } from "./kernel.js";
import { Operand } from "./operand.js";
import { spreadByCost } from "./spread.js";

/** Where blocks would be smaller than this on average, one vertex with its broadcasts written out is cheaper. */
const MIN_BLOCK_ELEMENTS = 16;

/** Cuts boxes until each is a plain block of rows and columns to every operand. */
function cutAtPeriods(boxes: readonly TileBox[], periods: readonly number[]): readonly TileBox[] {
  if (periods.length === 0) return boxes;
  const blocks: TileBox[] = [];
  for (const { tile, variable, box } of boxes) {
    const cut = (part: Box, next: number): void => {
      if (next < periods.length) {
        splitAtRows(part, periods[next], (smaller) => cut(smaller, next + 1));
        return;
      }
      const block = invertBox(part);
      blocks.push({
        tile,
        variable,
        box: { ...block, dims: block.dims.toSorted((a, b) => a.from - b.from) },
      });
    };
    cut(invertBox(box), 0);
  }
  return blocks;
}

/** Neighbouring boxes that share a tile and, unless they are to be `gathered`, a variable. */
function groupByPiece(boxes: readonly TileBox[], gathered: boolean): TileBox[][] {
  const groups: TileBox[][] = [];
  for (const [i, tileBox] of boxes.entries()) {
    if (tileBox.tile === boxes[i - 1]?.tile && (gathered || tileBox.variable === boxes[i - 1].variable))
      groups[groups.length - 1].push(tileBox);
    else groups.push([tileBox]);
  }
  return groups;
}

/** The loops over a block, outermost first. Dims along which the same operands vary become one. */
function loopsOf({ dims }: Box, operands: readonly Operand[]): { pattern: Pattern; sizes: number[] } {
  const pattern: string[] = [];
  const sizes: number[] = [];
  for (let i = dims.length - 1; i >= 0; i--) {
    let flags = "";
    for (const operand of operands) flags += operand.locate(dims[i].to) === 0 ? "0" : "1";
    if (flags === pattern[pattern.length - 1]) sizes[sizes.length - 1] *= dims[i].size;
    else {
      pattern.push(flags);
      sizes.push(dims[i].size);
    }
  }
  return { pattern, sizes };
}

/** Worker cycles for one element, leaving out what is broadcast along the rows of `box`. */
function cyclesIn({ box }: TileBox, formula: Formula, operands: readonly Operand[], inPlace: number): number {
  const step = box.dims[0]?.to ?? 1;
  const flags = operands.map((operand) => (operand.locate(step) === 0 ? "0" : "1")).join("");
  return elementCycles(formula, innermostOf(formula, [flags]), inPlace);
}

/**
 * `tensors` has the tensor for each input slot, which may be `out` itself. `boxes` are `out`'s, and their tiles do the
 * work, or with `mayLend` perhaps share it with others.
 */
export function addMapVertices(
  graph: Graph,
  computeSet: ComputeSet,
  formula: Formula,
  tensors: readonly Tensor[],
  out: Tensor,
  boxes: readonly TileBox[],
  mayLend: boolean,
): void {
  const topLevel = graph.getTopLevelGraph();
  const operands = tensors.map((tensor) => new Operand(tensor, out));
  const inPlace = tensors.indexOf(out);
  const inputFields = operands.map((_, slot) => inputField(slot));
  const flat = [operands.map((operand) => (operand.isScalar ? "0" : "1")).join("")];
  const constants = formula.constants.map((value, slot) => [constantField(slot), value]);
  const kinds = new Map<string, { kernel: VertexType; connections: Record<string, Connection> }>();

  const addVertex = (
    parts: readonly TileBox[],
    pattern: Pattern,
    sizes: readonly number[],
    repeating: boolean,
  ): void => {
    const { kernel, connections } = getOrCreate(kinds, pattern.join(), () => ({
      kernel: mapKernel(formula, pattern, inPlace),
      connections: Object.fromEntries(constants),
    }));
    const joined = (viewOf: (part: TileBox) => Tensor): Tensor =>
      parts.length === 1 ? viewOf(parts[0]) : joinFlat(parts.map(viewOf));
    connections.out = joined(({ variable, box }) => viewBox(out, variable, box));
    for (const [slot, operand] of operands.entries()) {
      if (slot === inPlace) continue;
      connections[inputFields[slot]] = operand.isScalar
        ? operand.tensor
        : joined((part) => operand.viewFor(part, repeating));
    }
    if (sizes.length > 1)
      for (const [dimension, size] of sizes.entries()) connections[sizeField(dimension)] = size;
    topLevel.setTileMapping(topLevel.addVertex(computeSet, kernel, connections), parts[0].tile);
  };

  const periods = [...new Set(operands.flatMap((operand) => operand.periods))].sort((a, b) => a - b);
  const cycles = cyclesIn(boxes[0], formula, operands, inPlace);
  const edges = [out, ...tensors.filter((tensor) => tensor.numElements() > 1)];
  const blocks = cutAtPeriods(mayLend ? spreadByCost(graph, boxes, cycles, edges) : boxes, periods);
  // A vertex for each small piece would leave workers idle for longer than it takes to gather the pieces.
  const gathered =
    cycles * NUM_WORKERS > ExchangeEstimate.of(graph.getTarget()).stepCycles &&
    out.numElements() < boxes.length * NUM_WORKERS;
  const groups = groupByPiece(blocks, gathered);
  const inBlocks =
    periods.length > 0 && blocks.length <= Math.max(groups.length, out.numElements() / MIN_BLOCK_ELEMENTS);
  if (!inBlocks) for (const group of groups) addVertex(group, flat, [], true);
  else
    for (const block of blocks) {
      const { pattern, sizes } = loopsOf(block.box, operands);
      addVertex([block], sizes.length > 0 ? pattern : flat, sizes, false);
    }
}
