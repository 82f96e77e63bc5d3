import { type DebugContextLike, Execute, FLOAT, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { ceilDiv, product, spansOf } from "@emu/poplar/internal";
import { castWithOutput } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { addVertexAt, TileBalancer } from "@emu/poputil/internal";
import { determinantKernel } from "../kernels/determinant.js";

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
  const shares = spansOf(count, ceilDiv(count, graph.getTarget().getNumTiles()));
  const tileOf = TileBalancer.of(graph).claim(shares.length);
  for (const [i, span] of shares.entries()) {
    const fields = { matrices: factors.slice(...span).flatten(), out: out.slice(...span), size };
    addVertexAt(graph, computeSet, determinantKernel(), fields, tileOf(i), fields.matrices, fields.out);
  }
  castWithOutput(graph, matrices, factors, prog, debug);
  prog.add(new Execute(computeSet, debug));
  return debug.addOutput(out.reshape(batchShape));
}
