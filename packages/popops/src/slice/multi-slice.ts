/** Many slices or updates of one tensor at once: an embedding, and its gradient. */
import { type DebugContextLike, FLOAT, type Graph, HALF, type Sequence, type Tensor } from "@emu/poplar";
import { MAX_RANK } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkTensors, checkWritable } from "@emu/poputil/internal";
import { checkArithmetic, checkOneElement, checkRank, checkSlice, checkTensorShape } from "./arguments.js";
import type { UpdateOptions } from "./lookup.js";
import { checkPlan, type SlicePlan } from "./sliceable.js";
import {
  checkOffsets,
  parseSliceOptions,
  readSlices,
  type SliceOptions,
  type Slicing,
  writeSlices,
} from "./slicing.js";

interface Call {
  readonly graph: Graph;
  readonly t: Tensor;
  readonly offsets: Tensor;
  readonly dims: readonly number[];
  readonly sizes: readonly number[];
  readonly prog: Sequence;
  readonly plan: SlicePlan | undefined;
  readonly options: SliceOptions | undefined;
  readonly debugContext: DebugContextLike | undefined;
}

/** Checks what all these calls share. Returns their slicing, and the shape that the caller sees the slices in. */
function check(api: string, grouped: boolean, call: Call): { slicing: Slicing; shape: number[] } {
  const { graph, t, offsets, dims, sizes } = call;
  checkCall(api, graph, { t, offsets }, call.prog);
  checkPlan(api, call.plan);
  const outer = grouped ? 1 : 0;
  checkRank(api, "t", t, outer, MAX_RANK);
  checkRank(api, "offsets", offsets, outer + 2);
  const slice = checkSlice(api, t.shape().slice(outer), dims, sizes);
  const counts = [...t.shape().slice(0, outer), offsets.dim(outer)];
  checkTensorShape(api, "offsets", offsets, [...counts, dims.length]);
  const options = parseSliceOptions(api, call.options);
  return {
    slicing: { dims, sizes, offsets: withGroups(checkOffsets(api, "offsets", offsets), grouped), options },
    shape: [...counts, ...slice],
  };
}

function withGroups(t: Tensor, grouped: boolean): Tensor {
  return grouped ? t : t.expand([0]);
}

function slice(api: string, grouped: boolean, call: Call): Tensor {
  const { graph, t, offsets, dims, sizes, prog, options } = call;
  const { slicing, shape } = check(api, grouped, call);
  const debug = new PoplibsOpDebugInfo(graph, call.debugContext, api, { t, offsets, dims, sizes, options });
  return debug.addOutput(readSlices(graph, withGroups(t, grouped), slicing, prog, debug).reshape(shape));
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
  writeSlices(graph, withGroups(t, grouped), withGroups(s, grouped), slicing, prog, debug, how);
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
): Tensor {
  return slice("multiSlice", false, { graph, t, offsets, dims, sizes, prog, plan, options, debugContext });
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
): void {
  update("multiUpdateAdd", false, { graph, t, offsets, dims, sizes, prog, plan, options, debugContext }, s, {
    combine: "add",
    scale,
  });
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
