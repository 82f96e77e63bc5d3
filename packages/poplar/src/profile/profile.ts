/** Reads the profile off the compiled graph that runs, and off the counts of its runs. */
import { sum } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { copyValue } from "../debug/profile-value.js";
import type { DebugRecord } from "../debug/records.js";
import { Counters } from "./counters.js";
import { buildExecutionProfile } from "./execution.js";
import type { GraphProfile, Profile } from "./format.js";
import { describeMemory } from "./memory.js";

/** The caller may change a profile, so a record shares nothing with the compiled graph. */
function copyRecord(record: DebugRecord): DebugRecord {
  const values = Object.entries(record.values).map(([key, value]) => [key, copyValue(value)]);
  return { ...record, location: { ...record.location }, values: Object.fromEntries(values) };
}

function mark(used: Uint8Array, tiles: Int32Array): void {
  for (let i = 0; i < tiles.length; i++) used[tiles[i]] = 1;
}

export function buildGraphProfile(compiled: CompiledGraph): GraphProfile {
  const { arch, numIPUs, tilesPerIPU, bytesPerTile, clockHz } = compiled.machine;
  const { computeSets } = compiled.plan;
  const replicas = compiled.replication.factor;
  const groups = computeSets.flatMap((computeSet) => computeSet.groups);
  const used = new Uint8Array(numIPUs * tilesPerIPU);
  for (const { tiles } of compiled.costs.computeSets) mark(used, tiles);
  return {
    version: 1,
    target: { arch, numIPUs, tilesPerIPU, bytesPerTile, clockHz, ...(replicas > 1 && { replicas }) },
    vertices: sum(groups.map(({ tiles }) => tiles.length)),
    edges: sum(groups.map(({ edgeLengths }) => edgeLengths.length)),
    computeSets: computeSets.length,
    tilesUsed: sum(used),
    ...describeMemory(compiled),
    debug: compiled.debug.map(copyRecord),
  };
}

/** With no `counters`, nothing has run. */
export function buildProfile(compiled: CompiledGraph, counters = new Counters(compiled)): Profile {
  return { ...buildGraphProfile(compiled), ...buildExecutionProfile(compiled, counters) };
}
