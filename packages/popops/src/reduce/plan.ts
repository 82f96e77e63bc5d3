/** Cuts lines into blocks, one for each tile, so that all the stages together take the fewest cycles. */
import { FLOAT, type Target, type Type } from "@emu/poplar";
import { ceilDiv, getOrCreate, product, roundUp } from "@emu/poplar/internal";
import { ExchangeEstimate } from "@emu/poplar/internal/layout";
import { type LineShape, lineCycles, lineSizes } from "./line-kernel.js";

const INTEGER_CYCLES_PER_ELEMENT = 7;
/** Less than this is not worth a vertex. */
const MIN_BLOCK_ELEMENTS = 64;
const WIDTH_GRAIN = 8;

export interface ReducePlan {
  readonly block: LineShape;
  /** Of this stage and those after it. */
  readonly cycles: number;
}

/** Worker cycles to fold 64 bits. */
export function foldCycles(type: Type): number {
  return type.isFloatingPoint() ? 1 : INTEGER_CYCLES_PER_ELEMENT * Math.max(2, 8 / type.size);
}

/** A block of whole lines that gives each of `tiles` its share. `minWidth` keeps exchanged runs long. */
export function shareLines([outer, length, width]: LineShape, tiles: number, minWidth = 1): LineShape {
  const least = ceilDiv(MIN_BLOCK_ELEMENTS, Math.max(1, length));
  const columns = ceilDiv(width, Math.max(1, Math.floor(tiles / outer)));
  const blockWidth = roundUp(Math.max(columns, least, minWidth), WIDTH_GRAIN);
  if (blockWidth < width) return [1, length, blockWidth];
  return [Math.min(outer, Math.max(ceilDiv(outer, tiles), ceilDiv(least, width))), length, width];
}

/** How many blocks lie along each dimension. A line with no elements is still one block. */
export function gridOf(shape: LineShape, block: LineShape): LineShape {
  return shape.map((size, axis) => (size === 0 ? 1 : ceilDiv(size, block[axis])));
}

/** The first stage's block. If the block cuts the lines, their partial results are the next stage's lines. */
export function planReduction(
  target: Target,
  [outer, fullLength, width]: LineShape,
  inType: Type,
  tiles = target.getNumTiles(),
): ReducePlan {
  const exchange = ExchangeEstimate.of(target);
  const later = new Map<number, ReducePlan>();
  const partialType = inType.isFloatingPoint() ? FLOAT : inType;
  const plan = (length: number, type: Type): ReducePlan => {
    const shape = [outer, length, width];
    const minWidth = Math.sqrt(product(shape) / tiles);
    const cost = (parts: number): ReducePlan => {
      const block = shareLines([outer, ceilDiv(length, parts), width], Math.floor(tiles / parts), minWidth);
      const grid = gridOf(shape, block);
      const fetch = exchange.transferCycles(product(block) * type.size);
      const own =
        ceilDiv(product(grid), tiles) * (fetch + lineCycles(type, lineSizes(block), foldCycles(type)));
      const rest = grid[1] > 1 ? getOrCreate(later, grid[1], () => plan(grid[1], partialType)).cycles : 0;
      return { block, cycles: exchange.stepCycles + own + rest };
    };
    let best = cost(1);
    for (let parts = Math.min(tiles, length >> 1); parts > 1; parts = Math.floor(parts * 0.75)) {
      const candidate = cost(parts);
      if (candidate.cycles < best.cycles) best = candidate;
    }
    return best;
  };
  return plan(fullLength, inType);
}
