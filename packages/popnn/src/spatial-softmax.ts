import {
  concat,
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
} from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { linspace, matMul, meshgrid2d } from "@emu/poplin";
import { div } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkFloats } from "@emu/poputil/internal";
import { softmax } from "./softmax.js";

/**
 * For each of `fields`, [fields, height, width], the sum of its points' (y, x), from −1 to 1, weighed by one softmax
 * over all of the fields. That softmax divides by a scalar variable, which starts as `temperature`.
 */
export function spatialSoftMax2D(
  graph: Graph,
  prog: Sequence,
  fields: Tensor,
  temperature: number,
  disableSoftmax = false,
  debugContext?: DebugContextLike,
): [coordinates: Tensor, temperature: Tensor] {
  const api = "spatialSoftMax2D";
  checkCall(api, graph, { fields }, prog);
  checkFloats(api, { fields });
  if (fields.rank() !== 3)
    throw new PoplarError(
      "invalid-shape",
      `${api}: fields is ${fields}, but must be [fields, height, width].`,
    );
  if (typeof temperature !== "number" || typeof disableSoftmax !== "boolean")
    throw new PoplarError(
      "invalid-argument",
      `${api}: temperature and disableSoftmax must be a number and a boolean, but are ${show(temperature)} and ${show(disableSoftmax)}.`,
    );
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { fields, temperature, disableSoftmax });
  const type = fields.elementType();
  const [count, height, width] = fields.shape();
  const divisor = graph.addVariable(type, [], debug.child("temperature"));
  graph.setTileMapping(divisor, 0);
  graph.setInitialValue(divisor, temperature);
  const scaled = div(graph, fields, divisor, prog, debug).flatten();
  const weights = disableSoftmax ? scaled : softmax(graph, scaled, prog, debug);
  const axis = (size: number): Tensor => linspace(graph, type, -1, 1, size, debug);
  const [xs, ys] = meshgrid2d(graph, axis(width), axis(height)).map((grid) =>
    grid.reshape([height * width, 1]),
  );
  const coordinates = matMul(
    graph,
    weights.reshape([count, height * width]),
    concat([ys, xs], 1),
    prog,
    debug,
  );
  debug.addOutputs({ coordinates, temperature: divisor });
  return [coordinates, divisor];
}
