import {
  ComputeSet,
  concat,
  type DebugContextLike,
  type Graph,
  type HostValue,
  type IntervalLike,
  PoplarError,
  type Sequence,
  type Tensor,
  UNSIGNED_CHAR,
} from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkTensors } from "@emu/poputil/internal";
import { Const } from "../expr/build.js";
import { applyInto, type Call, checkInto } from "./apply.js";
import { checkComputeSet, Placement } from "./placement.js";

type Regions = readonly IntervalLike[];

/** What is written to fill `t`: its bits, if it holds quarters. */
function storageOf(api: string, graph: Graph, t: Tensor, value: HostValue): Tensor {
  checkTensors(api, graph, { t });
  if (!t.hasMetadata()) return t;
  if (value === 0) return t.reinterpret(UNSIGNED_CHAR);
  throw new PoplarError(
    "unsupported-type",
    `${api}: only 0 is the same in every format of quarter. Fill a half tensor, and cast it.`,
  );
}

function fillWith(call: Call, t: Tensor, value: HostValue): void {
  applyInto(call, Const(value), [], storageOf(call.api, call.graph, t, value));
}

/** Each tile with the regions that it fills, from the arguments before the compute set. */
function sharesOf(api: string, t: Tensor, where: readonly unknown[]): [number, Regions][] {
  const [first, second] = where;
  if (where.length === 1 && typeof first === "number") return [[first, [[0, t.numElements()]]]];
  if (where.length === 1 && Array.isArray(first) && first.every(Array.isArray)) return [...first.entries()];
  if (where.length === 2 && Array.isArray(first) && typeof second === "number") return [[second, first]];
  throw new PoplarError(
    "invalid-argument",
    `${api}: before the compute set comes a tile, regions and a tile, or regions for each tile; not ${show(where)}.`,
  );
}

function fillInComputeSet(
  api: string,
  graph: Graph,
  t: Tensor,
  where: readonly unknown[],
  computeSet: ComputeSet,
  fillValue: HostValue,
): void {
  const flat = storageOf(api, graph, t, fillValue).flatten();
  checkComputeSet(api, graph, computeSet);
  const value = Const(fillValue);
  const parts = sharesOf(api, t, where)
    .filter(([, regions]) => regions.length > 0)
    .map(([tile, regions]) => ({
      call: {
        api,
        graph,
        prog: new Placement(api, graph, computeSet, tile),
        args: {},
        debugContext: undefined,
      },
      part: concat(flat.slices(regions)),
    }));
  for (const { call, part } of parts) checkInto(call, value, [], part);
  const debugContext = new PoplibsOpDebugInfo(graph, undefined, api, { t, fillValue, computeSet });
  for (const { call, part } of parts) applyInto({ ...call, debugContext }, value, [], part);
}

/** Sets every element of `t` to `fillValue`. */
export function fill(
  graph: Graph,
  t: Tensor,
  prog: Sequence,
  fillValue: HostValue,
  debugContext?: DebugContextLike,
): void;
/** The same, by vertices on `tile` in a compute set that the caller runs. */
export function fill(graph: Graph, t: Tensor, tile: number, fillCS: ComputeSet, fillValue: HostValue): void;
/** The same, for some regions of the flattened tensor. */
export function fill(
  graph: Graph,
  t: Tensor,
  tileRegions: Regions,
  tile: number,
  fillCS: ComputeSet,
  fillValue: HostValue,
): void;
/** The same, with the regions that each tile fills. */
export function fill(
  graph: Graph,
  t: Tensor,
  mapping: readonly Regions[],
  fillCS: ComputeSet,
  fillValue: HostValue,
): void;
export function fill(graph: Graph, t: Tensor, ...rest: unknown[]): void {
  const at = rest.findIndex((arg) => arg instanceof ComputeSet);
  if (at >= 0)
    fillInComputeSet("fill", graph, t, rest.slice(0, at), rest[at] as ComputeSet, rest[at + 1] as HostValue);
  else {
    const [prog, fillValue, debugContext] = rest as [Sequence, HostValue, DebugContextLike?];
    fillWith({ api: "fill", graph, prog, args: { t, fillValue }, debugContext }, t, fillValue);
  }
}

/** Sets every element of `t` to 0. */
export function zero(graph: Graph, t: Tensor, prog: Sequence, debugContext?: DebugContextLike): void;
/** The same, by vertices on `tile` in a compute set that the caller runs. */
export function zero(graph: Graph, t: Tensor, tile: number, zeroCS: ComputeSet): void;
/** The same, for some regions of the flattened tensor. */
export function zero(graph: Graph, t: Tensor, tileRegions: Regions, tile: number, zeroCS: ComputeSet): void;
/** The same, with the regions that each tile zeroes. */
export function zero(graph: Graph, t: Tensor, mapping: readonly Regions[], zeroCS: ComputeSet): void;
export function zero(graph: Graph, t: Tensor, ...rest: unknown[]): void {
  const at = rest.findIndex((arg) => arg instanceof ComputeSet);
  if (at >= 0) fillInComputeSet("zero", graph, t, rest.slice(0, at), rest[at] as ComputeSet, 0);
  else {
    const [prog, debugContext] = rest as [Sequence, DebugContextLike?];
    fillWith({ api: "zero", graph, prog, args: { t }, debugContext }, t, 0);
  }
}
