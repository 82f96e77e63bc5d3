import { sum } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiler/compile.js";
import type { StepCost } from "../compiler/cost/cost.js";
import type { SourceLocation } from "../debug/call-site.js";
import type { DebugInfo, ProfileValue } from "../debug/debug-info.js";
import type { Arch } from "../target/architectures.js";
import type { Counters } from "./counters.js";

/** One call, in one layer of the stack. */
export interface DebugRecord {
  readonly id: number;
  /** `null` for an outermost call. */
  readonly parentId: number | null;
  readonly layer: string;
  readonly name: string;
  readonly location: SourceLocation;
  readonly values: Readonly<Record<string, ProfileValue>>;
}

/** What a graph needs and what its runs have cost, as plain JSON. Cycles are estimates. */
export interface Profile {
  readonly version: 1;
  readonly target: {
    readonly arch: Arch;
    readonly numIPUs: number;
    readonly tilesPerIPU: number;
    readonly bytesPerTile: number;
    readonly clockHz: number;
  };
  /** The bytes that each tile needs, gaps included. */
  readonly memory: { readonly byTile: number[] };
  /** Of the runs so far. */
  readonly cycles: {
    readonly total: number;
    readonly compute: number;
    readonly exchange: number;
    readonly sync: number;
  };
  /** Received from other tiles, in the runs so far. */
  readonly exchangeBytes: number;
  readonly vertices: number;
  /** Tiles that hold at least one vertex. */
  readonly tilesUsed: number;
  readonly debug: DebugRecord[];
}

function debugRecords({ lowered, debugInfos }: CompiledGraph): DebugRecord[] {
  const reached = new Set<DebugInfo>(debugInfos);
  for (const { debug } of [...lowered.variables, ...lowered.computeSets, ...lowered.steps])
    if (debug) reached.add(debug);
  for (const info of reached) if (info.parent) reached.add(info.parent);
  const ids = new Map([...reached].sort((a, b) => a.getId() - b.getId()).map((info, i) => [info, i + 1]));
  return [...ids].map(([{ parent, layer, name, location, values }, id]) => ({
    id,
    parentId: (parent && ids.get(parent)) ?? null,
    layer,
    name,
    location: { ...location },
    values: structuredClone(Object.fromEntries(values)),
  }));
}

export function buildProfile(compiled: CompiledGraph, counters: Counters): Profile {
  const { machine, costs, lowered } = compiled;
  const { arch, numIPUs, tilesPerIPU, bytesPerTile, clockHz } = machine;
  const total = (key: keyof StepCost): number =>
    sum(costs.steps.map((cost, id) => cost[key] * counters.runs[id]));
  const compute = total("compute") + sum([...counters.measured.values()].map(({ cycles }) => cycles));
  const exchange = total("internal") + total("link") + total("host");
  const used = new Uint8Array(numIPUs * tilesPerIPU);
  for (const { tiles } of costs.computeSets) for (const tile of tiles) used[tile] = 1;
  return {
    version: 1,
    target: { arch, numIPUs, tilesPerIPU, bytesPerTile, clockHz },
    memory: { byTile: Array.from(compiled.allocation.bytesByTile) },
    cycles: { total: compute + exchange + total("sync"), compute, exchange, sync: total("sync") },
    exchangeBytes: total("exchangeBytes"),
    vertices: sum(lowered.computeSets.flatMap(({ groups }) => groups.map(({ tiles }) => tiles.length))),
    tilesUsed: sum(used),
    debug: debugRecords(compiled),
  };
}
