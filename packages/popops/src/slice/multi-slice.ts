/** Many slices or updates of one tensor at once: an embedding, and its gradient. */

import {
  type DebugContextLike,
  type DebugInfo,
  FLOAT,
  type Graph,
  HALF,
  type Sequence,
  type Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { checkInteger, MAX_RANK } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkOneElement,
  checkTensorShape,
  checkTensors,
  checkWritable,
  mapOnNextTiles,
} from "@emu/poputil/internal";
import { checkArithmetic, checkRank, checkSlice } from "./arguments.js";
import type { UpdateOptions } from "./lookup-vertices.js";
import { checkPlan, type SlicePlan } from "./sliceable.js";
import {
  checkOffsets,
  parseSliceOptions,
  readSlices,
  type SliceOptions,
  type Slicing,
  writeSlices,
} from "./slicing.js";

/** Offsets along one dimension that are known while the graph is built. */
type StaticOffsets = readonly number[] | Uint32Array;

function isStatic(offsets: unknown): offsets is StaticOffsets {
  return Array.isArray(offsets) || offsets instanceof Uint32Array;
}

interface Call {
  readonly graph: Graph;
  readonly t: Tensor;
  readonly offsets: Tensor | StaticOffsets;
  readonly dims: readonly number[];
  readonly sizes: readonly number[];
  readonly prog: Sequence;
  readonly plan: SlicePlan | undefined;
  readonly options: SliceOptions | undefined;
  readonly debugContext: DebugContextLike | undefined;
}

/** Names the arguments that follow the offsets, which depend on their kind. */
function eitherCall(
  graph: Graph,
  t: Tensor,
  offsets: Tensor | StaticOffsets,
  rest: readonly unknown[],
): Call {
  if (!isStatic(offsets)) {
    const [dims, sizes, prog, plan, options, debugContext] = rest as [
      number[],
      number[],
      Sequence,
      SlicePlan?,
      SliceOptions?,
      DebugContextLike?,
    ];
    return { graph, t, offsets, dims, sizes, prog, plan, options, debugContext };
  }
  const [dim, prog, debugContext, options] = rest as [number, Sequence, DebugContextLike?, SliceOptions?];
  return { graph, t, offsets, dims: [dim], sizes: [1], prog, plan: undefined, options, debugContext };
}

function addOffsets(graph: Graph, offsets: StaticOffsets, debug: DebugInfo): Tensor {
  const constant = graph.addConstant(UNSIGNED_INT, [offsets.length, 1], offsets, debug.child("offsets"));
  mapOnNextTiles(graph, constant);
  return constant;
}

/** Checks what all these calls share. Returns what makes their slicing, and the shape that the caller sees the slices in. */
function check(
  api: string,
  grouped: boolean,
  call: Call,
): { slicing: (debug: DebugInfo) => Slicing; shape: number[] } {
  const { graph, t, offsets, dims, sizes } = call;
  checkCall(api, graph, { t }, call.prog);
  checkPlan(api, call.plan);
  const outer = grouped ? 1 : 0;
  checkRank(api, "t", t, outer, MAX_RANK);
  const slice = checkSlice(api, t.shape().slice(outer), dims, sizes);
  const options = parseSliceOptions(api, call.options);
  if (isStatic(offsets) && !grouped && dims.length === 1) {
    const last = options.remapOutOfBoundIndices
      ? 2 ** 32 - 1
      : t.dim(dims[0]) - (options.paddingIndexUsed ? 0 : 1);
    for (const offset of offsets)
      checkInteger(`${api}: each offset into ${t}`, offset, 0, last, "invalid-index");
    return {
      slicing: (debug) => ({ dims, sizes, offsets: addOffsets(graph, offsets, debug).expand([0]), options }),
      shape: [offsets.length, ...slice],
    };
  }
  const given = graph.ownTensor(`${api}'s offsets`, offsets);
  checkRank(api, "offsets", given, outer + 2);
  const counts = [...t.shape().slice(0, outer), given.dim(outer)];
  checkTensorShape(api, "offsets", given, [...counts, dims.length]);
  const unsigned = withGroups(checkOffsets(api, "offsets", given), grouped);
  return { slicing: () => ({ dims, sizes, offsets: unsigned, options }), shape: [...counts, ...slice] };
}

function withGroups(t: Tensor, grouped: boolean): Tensor {
  return grouped ? t : t.expand([0]);
}

function slice(api: string, grouped: boolean, call: Call): Tensor {
  const { graph, t, offsets, dims, sizes, prog, options } = call;
  const { slicing, shape } = check(api, grouped, call);
  const debug = new PoplibsOpDebugInfo(graph, call.debugContext, api, { t, offsets, dims, sizes, options });
  return debug.addOutput(
    readSlices(graph, withGroups(t, grouped), slicing(debug), prog, debug).reshape(shape),
  );
}

function update(api: string, grouped: boolean, call: Call, s: Tensor, how: UpdateOptions = {}): void {
  const { graph, t, offsets, dims, sizes, prog, options } = call;
  const { slicing, shape } = check(api, grouped, call);
  checkTensors(api, graph, "scale" in how ? { s, scale: how.scale as Tensor } : { s });
  checkTensorShape(api, "s", s, shape);
  checkElementType(api, "s", s, [t.type]);
  checkWritable(api, "t", t);
  if (how.combine) checkArithmetic(api, "t", t);
  if (how.scale) {
    checkElementType(api, "scale", how.scale, t.type === HALF ? [FLOAT, HALF] : [t.type]);
    checkOneElement(api, "scale", how.scale);
  }
  const debug = new PoplibsOpDebugInfo(graph, call.debugContext, api, {
    t,
    s,
    offsets,
    dims,
    sizes,
    options,
  });
  writeSlices(graph, withGroups(t, grouped), withGroups(s, grouped), slicing(debug), prog, debug, how);
}

/** A `dynamicSlice` for each row of `offsets`, [slices, dims.length], along a new first dimension. */
export function multiSlice(
  graph: Graph,
  t: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor;
/** The entries of dimension `dim` at offsets that are known now, along a new first dimension. */
export function multiSlice(
  graph: Graph,
  t: Tensor,
  offsets: StaticOffsets,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): Tensor;
export function multiSlice(
  graph: Graph,
  t: Tensor,
  offsets: Tensor | StaticOffsets,
  ...rest: unknown[]
): Tensor {
  return slice("multiSlice", false, eitherCall(graph, t, offsets, rest));
}

/** Writes each slice `s[i]` to `t` at `offsets[i]`. Where slices meet, the last wins. */
export function multiUpdate(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void {
  update("multiUpdate", false, { graph, t, offsets, dims, sizes, prog, plan, options, debugContext }, s);
}

/** Adds `scale` times each slice `s[i]` to `t` at `offsets[i]`, in order. */
export function multiUpdateAdd(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  scale: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void;
/** The same, at offsets along `dim` that are known now. */
export function multiUpdateAdd(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: StaticOffsets,
  scale: Tensor,
  dim: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): void;
export function multiUpdateAdd(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor | StaticOffsets,
  scale: Tensor,
  ...rest: unknown[]
): void {
  update("multiUpdateAdd", false, eitherCall(graph, t, offsets, rest), s, { combine: "add", scale });
}

/** Raises `t` at `offsets[i]` to each slice `s[i]`, where that is larger. */
export function multiUpdateMax(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void {
  update("multiUpdateMax", false, { graph, t, offsets, dims, sizes, prog, plan, options, debugContext }, s, {
    combine: "max",
  });
}

/** Multiplies `t` at `offsets[i]` by each slice `s[i]`, in order. */
export function multiUpdateMul(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void {
  update("multiUpdateMul", false, { graph, t, offsets, dims, sizes, prog, plan, options, debugContext }, s, {
    combine: "mul",
  });
}

/** `multiSlice` for each entry of the first dimension of `t` and `offsets`, which `dims` does not count. */
export function groupedMultiSlice(
  graph: Graph,
  t: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): Tensor {
  return slice("groupedMultiSlice", true, {
    graph,
    t,
    offsets,
    dims,
    sizes,
    prog,
    plan,
    options,
    debugContext,
  });
}

/** `multiUpdate` for each entry of the first dimension of `t`, `s` and `offsets`. */
export function groupedMultiUpdate(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void {
  update(
    "groupedMultiUpdate",
    true,
    { graph, t, offsets, dims, sizes, prog, plan, options, debugContext },
    s,
  );
}

/** `multiUpdateAdd` for each entry of the first dimension of `t`, `s` and `offsets`. */
export function groupedMultiUpdateAdd(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  scale: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void {
  update(
    "groupedMultiUpdateAdd",
    true,
    { graph, t, offsets, dims, sizes, prog, plan, options, debugContext },
    s,
    { combine: "add", scale },
  );
}

/** `multiUpdateMax` for each entry of the first dimension of `t`, `s` and `offsets`. */
export function groupedMultiUpdateMax(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void {
  const call = { graph, t, offsets, dims, sizes, prog, plan, options, debugContext };
  update("groupedMultiUpdateMax", true, call, s, { combine: "max" });
}

/** `multiUpdateMul` for each entry of the first dimension of `t`, `s` and `offsets`. */
export function groupedMultiUpdateMul(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offsets: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  plan?: SlicePlan,
  options?: SliceOptions,
  debugContext?: DebugContextLike,
): void {
  const call = { graph, t, offsets, dims, sizes, prog, plan, options, debugContext };
  update("groupedMultiUpdateMul", true, call, s, { combine: "mul" });
}
