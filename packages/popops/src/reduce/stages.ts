/** Builds a reduction as compute sets, each of which leaves shorter lines for the next. */
import {
  type ComputeSet,
  concat,
  type DebugInfo,
  Execute,
  type Graph,
  type Sequence,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { getOrCreate, largest, product, sum } from "@emu/poplar/internal";
import { VertexFamily, viewRegion } from "@emu/poplar/internal/layout";
import { BlockGrid, TileBalancer } from "@emu/poputil/internal";
import { Arrangement } from "./arrangement.js";
import { type LineShape, lineCycles, lineSizes } from "./line-kernel.js";
import { findLocalStage, type LocalStage } from "./local.js";
import { laneType, selects } from "./monoid.js";
import { foldCycles, gridOf, planReduction } from "./plan.js";
import { type Fold, reduceVertex } from "./vertex.js";

/** Data is reduced where it lies if that shrinks it this much, unless it takes this many times the cycles. */
const MIN_SHRINKAGE = 2;
const MAX_LOCAL_SLOWDOWN = 2;

/** The compute sets of one or more reductions, which run side by side. */
export class Stages {
  #depth = 0;

  constructor(
    readonly graph: Graph,
    readonly debug: DebugInfo,
    /** One for each stage. Those that it lacks are added to it. */
    readonly computeSets: ComputeSet[] = [],
    /** The start of the variables' names. */
    readonly prefix = "",
  ) {}

  /** How many stages these reductions have used. */
  get depth(): number {
    return this.#depth;
  }

  /** Reduces `dims` of `t`. `outType` must have the same kind of lanes as `t`'s. */
  reduce(t: Tensor, dims: readonly number[], fold: Fold, outType: Type): Tensor {
    const arrangement = new Arrangement(t, dims);
    const { lines } = arrangement;
    if (lines.dim(0) * lines.dim(2) === 0) return arrangement.restoreReduced(this.#addVariable(outType, 0));
    const partialType = selects(fold.monoid) ? t.elementType() : laneType(t.elementType());
    let groups = [lines];
    let stage = 0;
    const foldAt = (): Fold => (stage === 0 ? fold : { monoid: fold.monoid });

    const local = this.#chooseLocal(lines, partialType);
    if (local) {
      groups = this.#addLocal(local, fold, local.depth === 1 ? outType : partialType);
      stage++;
    }
    for (; stage === 0 || groups.some((group) => group.dim(1) > 1); stage++) {
      const blocks = this.#plan(groups);
      const isLast = groups.every((group, i) => group.dim(1) === blocks[i][1]);
      groups = this.fold(stage, groups, blocks, foldAt(), isLast ? outType : partialType);
    }
    const totals = concat(groups.map((group) => group.flatten()));
    return arrangement.restoreReduced(local ? local.reorder(totals) : totals);
  }

  /** One stage: for each group of lines, the total of each block's part of each line. */
  fold(
    stage: number,
    groups: readonly Tensor[],
    blocks: readonly LineShape[],
    fold: Fold,
    type: Type,
  ): Tensor[] {
    const grids = groups.map((group, i) => gridOf(group.shape(), blocks[i]));
    const shapes = groups.map((group, i) => [grids[i][1], group.dim(0), group.dim(2)]);
    const storage = this.#addVariable(type, sum(shapes.map(product)));
    const source = concat(groups.map((group) => group.flatten()));
    const tileOf = TileBalancer.of(this.graph).claimBeside(source, sum(grids.map(product)));
    let used = 0;
    let vertices = 0;
    const addVertex = this.#vertexAdder(stage, fold, storage);
    return groups.map((group, i) => {
      const [outer, length, width] = blocks[i];
      const own = storage.slice(used, used + product(shapes[i]));
      const start = used;
      used += own.numElements();
      const grid = new BlockGrid(own, shapes[i], [1, outer, width]);
      for (const [index, { begin, end }] of grid.blocks().entries()) {
        const first = begin[0] * length;
        const last = Math.min(first + length, group.dim(1));
        const lines = group.slice([begin[1], first, begin[2]], [end[1], last, end[2]]);
        addVertex(lines, lines.sizes, start + grid.starts[index], tileOf(vertices++));
      }
      return grid.tensor.dimShuffle([1, 0, 2]);
    });
  }

  addTo(prog: Sequence): void {
    for (const computeSet of this.computeSets) prog.add(new Execute(computeSet, this.debug));
  }

  #chooseLocal(lines: Tensor, partialType: Type): LocalStage | undefined {
    const local = lines.dim(1) > 1 ? findLocalStage(this.graph, lines) : undefined;
    if (!local) return undefined;
    const target = this.graph.getTarget();
    const type = lines.elementType();
    const cycles = new Float64Array(target.getNumTiles());
    const byShape = new Map<LineShape, number>();
    for (const { tile, shape } of local.held)
      cycles[tile] += getOrCreate(byShape, shape, () => lineCycles(type, lineSizes(shape), foldCycles(type)));
    const rest =
      local.depth > 1 ? planReduction(target, lines.shape().with(1, local.depth), partialType).cycles : 0;
    const exchanged = planReduction(target, lines.shape(), type);
    // Where partials are exchanged either way, rearranging first only adds a second copy of the input.
    const isStaged = exchanged.block[1] < lines.dim(1) && local.depth * MIN_SHRINKAGE <= lines.dim(1);
    return largest(cycles) + rest <= exchanged.cycles * (isStaged ? MAX_LOCAL_SLOWDOWN : 1)
      ? local
      : undefined;
  }

  #addLocal({ matrix, held, regroup }: LocalStage, fold: Fold, type: Type): Tensor[] {
    const partials = this.#addVariable(type, sum(held.map(({ shape }) => shape[0] * shape[2])));
    const addVertex = this.#vertexAdder(0, fold, partials);
    let used = 0;
    for (const { tile, shape, region } of held) {
      addVertex(viewRegion(matrix, region), shape, used, tile);
      used += shape[0] * shape[2];
    }
    return regroup(partials);
  }

  /** Each group gets tiles in proportion to its elements. */
  #plan(groups: readonly Tensor[]): LineShape[] {
    const elements = Math.max(1, sum(groups.map((group) => group.numElements())));
    const target = this.graph.getTarget();
    return groups.map((group) => {
      const share = Math.max(1, Math.floor((target.getNumTiles() * group.numElements()) / elements));
      return planReduction(target, group.shape(), group.elementType(), share).block;
    });
  }

  #addVariable(type: Type, length: number): Tensor {
    return this.graph.addVariable(type, [length], this.debug.child(`${this.prefix}reduced`));
  }

  /** Each vertex folds `lines`, of `shape`, into the elements of `out` from `begin`, which go on its tile. */
  #vertexAdder(
    stage: number,
    fold: Fold,
    out: Tensor,
  ): (lines: Tensor, shape: LineShape, begin: number, tile: number) => void {
    const { graph } = this;
    const families = new Map<string, VertexFamily>();
    const newFamily = (lines: Tensor, shape: LineShape): VertexFamily => {
      this.#depth = Math.max(this.#depth, stage + 1);
      this.computeSets[stage] ??= graph.addComputeSet(this.debug.child(`stage${stage}`));
      const type = reduceVertex(fold, lines.elementType(), out.elementType(), shape);
      const family = new VertexFamily(graph, this.computeSets[stage], type);
      for (const [name, size] of Object.entries(lineSizes(shape))) family.set(name, size);
      return family;
    };
    return (lines, shape, begin, tile) => {
      const family = getOrCreate(families, `${shape[0]} ${shape[1]} ${shape[2]}`, () =>
        newFamily(lines, shape),
      );
      family.connect("in", lines);
      family.connectRun("out", out, begin, shape[0] * shape[2]);
      family.add(tile);
      graph.mapRun(out, begin, shape[0] * shape[2], tile);
    };
  }
}
