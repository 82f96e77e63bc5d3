import { show } from "../base/errors.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { bytesOfStacks, stacksByTile } from "../compiler/allocate/stacks.js";
import { NUM_WORKERS } from "../target/architectures.js";

/** One warning for each vertex type that needs more than a worker is given. */
function overLimit({ plan }: CompiledGraph, limit: number): string[] {
  const warnings = new Map<number, string>();
  for (const { type, tiles } of plan.computeSets.flatMap(({ groups }) => groups)) {
    const { name, kind, stackBytes } = plan.vertexTypes[type];
    if (kind === "supervisor" || stackBytes <= limit || warnings.has(type)) continue;
    warnings.set(
      type,
      `The vertex ${show(name)} on tile ${tiles[0]} needs an estimated ${stackBytes} bytes of stack, and "target.workerStackSizeInBytes" gives a worker ${limit}. Make its local arrays smaller, keep them in a tensor, or raise that option.`,
    );
  }
  return [...warnings.values()];
}

/** One warning, for the fullest of the tiles that would fit but for their stacks. */
function overTile(compiled: CompiledGraph): string[] {
  const available = compiled.machine.bytesPerTile;
  const [fullest, ...others] = stacksByTile(compiled)
    .map((stacks, tile) => {
      const data = compiled.allocation.bytesByTile[tile];
      return { stacks, tile, data, needed: data + bytesOfStacks(stacks) };
    })
    .filter(({ data, needed }) => data <= available && needed > available)
    .sort((a, b) => b.needed - a.needed);
  if (!fullest) return [];
  const { worker, supervisor } = fullest.stacks;
  const causes = [
    worker &&
      `the vertex ${show(worker.name)} needs an estimated ${worker.stackBytes} bytes on each of ${NUM_WORKERS} workers`,
    supervisor &&
      `the vertex ${show(supervisor.name)} needs an estimated ${supervisor.stackBytes} bytes on the supervisor`,
  ].filter((cause) => cause !== undefined);
  const count = others.length > 0 ? ` In all, stacks overflow ${others.length + 1} tiles.` : "";
  return [
    `With its stacks, tile ${fullest.tile} needs ${fullest.needed} bytes, and has ${available}: ${causes.join(", and ")}. ` +
      `The graph runs here, but may not fit an IPU.${count} Make the vertex's local arrays smaller, or move data to other tiles.`,
  ];
}

/** Says where stacks pass a worker's limit, if there is one, or a tile's memory. */
export function stackWarnings(compiled: CompiledGraph, workerLimit = Infinity): string[] {
  if (compiled.plan.vertexTypes.every(({ stackBytes }) => stackBytes === 0)) return [];
  return [...overLimit(compiled, workerLimit), ...overTile(compiled)];
}
