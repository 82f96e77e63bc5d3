/**
 * The stacks of C++ vertices. Their sizes are estimates, so they come on top of a tile's data, move no address, and
 * never refuse a graph.
 */
import type { CompiledGraph } from "../../compiled/compiled-graph.js";
import { NUM_WORKERS } from "../../target/architectures.js";
import type { VertexSignature } from "../../vertex/signature.js";

/** The vertices that size one tile's stacks: those that need most of a worker's, and of the supervisor's. */
export interface TileStacks {
  worker?: VertexSignature;
  supervisor?: VertexSignature;
}

export function stacksByTile({ plan, allocation }: CompiledGraph): TileStacks[] {
  const stacks = Array.from(allocation.bytesByTile, (): TileStacks => ({}));
  for (const group of plan.computeSets.flatMap(({ groups }) => groups)) {
    const type = plan.vertexTypes[group.type];
    if (type.stackBytes === 0) continue;
    const thread = type.kind === "supervisor" ? "supervisor" : "worker";
    for (const tile of group.tiles)
      if (type.stackBytes > (stacks[tile][thread]?.stackBytes ?? 0)) stacks[tile][thread] = type;
  }
  return stacks;
}

/** Any worker may be given any vertex, so each has a stack of the largest size. */
export function bytesOfStacks({ worker, supervisor }: TileStacks): number {
  return NUM_WORKERS * (worker?.stackBytes ?? 0) + (supervisor?.stackBytes ?? 0);
}
