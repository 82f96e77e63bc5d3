import type { ComputeSet, Connection, Graph, Tensor, VertexType } from "@emu/poplar";

/** Adds a vertex on `tile`, and puts the new tensors that it writes there too. */
export function addVertexAt(
  graph: Graph,
  computeSet: ComputeSet,
  type: VertexType,
  fields: Readonly<Record<string, Connection>>,
  tile: number,
  ...outputs: Tensor[]
): void {
  graph.setTileMapping(graph.addVertex(computeSet, type, fields), tile);
  for (const output of outputs) graph.setTileMapping(output, tile);
}
