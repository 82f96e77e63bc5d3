/** The part of libpva's report that a profile can fill, by libpva's names. */
import { expandSeries, type Profile } from "@emu/poplar";

export function reportOf({
  target,
  memory,
  cycles,
  vertices,
  edges,
  computeSets,
  variables,
}: Profile): object {
  const gaps = expandSeries(memory.byCategory.gaps, memory.byTile.length);
  return {
    target: {
      numIPUs: target.numIPUs,
      tilesPerIpu: target.tilesPerIPU,
      numTiles: target.numIPUs * target.tilesPerIPU,
      bytesPerTile: target.bytesPerTile,
      clockFrequency: target.clockHz,
    },
    graph: { numComputeSets: computeSets, numEdges: edges, numVertices: vertices, numVars: variables.length },
    tiles: memory.byTile.map((bytes, tile) => [bytes, bytes - gaps[tile]]),
    totalCycles: cycles,
  };
}
