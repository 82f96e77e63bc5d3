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
import { largest, product, sum } from "@emu/poplar/internal";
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
    return groups.map((group, i) => {
      const [outer, length, width] = blocks[i];
      const own = storage.slice(used, used + product(shapes[i]));
      used += own.numElements();
      const grid = new BlockGrid(own, shapes[i], [1, outer, width]);
      for (const { begin, end, storage: out } of grid.blocks()) {
        const first = begin[0] * length;
        const last = Math.min(first + length, group.dim(1));
        const lines = group.slice([begin[1], first, begin[2]], [end[1], last, end[2]]);
        this.#addVertex(stage, fold, lines, out, tileOf(vertices++));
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
    for (const held of local.held)
      cycles[held.tile] += lineCycles(type, lineSizes(held.lines.shape()), foldCycles(type));
    const rest =
      local.depth > 1 ? planReduction(target, lines.shape().with(1, local.depth), partialType).cycles : 0;
    const exchanged = planReduction(target, lines.shape(), type);
    // Where partials are exchanged either way, rearranging first only adds a second copy of the input.
    const isStaged = exchanged.block[1] < lines.dim(1) && local.depth * MIN_SHRINKAGE <= lines.dim(1);
    return largest(cycles) + rest <= exchanged.cycles * (isStaged ? MAX_LOCAL_SLOWDOWN : 1)
      ? local
      : undefined;
  }

  #addLocal({ held, regroup }: LocalStage, fold: Fold, type: Type): Tensor[] {
    const counts = held.map(({ lines }) => lines.dim(0) * lines.dim(2));
    const partials = this.#addVariable(type, sum(counts));
    let used = 0;
    for (const [i, { tile, lines }] of held.entries()) {
      this.#addVertex(0, fold, lines, partials.slice(used, used + counts[i]), tile);
      used += counts[i];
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

  #addVertex(stage: number, fold: Fold, lines: Tensor, out: Tensor, tile: number): void {
    const { graph } = this;
    this.#depth = Math.max(this.#depth, stage + 1);
    this.computeSets[stage] ??= graph.addComputeSet(this.debug.child(`stage${stage}`));
    const shape = lines.shape();
    const type = reduceVertex(fold, lines.elementType(), out.elementType(), shape);
    graph.setTileMapping(
      graph.addVertex(this.computeSets[stage], type, { in: lines, out, ...lineSizes(shape) }),
      tile,
    );
    graph.setTileMapping(out, tile);
  }
}
