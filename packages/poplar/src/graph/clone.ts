import { range, rowMajorStrides } from "../base/arithmetic.js";
import { checkEnum } from "../base/enums.js";
import { getOrCreate } from "../base/memo.js";
import type { DebugContextLike } from "../debug/debug-info.js";
import type { GraphState } from "../state/graph-state.js";
import type { Type } from "../target/type.js";
import { forEachMappedRun, wholeVariablesOf } from "../tensor/regions.js";
import type { Tensor } from "../tensor/tensor.js";
import { TileMapping } from "../tensor/tile-mapping.js";
import type { Variable } from "../tensor/variable.js";
import { runView, stridedView, substituteView, type View } from "../tensor/view.js";

/** How a clone's elements are ordered in memory. Every method keeps each element's tile. */
export const TensorCloneMethod = {
  /** As in the original, unless it names some element twice: then every element gets its own. */
  PRESERVE_ORDER_UNLESS_ALIASES: "PRESERVE_ORDER_UNLESS_ALIASES",
  /** As in the original; elements that alias there alias in the clone. */
  PRESERVE_ORDER_AND_ALIASES: "PRESERVE_ORDER_AND_ALIASES",
  /** Row-major, in one variable. */
  CREATE_NEW_ORDER: "CREATE_NEW_ORDER",
  /** The same as `PRESERVE_ORDER_AND_ALIASES`, since a tile's share of a variable is always contiguous here. */
  GATHER_AND_PRESERVE_TILE_ORDER_AND_ALIASES: "PRESERVE_ORDER_AND_ALIASES",
} as const;
/** One of `TensorCloneMethod`'s values. */
export type TensorCloneMethod = (typeof TensorCloneMethod)[keyof typeof TensorCloneMethod];

export function checkCloneMethod(api: string, method: TensorCloneMethod | undefined): void {
  if (method !== undefined) checkEnum(api, "TensorCloneMethod", TensorCloneMethod, method);
}

/** A view of new variables that lies on the tiles as `tensor` does. */
export function cloneView(
  graph: GraphState,
  type: Type,
  tensor: Tensor,
  debugContext: DebugContextLike | undefined,
  method: TensorCloneMethod,
): View {
  const { view } = tensor;
  const add = (shape: readonly number[]): Variable => graph.addVariable(type, shape, false, debugContext);
  const keepsOrder = method !== TensorCloneMethod.CREATE_NEW_ORDER;
  const keepsAliases = method === TensorCloneMethod.PRESERVE_ORDER_AND_ALIASES && tensor.containsAliases();
  if (keepsAliases || (keepsOrder && wholeVariablesOf(view))) {
    const twins = new Map<Variable, Variable>();
    // Libraries make flat variables and reshape them, and the profile should show a clone in the tensor's shape.
    const shapeOf = ({ shape, numElements }: Variable): readonly number[] =>
      shape.length === 1 && !keepsAliases && numElements === view.length ? tensor.sizes : shape;
    const twin = (variable: Variable): Variable =>
      Object.assign(add(shapeOf(variable)), { mapping: new TileMapping(variable.mapping) });
    return substituteView(view, (variable) => getOrCreate(twins, variable, () => twin(variable)));
  }

  const variable = add(tensor.sizes);
  const mapLike = (source: View): void =>
    forEachMappedRun(source, (tile, begin, end) => variable.mapping.assign(begin, end, tile));
  if (!keepsOrder || view.kind !== "strided" || view.strides.includes(0)) {
    mapLike(view);
    return runView(variable);
  }
  // Part of a larger tensor: keep the order of its dimensions in memory.
  const order = range(view.sizes.length).sort(
    (a, b) => Math.abs(view.strides[b]) - Math.abs(view.strides[a]),
  );
  const sizes = order.map((axis) => view.sizes[axis]);
  mapLike(
    stridedView(
      view.source,
      view.offset,
      sizes,
      order.map((axis) => view.strides[axis]),
    ),
  );
  const strides = rowMajorStrides(sizes);
  return stridedView(
    runView(variable),
    0,
    view.sizes,
    view.sizes.map((_, axis) => strides[order.indexOf(axis)]),
  );
}
