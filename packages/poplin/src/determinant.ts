import { type DebugContextLike, Execute, FLOAT, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { ceilDiv, product } from "@emu/poplar/internal";
import { castWithOutput } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { TileBalancer } from "@emu/poputil/internal";
import { determinantKernel } from "./kernels/determinant.js";

/**
 * The float determinants of `matrices`, which are [batch…, size, size] and not empty; the caller vouches for that.
 * Each matrix is factorised on one tile.
 */
export function determinant(
  graph: Graph,
  matrices: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "determinant", { matrices });
  const batchShape = matrices.shape().slice(0, -2);
  const count = product(batchShape);
  const size = matrices.dim(batchShape.length);
  const factors = graph.addVariable(FLOAT, [count, size * size], debug.child("matrices"));
  const out = graph.addVariable(FLOAT, [count], debug.child("determinants"));
  const computeSet = graph.addComputeSet(debug);
  const perTile = ceilDiv(count, graph.getTarget().getNumTiles());
  const tileOf = TileBalancer.of(graph).claim(ceilDiv(count, perTile));
  for (let begin = 0; begin < count; begin += perTile) {
    const end = Math.min(count, begin + perTile);
    const edges = { matrices: factors.slice(begin, end).flatten(), out: out.slice(begin, end) };
    const vertex = graph.addVertex(computeSet, determinantKernel(), { ...edges, size });
    for (const item of [vertex, edges.matrices, edges.out])
      graph.setTileMapping(item, tileOf(begin / perTile));
  }
  castWithOutput(graph, matrices, factors, prog, debug);
  prog.add(new Execute(computeSet, debug));
  return debug.addOutput(out.reshape(batchShape));
}
