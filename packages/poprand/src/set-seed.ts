import { type DebugContextLike, Execute, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { cachedKernel, i32x4 } from "@emu/poplar/internal/kernel";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { addVertexAt, checkCall } from "@emu/poputil/internal";
import { checkSeed, keyOf, SEED_FIELDS } from "./stream.js";

const SET_SEED_CYCLES = 300;

/** Restarts the generator of every tile, each in its own way. Calls without a seed, and stochastic rounding, use it. */
export function setSeed(
  graph: Graph,
  masterSeed: Tensor,
  seedModifier: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  checkCall("setSeed", graph, { masterSeed }, prog);
  checkSeed("setSeed", graph, masterSeed, seedModifier);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "setSeed", { masterSeed, seedModifier });
  const name = "poprand::SetSeed";
  const vertexType = cachedKernel(name, () => ({
    name,
    fields: SEED_FIELDS,
    emit(v, tile) {
      const [low, high] = keyOf(v, tile).map((word) => i32x4.extract_lane(word, 0));
      tile.seedRandom(low, high);
    },
    cycles: () => SET_SEED_CYCLES,
  }));
  const computeSet = graph.addComputeSet(debug);
  for (const tile of range(graph.getTarget().getNumTiles()))
    addVertexAt(graph, computeSet, vertexType, { seed: masterSeed, seedModifier }, tile);
  prog.add(new Execute(computeSet));
}
