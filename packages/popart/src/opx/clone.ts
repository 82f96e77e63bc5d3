import type { DebugContextLike, Graph, Tensor } from "@emu/poplar";
import { mapOnNextTiles } from "@emu/poputil/internal";
import { fromDeviceType } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";

/** A variable in the layout of `tensor`. A broadcast has none worth keeping, so its clone is spread. */
export function cloneOrSpread(graph: Graph, tensor: Tensor, debug: DebugContextLike): Tensor {
  if (!tensor.containsAliases()) return graph.clone(tensor, debug);
  checkFits({ type: fromDeviceType(tensor.elementType()), dims: tensor.shape() });
  const clone = graph.addVariable(tensor.elementType(), tensor.shape(), debug);
  mapOnNextTiles(graph, clone);
  return clone;
}
