/** Deals the work of a formula out to the tiles. */
import type { ComputeSet, Graph, Tensor } from "@emu/poplar";
import { getOrCreate, NUM_WORKERS, range } from "@emu/poplar/internal";
import {
  type Box,
  type Dim,
  ExchangeEstimate,
  invertBox,
  joinFlat,
  splitAtRows,
  VertexFamily,
  viewBox,
} from "@emu/poplar/internal/layout";
import type { TileBox } from "@emu/poputil/internal";
import { elementCycles } from "../formula/cost.js";
import type { Formula } from "../formula/formula.js";
import {
  constantField,
  innermostOf,
  inputField,
  mapKernel,
  type Pattern,
  sizeField,
} from "../formula/kernel.js";
import { Operand } from "./operand.js";
import { spreadByCost } from "./spread.js";

/** Where blocks would be smaller than this on average, one vertex with its broadcasts written out is cheaper. */
const MIN_BLOCK_ELEMENTS = 16;
/** No box has more dims. */
const SIZE_FIELDS = range(31).map(sizeField);

/** Cuts boxes until each is a plain block of rows and columns to every operand. */
export function cutAtPeriods(boxes: readonly TileBox[], periods: readonly number[]): readonly TileBox[] {
  if (periods.length === 0) return boxes;
  const blocks: TileBox[] = [];
  const sorted = new Map<readonly Dim[], readonly Dim[]>();
  const cut = (whole: TileBox, part: Box, next: number): void => {
    if (next < periods.length) {
      splitAtRows(part, periods[next], (smaller) => cut(whole, smaller, next + 1));
      return;
    }
    const { from, to, dims } = invertBox(part);
    const box = { from, to, dims: getOrCreate(sorted, dims, () => dims.toSorted((a, b) => a.from - b.from)) };
    blocks.push({ tile: whole.tile, variable: whole.variable, box });
  };
  for (const whole of boxes) cut(whole, invertBox(whole.box), 0);
  return blocks;
}

/** Where each group starts of neighbouring boxes that share a tile and, unless they are to be `gathered`, a variable. */
function groupByPiece(boxes: readonly TileBox[], gathered: boolean): number[] {
  const starts = [0];
  for (let i = 1; i < boxes.length; i++) {
    const sharesVariable = boxes[i].variable === boxes[i - 1].variable;
    if (boxes[i].tile !== boxes[i - 1].tile || !(gathered || sharesVariable)) starts.push(i);
  }
  return starts;
}

/** The loops over a block, outermost first. Dims along which the same operands vary become one. */
export function loopsOf({ dims }: Box, operands: readonly Operand[]): { pattern: Pattern; sizes: number[] } {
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

/** A map's vertices in one compute set. */
class MapVertices {
  readonly #inputFields: readonly string[];
  readonly #flat: Pattern;
  /** By pattern. */
  readonly #families = new Map<string, VertexFamily>();
  readonly #shapes = new Map<readonly Dim[], { family: VertexFamily; sizes: readonly number[] }>();

  constructor(
    private readonly topLevel: Graph,
    private readonly computeSet: ComputeSet,
    private readonly formula: Formula,
    private readonly operands: readonly Operand[],
    private readonly out: Tensor,
    private readonly inPlace: number,
  ) {
    this.#inputFields = operands.map((_, slot) => inputField(slot));
    this.#flat = [operands.map((operand) => (operand.isScalar ? "0" : "1")).join("")];
  }

  /** A vertex for each group of blocks, with its broadcasts written out. */
  addGroups(blocks: readonly TileBox[], starts: readonly number[]): void {
    const family = this.#familyFor(this.#flat);
    for (let i = 0; i < starts.length; i++)
      this.#add(family, blocks, starts[i], i + 1 < starts.length ? starts[i + 1] : blocks.length, true);
  }

  /** A vertex for each block, with loops over its broadcasts. */
  addBlocks(blocks: readonly TileBox[]): void {
    for (let i = 0; i < blocks.length; i++) {
      const { family, sizes } = this.#shapes.get(blocks[i].box.dims) ?? this.#newShape(blocks[i].box);
      if (sizes.length > 1) for (let d = 0; d < sizes.length; d++) family.set(SIZE_FIELDS[d], sizes[d]);
      this.#add(family, blocks, i, i + 1, false);
    }
  }

  #newShape(box: Box): { family: VertexFamily; sizes: readonly number[] } {
    const { pattern, sizes } = loopsOf(box, this.operands);
    const shape = { family: this.#familyFor(sizes.length > 0 ? pattern : this.#flat), sizes };
    this.#shapes.set(box.dims, shape);
    return shape;
  }

  #familyFor(pattern: Pattern): VertexFamily {
    return getOrCreate(this.#families, pattern.join(), () => {
      const family = new VertexFamily(
        this.topLevel,
        this.computeSet,
        mapKernel(this.formula, pattern, this.inPlace),
      );
      for (const [slot, value] of this.formula.constants.entries()) family.set(constantField(slot), value);
      return family;
    });
  }

  #add(
    family: VertexFamily,
    blocks: readonly TileBox[],
    begin: number,
    end: number,
    repeating: boolean,
  ): void {
    family.connect("out", this.#joined(undefined, blocks, begin, end, repeating));
    for (let slot = 0; slot < this.operands.length; slot++) {
      const operand = this.operands[slot];
      if (slot === this.inPlace) continue;
      const tensor = operand.isScalar ? operand.tensor : this.#joined(operand, blocks, begin, end, repeating);
      family.connect(this.#inputFields[slot], tensor);
    }
    family.add(blocks[begin].tile);
  }

  /** An operand's elements for some blocks; with none, the output's. */
  #joined(
    operand: Operand | undefined,
    blocks: readonly TileBox[],
    begin: number,
    end: number,
    repeating: boolean,
  ): Tensor {
    if (end === begin + 1) return this.#viewOf(operand, blocks[begin], repeating);
    const parts: Tensor[] = [];
    for (let i = begin; i < end; i++) parts.push(this.#viewOf(operand, blocks[i], repeating));
    return joinFlat(parts);
  }

  #viewOf(operand: Operand | undefined, block: TileBox, repeating: boolean): Tensor {
    return operand ? operand.viewFor(block, repeating) : viewBox(this.out, block.variable, block.box);
  }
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
  const operands = tensors.map((tensor) => new Operand(tensor, out));
  const inPlace = tensors.indexOf(out);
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
  const vertices = new MapVertices(graph.getTopLevelGraph(), computeSet, formula, operands, out, inPlace);
  if (inBlocks) vertices.addBlocks(blocks);
  else vertices.addGroups(blocks, groups);
}
