import { type Graph, Interval, type Tensor } from "@emu/poplar";
import {
  ceilDiv,
  checkEnum,
  checkInstance,
  checkInteger,
  getOrCreate,
  MAX_TILES,
} from "@emu/poplar/internal";
import { forEachBox, forEachRun, type Variable, viewRun, viewVariable } from "@emu/poplar/internal/layout";
import { checkTensors } from "./arguments.js";
import { TileBalancer } from "./layout/balancer.js";
import { absorbHalos, fillGaps, inGrains, joinSharing, useSpansOf } from "./layout/use-spans.js";
import { splitRegions } from "./split-regions.js";

/** How a `TensorUseTracker` treats elements that several tiles use. */
export type MappingMethod = keyof typeof TensorUseTracker.MappingMethod;

interface Usage {
  /** All of the variable, flat. */
  readonly whole: Tensor;
  uses: { readonly tile: number; readonly interval: Interval }[];
}

/** Collects which tiles use which elements, then maps each element to one of the tiles that use it. */
export class TensorUseTracker {
  static readonly MappingMethod = {
    /** Where two neighbouring regions overlap, the overlap goes with the first. */
    OptimizeHaloRegions: "OptimizeHaloRegions",
    /** Neighbouring regions that share a tile are dealt out together, and no grain reaches beyond them. */
    ConstrainMappingToUsedTiles: "ConstrainMappingToUsedTiles",
    /** Each grain goes to one of the tiles that use its first used element. */
    None: "None",
  } as const;

  readonly #usage = new Map<Variable, Usage>();

  /** What tile i uses is mapped i tiles after `startTile`; if not ascending, `startTile` + i before tile 0, wrapping. */
  constructor(
    private readonly numTiles: number,
    private readonly startTile = 0,
    private readonly ascendingMappingOrder = true,
  ) {
    checkInteger("TensorUseTracker's numTiles", numTiles, 1, MAX_TILES);
    checkInteger("TensorUseTracker's startTile", startTile, 0, MAX_TILES, "invalid-tile");
  }

  /** C++'s copy constructor. */
  clone(): TensorUseTracker {
    const copy = new TensorUseTracker(this.numTiles, this.startTile, this.ascendingMappingOrder);
    copy.add(this);
    return copy;
  }

  /** Records that `tile` uses `t`. Constants are left out. */
  add(graph: Graph, tile: number, t: Tensor): void;
  /** Records all the uses that another tracker has. */
  add(other: TensorUseTracker): void;
  add(first: Graph | TensorUseTracker, ...rest: unknown[]): void {
    const api = "TensorUseTracker.add";
    if (rest.length === 0) {
      const other = checkInstance(`${api}'s tracker`, first, TensorUseTracker);
      checkInteger(`${api}: the other's numTiles`, other.numTiles, this.numTiles, this.numTiles);
      for (const [variable, { whole, uses }] of other.#usage)
        this.#usage.set(variable, { whole, uses: uses.concat(this.#usage.get(variable)?.uses ?? []) });
      return;
    }
    const [tile, t] = rest as [number, Tensor];
    checkTensors(api, first as Graph, { t });
    checkInteger(`${api}'s tile`, tile, 0, this.numTiles - 1, "invalid-tile");
    forEachBox(t, (variable, box) => {
      if (variable.isConstant) return;
      const { uses } = getOrCreate(this.#usage, variable, () => ({
        whole: viewVariable(t, variable),
        uses: [],
      }));
      forEachRun(box, (begin, end) => uses.push({ tile, interval: new Interval(begin, end) }));
    });
  }

  /**
   * Leaves each element with one user, dealing what tiles share evenly among them. With `extendPartialUsage`, the
   * unused elements of a variable go with their neighbours.
   */
  resolve(
    graph: Graph,
    grainSize: number,
    minElementsPerTile: number,
    extendPartialUsage = false,
    mappingMethod: MappingMethod = "None",
  ): void {
    const api = "TensorUseTracker";
    checkTensors(api, graph, {});
    for (const { whole } of this.#usage.values()) checkTensors(api, graph, { tensor: whole });
    checkInteger(`${api}'s grainSize`, grainSize, 1, Number.MAX_SAFE_INTEGER);
    checkInteger(`${api}'s minElementsPerTile`, minElementsPerTile, 0, Number.MAX_SAFE_INTEGER);
    checkEnum(api, "MappingMethod", TensorUseTracker.MappingMethod, mappingMethod);
    const constrained = mappingMethod === "ConstrainMappingToUsedTiles";
    const unit = constrained ? 1 : grainSize;
    for (const [{ numElements }, usage] of this.#usage) {
      let spans = inGrains(useSpansOf(usage.uses), unit);
      if (extendPartialUsage) spans = fillGaps(spans, ceilDiv(numElements, unit));
      if (mappingMethod !== "None") spans = (constrained ? joinSharing : absorbHalos)(spans);
      const groups = new Map<string, { tiles: readonly number[]; regions: Interval[] }>();
      for (const { begin, end, tiles } of spans)
        getOrCreate(groups, tiles.join(), () => ({ tiles, regions: [] })).regions.push(
          new Interval(begin, end),
        );
      usage.uses = [...groups.values()].flatMap(({ tiles, regions }) =>
        splitRegions(regions, grainSize / unit, tiles.length, ceilDiv(minElementsPerTile, unit)).flatMap(
          (share, i) =>
            share.map(([begin, end]) => ({
              tile: tiles[i],
              interval: new Interval(begin * unit, Math.min(end * unit, numElements)),
            })),
        ),
      );
    }
  }

  /** `resolve`, then maps each element to its user. */
  mapTensorsByUse(
    graph: Graph,
    grainSize: number,
    minElementsPerTile: number,
    extendPartialUsage = false,
    mappingMethod: MappingMethod = "None",
  ): void {
    this.resolve(graph, grainSize, minElementsPerTile, extendPartialUsage, mappingMethod);
    const balancer = TileBalancer.of(graph);
    const tiles = graph.getTarget().getNumTiles();
    for (const { whole, uses } of this.#usage.values()) {
      for (const { tile, interval } of uses) {
        const steps = (this.startTile + tile) % tiles;
        const home = this.ascendingMappingOrder ? steps : (tiles - steps) % tiles;
        balancer.store(viewRun(whole, interval.begin(), interval.size()), home);
      }
    }
  }

  /** Whether no use has been recorded. */
  empty(): boolean {
    return this.#usage.size === 0;
  }
}
