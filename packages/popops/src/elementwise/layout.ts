/** Decides where the result of an element-wise operation lies. */

import {
  type DebugContextLike,
  type DebugInfo,
  type Graph,
  PoplarError,
  type Tensor,
  type Type,
} from "@emu/poplar";
import {
  ceilDiv,
  checkDeviceType,
  largest,
  product,
  range,
  rowMajorStrides,
  sameShape,
  show,
  sum,
} from "@emu/poplar/internal";
import {
  boxLength,
  isOneBox,
  linearDefaults,
  sameLayout,
  UNMAPPED,
  untangled,
} from "@emu/poplar/internal/layout";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkTensors, mapOnNextTiles, type TileBox, tileBoxesOf, unshuffle } from "@emu/poputil/internal";
import { untangledInputs } from "./operand.js";
import { heaviestLoad } from "./output-boxes.js";

/** A layout is not copied if its fullest tile holds more than this many elements and this many even shares. */
const TOLERATED_ELEMENTS = 4096;
const TOLERATED_SHARES = 8;
/** What starting on a box costs, in elements. */
const BOX_COST = 8;
/** A later input must cost less than this share of an earlier one's cost to be preferred. */
const CLEARLY_BETTER = 0.8;

/** A clone of scattered parts of variables is row-major, which would cut short runs into a box each. */
function clonesWell(tensor: Tensor, boxes: readonly TileBox[]): boolean {
  if (isOneBox(tensor)) return true;
  const variables = [...new Set(boxes.map(({ variable }) => variable))];
  if (sum(variables.map((variable) => variable.numElements)) === tensor.numElements()) return true;
  return boxes.every(
    ({ box: { dims } }) => dims.length < 2 || (dims[0].to === 1 && dims[0].size >= BOX_COST),
  );
}

/**
 * Whether shuffles have cut `like` so finely that a result laid out like it would gather the other `inputs` an element
 * at a time. So would every later result, while a new layout pays that once.
 */
export function isShredded(graph: Graph, like: Tensor, inputs: readonly Tensor[]): boolean {
  return !untangledInputs(like, inputs) && tileBoxesOf(graph, like).length * BOX_COST > like.numElements();
}

/** The axis of `shape` along which most of `boxes` run in memory. */
function innermostAxis(shape: readonly number[], boxes: readonly TileBox[]): number {
  const strides = rowMajorStrides(shape);
  const weights = shape.map(() => 0);
  for (const { box } of boxes) {
    const step = Math.abs(box.dims[0]?.to ?? 1);
    const axis = strides.findIndex((stride) => stride <= step);
    if (axis >= 0) weights[axis] += boxLength(box);
  }
  return weights.lastIndexOf(largest(weights));
}

/** Spread evenly, with `axis` innermost, and in whole rows along `axis` where a tile holds several. */
function evenTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  axis: number,
  debug: DebugInfo,
): Tensor {
  const order = shape.length === 0 ? [] : [...range(shape.length).filter((other) => other !== axis), axis];
  const stored = graph.addVariable(
    type,
    order.map((other) => shape[other]),
    debug,
  );
  const target = graph.getTarget();
  const { grainSize } = linearDefaults(target, type);
  const row = shape[axis] ?? 1;
  const inRows = row > grainSize && row * TOLERATED_SHARES <= product(shape) / target.getNumTiles();
  mapOnNextTiles(graph, stored, inRows ? row : grainSize);
  return unshuffle(stored, order);
}

/** A new tensor, laid out like the best of the `inputs` that have its shape, or evenly if none will do. */
export function createOutput(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  inputs: readonly Tensor[],
  debug: DebugInfo,
): Tensor {
  const size = product(shape);
  const whole = inputs.filter((input) => sameShape(input.shape(), shape));
  const candidates = whole
    .filter((input, i) => !whole.slice(0, i).some((earlier) => sameLayout(earlier, input)))
    .map((input) => ({
      input,
      boxes: tileBoxesOf(graph, untangledInputs(input, inputs) ? untangled(input) : input),
    }));
  let best: Tensor | undefined;
  let bound = Math.max(TOLERATED_ELEMENTS, TOLERATED_SHARES * ceilDiv(size, graph.getTarget().getNumTiles()));
  for (const { input, boxes } of candidates) {
    const cost = heaviestLoad(boxes, BOX_COST);
    if (cost > bound || boxes[0]?.tile === UNMAPPED || !clonesWell(input, boxes) || input.containsAliases())
      continue;
    if (isShredded(graph, input, inputs)) continue;
    best = input;
    bound = cost * CLEARLY_BETTER;
  }
  if (best) return graph.clone(type, best, debug);
  return evenTensor(graph, type, shape, innermostAxis(shape, candidates[0]?.boxes ?? []), debug);
}

/** A mapped tensor of `outputType`, laid out as `map` would lay out its result for `inputs`, which have one shape. */
export function createOutputForElementWiseOp(
  graph: Graph,
  inputs: readonly Tensor[],
  outputType: Type,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "createOutputForElementWiseOp";
  if (!Array.isArray(inputs) || inputs.length === 0)
    throw new PoplarError(
      "argument-count",
      `${api} takes an array of at least one tensor, not ${show(inputs)}.`,
    );
  checkTensors(api, graph, Object.fromEntries(inputs.map((input, i) => [`input ${i + 1}`, input])));
  checkDeviceType(`${api}'s outputType`, outputType);
  const shape = inputs[0].shape();
  const other = inputs.find((input) => !sameShape(input.shape(), shape));
  if (other)
    throw new PoplarError(
      "shape-mismatch",
      `${api}: the inputs must have one shape, but are ${inputs[0]} and ${other}. Broadcast them first.`,
    );
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { inputs, outputType });
  return debug.addOutput(createOutput(graph, outputType, shape, inputs, debug));
}
