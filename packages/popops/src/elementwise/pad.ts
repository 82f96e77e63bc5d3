/** Padding makes views, so it takes no program. */
import { concat, Graph, type HostValue, PoplarError, Tensor } from "@emu/poplar";
import { checkInstance, checkInteger, checkShape, MAX_ELEMENTS, show, toStorage } from "@emu/poplar/internal";
import { UNMAPPED } from "@emu/poplar/internal/layout";
import { broadcastToMatch, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkElementType, checkTensors, tileBoxesOf } from "@emu/poputil/internal";

/** The kinds of padding, under PopLibs' names. */
export const padding = {
  /** `EDGE` repeats the outermost element, and `REFLECT` mirrors the elements within it. */
  Type: { EDGE: "EDGE", REFLECT: "REFLECT" },
  /** Where a padding value lives: on no tile yet, on tile 0, or on the first tile that holds some of the tensor. */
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

function addPaddingValue(graph: Graph, t: Tensor, value: HostValue, method: MappingMethod): Tensor {
  if (!Object.hasOwn(padding.MappingMethod, method))
    throw new PoplarError("invalid-argument", `pad: ${show(method)} is not a padding.MappingMethod.`);
  const type = t.elementType();
  toStorage("pad's value", type, value);
  const debug = new PoplibsOpDebugInfo(graph, "padding", "pad", { t, val: value });
  const constant = t.hasMetadata()
    ? graph.addConstant(type, t.getMetadata(), [], value, debug)
    : graph.addConstant(type, [], value, debug);
  const beside = method === "EDGE" ? tileBoxesOf(graph, t).find(({ tile }) => tile !== UNMAPPED) : undefined;
  if (method !== "NONE") graph.setTileMapping(constant, beside?.tile ?? 0);
  return constant;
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
    if (val.numElements() !== 1)
      throw new PoplarError("shape-mismatch", `pad: val is ${val}, but must have one element.`);
  }
  const value = val instanceof Tensor ? val.reshape([]) : addPaddingValue(graph, t, val, method);
  return padWith(t, lower, upper, (inner, dim, count) =>
    broadcastToMatch(value, inner.shape().with(dim, count)),
  );
}
