/** Padding makes views, so it takes no program. */

import { concat, Graph, type HostData, type HostValue, PoplarError, Tensor } from "@emu/poplar";
import {
  checkEnum,
  checkInstance,
  checkInteger,
  checkShape,
  MAX_ELEMENTS,
  show,
  toStorage,
} from "@emu/poplar/internal";
import { broadcastToMatch, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkElementType, checkOneElement, checkTensors } from "@emu/poputil/internal";

/** The kinds of padding, under PopLibs' names. */
export const padding = {
  /** `EDGE` repeats the outermost element, and `REFLECT` mirrors the elements within it. */
  Type: { EDGE: "EDGE", REFLECT: "REFLECT" },
  /** Where a padding value lives: on no tile yet, on tile 0, or on the tile of the nearest element of the tensor. */
  MappingMethod: { NONE: "NONE", ZERO: "ZERO", EDGE: "EDGE" },
} as const;

type PaddingType = keyof typeof padding.Type;
type MappingMethod = keyof typeof padding.MappingMethod;
type Amounts = readonly number[];

/** `count` elements to go before or after `t` along `dim`. */
type Filler = (t: Tensor, dim: number, count: number, side: "lower" | "upper") => Tensor;

const FILLERS: Record<PaddingType, Filler> = {
  EDGE(t, dim, count, side) {
    const edge = side === "lower" ? 0 : t.dim(dim) - 1;
    return t.slice(edge, edge + 1, dim).broadcast(count, dim);
  },
  REFLECT(t, dim, count, side) {
    const begin = side === "lower" ? 1 : t.dim(dim) - 1 - count;
    return t.slice(begin, begin + count, dim).reverse(dim);
  },
};

/** Takes the amounts off the front of `args`, where they are two lists, or two numbers and a dimension. */
function takeAmounts(t: Tensor, args: unknown[]): [Amounts, Amounts] {
  const given = args.splice(0, 2);
  const shape = t.shape();
  const dim = Array.isArray(given[0])
    ? undefined
    : checkInteger("pad's dimension", args.shift(), 0, shape.length - 1, "invalid-index");
  const [lower, upper] = [given[0], given[1]].map((amounts) => {
    const list = dim === undefined ? amounts : shape.map((_, axis) => (axis === dim ? amounts : 0));
    if (!Array.isArray(list) || list.length > shape.length)
      throw new PoplarError(
        "invalid-argument",
        `pad takes an amount for each dimension of ${t}, not ${show(list)}.`,
      );
    return shape.map((size, axis) =>
      checkInteger("An amount of padding", list[axis] ?? 0, -size, MAX_ELEMENTS),
    );
  });
  checkShape(
    "pad",
    shape.map((size, axis) => size + lower[axis] + upper[axis]),
  );
  return [lower, upper];
}

function padWith(t: Tensor, lower: Amounts, upper: Amounts, filler: Filler): Tensor {
  return lower.reduce((inner, before, dim) => {
    const after = upper[dim];
    const parts = [inner];
    if (before > 0) parts.unshift(filler(inner, dim, before, "lower"));
    if (after > 0) parts.push(filler(inner, dim, after, "upper"));
    const grown = concat(parts, dim);
    return grown.slice(Math.max(0, -before), grown.dim(dim) + Math.min(0, after), dim);
  }, t);
}

function padFromItself(t: Tensor, args: unknown[]): Tensor {
  const [lower, upper] = takeAmounts(t, args);
  const type = args[0] as PaddingType;
  if (!Object.hasOwn(FILLERS, type))
    throw new PoplarError(
      "invalid-argument",
      `pad: ${show(type)} is not a padding.Type. To pad with a value, pass the graph first.`,
    );
  for (const [dim, size] of t.shape().entries()) {
    const most = Math.max(lower[dim], upper[dim]);
    if (most > 0 && size <= (type === "REFLECT" ? most : 0))
      throw new PoplarError(
        "invalid-shape",
        `pad: dimension ${dim} of ${t} is too short for ${most} of ${type} padding.`,
      );
  }
  return padWith(t, lower, upper, FILLERS[type]);
}

function repeating(value: Tensor): Filler {
  return (t, dim, count) => broadcastToMatch(value, t.shape().with(dim, count));
}

function constantFiller(graph: Graph, t: Tensor, value: HostValue, method: MappingMethod): Filler {
  checkEnum("pad", "padding.MappingMethod", padding.MappingMethod, method);
  const type = t.elementType();
  toStorage("pad's value", type, value);
  const debug = new PoplibsOpDebugInfo(graph, "padding", "pad", { t, val: value });
  const addConstant = (shape: readonly number[], values: HostValue | HostData): Tensor => {
    const constant = t.hasMetadata()
      ? graph.addConstant(type, t.getMetadata(), shape, values, debug)
      : graph.addConstant(type, shape, values, debug);
    if (method !== "NONE") graph.setTileMapping(constant, 0);
    return constant;
  };
  if (method !== "EDGE") return repeating(addConstant([], value));
  return (inner, dim, count, side) => {
    if (inner.numElements() === 0) return repeating(addConstant([], value))(inner, dim, count, side);
    // One value for each element of the edge, since a single one could be on only one tile.
    const edge = FILLERS.EDGE(inner, dim, 1, side);
    const layer = addConstant(edge.shape(), new Array(edge.numElements()).fill(value));
    const topLevel = graph.getTopLevelGraph();
    topLevel.setTileMapping(layer, topLevel.getTileMapping(edge, false));
    return layer.broadcast(count, dim);
  };
}

/** A view of `t` with `val`, by default 0, before and after each dimension. A negative amount cuts elements off. */
export function pad(
  graph: Graph,
  t: Tensor,
  lower: Amounts,
  upper: Amounts,
  val?: HostValue | Tensor,
  mappingMethod?: MappingMethod,
): Tensor;
/** The same, along one dimension. */
export function pad(
  graph: Graph,
  t: Tensor,
  lower: number,
  upper: number,
  dim: number,
  val?: HostValue | Tensor,
  mappingMethod?: MappingMethod,
): Tensor;
/** A view of `t` that is padded with its own elements. */
export function pad(t: Tensor, lower: Amounts, upper: Amounts, type: PaddingType): Tensor;
/** The same, along one dimension. */
export function pad(t: Tensor, lower: number, upper: number, dim: number, type: PaddingType): Tensor;
export function pad(first: Graph | Tensor, ...args: unknown[]): Tensor {
  if (first instanceof Tensor) return padFromItself(first, args);
  const graph = checkInstance("pad's graph", first, Graph);
  const t = args.shift() as Tensor;
  checkTensors("pad", graph, { t });
  const [lower, upper] = takeAmounts(t, args);
  const [val = 0, method = "ZERO"] = args as [(HostValue | Tensor)?, MappingMethod?];
  if (val instanceof Tensor) {
    checkTensors("pad", graph, { val });
    checkElementType("pad", "val", val, [t.elementType()]);
    checkOneElement("pad", "val", val);
  }
  const filler = val instanceof Tensor ? repeating(val.reshape([])) : constantFiller(graph, t, val, method);
  return padWith(t, lower, upper, filler);
}
