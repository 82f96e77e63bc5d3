import {
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Tensor,
  type Type,
} from "@emu/poplar";
import { checkShape, show } from "@emu/poplar/internal";
import { broadcastToMatch, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkElementType, checkTensors, checkTypeAmong } from "@emu/poputil/internal";

/** A constant on tile 0: `count` floats or halves, evenly spaced from `left` to `right`. */
export function linspace(
  graph: Graph,
  type: Type,
  left: number,
  right: number,
  count: number,
  debugContext?: DebugContextLike,
): Tensor {
  checkTensors("linspace", graph, {});
  checkTypeAmong("linspace", "type", type, [FLOAT, HALF]);
  if (!Number.isFinite(left) || !Number.isFinite(right))
    throw new PoplarError(
      "invalid-argument",
      `linspace: left and right must be finite numbers, but are ${show(left)} and ${show(right)}.`,
    );
  const shape = checkShape("linspace", [count]);
  // Adding the step again and again in float gives PopLibs' bits, so the last value may miss `right` a little.
  const { fround } = Math;
  const step = fround(fround(fround(right) - fround(left)) / (count - 1));
  const values = new Float32Array(count).fill(left);
  for (let i = 1; i < count; i++) values[i] = values[i - 1] + step;
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "linspace", { type, left, right, count });
  const constant = graph.addConstant(type, shape, Array.from(values), debug);
  graph.setTileMapping(constant, 0);
  return debug.addOutput(constant);
}

/** The coordinates of a grid with a column for each of `x` and a row for each of `y`. Both are views. */
export function meshgrid2d(graph: Graph, x: Tensor, y: Tensor): [xs: Tensor, ys: Tensor] {
  checkTensors("meshgrid2d", graph, { x, y });
  if (x.rank() !== 1 || y.rank() !== 1)
    throw new PoplarError("invalid-shape", `meshgrid2d: x and y must be vectors, but are ${x} and ${y}.`);
  checkElementType("meshgrid2d", "y", y, [x.elementType()]);
  return broadcastToMatch(x, y.expand([1]));
}
