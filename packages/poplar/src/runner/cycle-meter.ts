import { largest, sum } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { CompiledComputeSet } from "../compiled/steps.js";
import { slowestByIpu } from "../compiler/cost/ipus.js";
import { scheduleTiles } from "../compiler/cost/vertices.js";
import type { VertexRecords } from "../link/vertices.js";
import { emptyMeasure, type MeasuredCompute } from "../profile/counters.js";
import { decodeCount } from "../vertex/binary.js";
import { isCounted, RECORD } from "../vertex/codelet.js";

/** Gathers the cycles that one compute set's vertices report as they run. */
export class CycleMeter {
  /** For each group, each vertex's cycles in its latest run. */
  readonly cycles: readonly Float64Array[];
  readonly #latest: MeasuredCompute;
  readonly #tiles: Int32Array;
  /** Most runs cost what the one before did, and need no new schedule. */
  #hasChanged = true;

  constructor(
    private readonly compiled: CompiledGraph,
    private readonly computeSet: CompiledComputeSet,
  ) {
    const { groups, tiles } = compiled.costs.computeSets[computeSet.id];
    this.cycles = groups.map(({ cycles, followsData }) => (followsData ? cycles.slice() : cycles));
    this.#tiles = tiles;
    this.#latest = emptyMeasure(tiles.length, groups.length, compiled.machine.numIPUs);
  }

  /** Takes the figures of vertices that have just run. A TypeScript vertex has put its own in `cycles`. */
  read(records: VertexRecords, words: Uint32Array): void {
    const { codelet } = records.type;
    const { countedByGroup } = this.#latest;
    if (records.first === 0) countedByGroup[records.groupIndex] = 0;
    if (isCounted(codelet)) countedByGroup[records.groupIndex] += this.#readRecords(records, words);
    else if (codelet.cycles === "dynamic") this.#readRecords(records, words);
    else if (codelet.language === "typescript" && codelet.cycles) this.#hasChanged = true;
  }

  /** What the run cost, once every group is read. The next run overwrites the result. */
  finish(): MeasuredCompute {
    const latest = this.#latest;
    if (!this.#hasChanged) return latest;
    this.#hasChanged = false;
    scheduleTiles(this.compiled.plan, this.#tiles, this.computeSet.groups, this.cycles, latest.byTile);
    latest.cycles = largest(latest.byTile);
    if (latest.cyclesByIpu)
      slowestByIpu(this.compiled.machine, this.#tiles, latest.byTile, latest.cyclesByIpu);
    for (let i = 0; i < this.cycles.length; i++) latest.byGroup[i] = sum(this.cycles[i]);
    return latest;
  }

  /** Returns the sum of the counts, with those that a declared estimate overrides. */
  #readRecords(records: VertexRecords, words: Uint32Array): number {
    const { givenCycles } = records.group;
    const { first } = records;
    const cycles = this.cycles[records.groupIndex];
    const stride = records.recordBytes >>> 2;
    let total = 0;
    let at = (records.address + RECORD.cycles) >>> 2;
    for (let vertex = 0; vertex < records.count; vertex++, at += stride) {
      const count = decodeCount(words[at]);
      total += count;
      if (count === cycles[first + vertex] || givenCycles[vertex] >= 0) continue;
      cycles[first + vertex] = count;
      this.#hasChanged = true;
    }
    return total;
  }
}
