/** Reads the profile off the compiled graph that runs, and off the counts of its runs. */
import { sum } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiler/compile.js";
import type { DebugInfo } from "../debug/debug-info.js";
import { copyValue } from "../debug/profile-value.js";
import { numberContexts } from "../debug/streamer.js";
import { EDGE } from "../graph/vertex-table.js";
import type { Counters } from "./counters.js";
import { describeExecution } from "./execution.js";
import type { DebugRecord, ExecutionProfile, GraphProfile, Profile } from "./format.js";
import { describeMemory } from "./memory.js";

type DebugIds = ReadonlyMap<DebugInfo, number>;

function debugIdsOf({ lowered, debugInfos }: CompiledGraph): DebugIds {
  const owners = [...lowered.variables, ...lowered.computeSets, ...lowered.steps];
  return numberContexts([...debugInfos, ...owners.flatMap(({ debug }) => debug ?? [])]);
}

function debugRecords(ids: DebugIds): DebugRecord[] {
  return [...ids].map(([{ parent, layer, name, location, values }, id]) => ({
    id,
    parentId: (parent && ids.get(parent)) ?? null,
    layer,
    name,
    location: { ...location },
    values: Object.fromEntries([...values].map(([key, value]) => [key, copyValue(value)])),
  }));
}

export function buildGraphProfile(
  compiled: CompiledGraph,
  ids: DebugIds = debugIdsOf(compiled),
): GraphProfile {
  const { arch, numIPUs, tilesPerIPU, bytesPerTile, clockHz } = compiled.machine;
  const { computeSets } = compiled.lowered;
  const groups = computeSets.flatMap((computeSet) => computeSet.groups);
  const used = new Uint8Array(numIPUs * tilesPerIPU);
  for (const { tiles } of compiled.costs.computeSets) for (const tile of tiles) used[tile] = 1;
  return {
    version: 1,
    target: { arch, numIPUs, tilesPerIPU, bytesPerTile, clockHz },
    vertices: sum(groups.map(({ tiles }) => tiles.length)),
    edges: sum(groups.map(({ edges }) => edges.length / EDGE.words)),
    computeSets: computeSets.length,
    tilesUsed: sum(used),
    ...describeMemory(compiled, ids),
    debug: debugRecords(ids),
  };
}

export function buildExecutionProfile(compiled: CompiledGraph, counters: Counters): ExecutionProfile {
  return describeExecution(compiled, counters, debugIdsOf(compiled));
}

export function buildProfile(compiled: CompiledGraph, counters: Counters): Profile {
  const ids = debugIdsOf(compiled);
  return { ...buildGraphProfile(compiled, ids), ...describeExecution(compiled, counters, ids) };
}
