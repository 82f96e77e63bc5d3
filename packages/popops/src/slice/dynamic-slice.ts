import type { DebugContextLike, DebugInfo, Graph, Sequence, Tensor } from "@emu/poplar";
import { Copy, PoplarError } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { duplicate, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkTensorShape, checkWritable } from "@emu/poputil/internal";
import { checkSlice } from "./arguments.js";
import {
  checkOffsets,
  type ParsedSliceOptions,
  parseSliceOptions,
  readSlices,
  type SliceOptions,
  type Slicing,
  writeSlices,
} from "./slicing.js";

function checkOffset(api: string, offset: Tensor, dims: readonly number[]): Tensor {
  if (offset.numElements() === dims.length) return checkOffsets(api, "offset", offset).flatten();
  throw new PoplarError(
    "shape-mismatch",
    `${api}: offset is ${offset}, but must have one element for each of the ${dims.length} sliced dimensions.`,
  );
}

/** One slicing for each dimension, the one that leaves least first. Slicing them in turn keeps rows long. */
function stagesOf(
  t: Tensor,
  offset: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  options: ParsedSliceOptions,
): Slicing[] {
  return range(dims.length)
    .sort((a, b) => sizes[a] * t.dim(dims[b]) - sizes[b] * t.dim(dims[a]))
    .map((i) => ({ dims: [dims[i]], sizes: [sizes[i]], offsets: offset.at(i).reshape([1, 1, 1]), options }));
}

function sliceOnce(graph: Graph, t: Tensor, stage: Slicing, prog: Sequence, debug: DebugInfo): Tensor {
  return readSlices(graph, t.expand([0]), stage, prog, debug).index([0, 0]);
}

/**
 * A copy of the slice of `t` that starts at `offset[i]` and has `sizes[i]` entries in each dimension `dims[i]`.
 * A slice that runs past the end of a dimension goes on from its start.
 */
export function dynamicSlice(
  graph: Graph,
  t: Tensor,
  offset: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): Tensor {
  const api = "dynamicSlice";
  checkCall(api, graph, { t, offset }, prog);
  checkSlice(api, t.shape(), dims, sizes);
  const stages = stagesOf(t, checkOffset(api, offset, dims), dims, sizes, parseSliceOptions(api, options));
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { t, offset, dims, sizes, options });
  if (stages.length === 0) return debug.addOutput(duplicate(graph, t, prog, debug));
  return debug.addOutput(stages.reduce((rest, stage) => sliceOnce(graph, rest, stage, prog, debug), t));
}

/** `dynamicSlice`, into `output`. */
export function dynamicSliceWithOutput(
  graph: Graph,
  output: Tensor,
  t: Tensor,
  offset: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): void {
  const api = "dynamicSliceWithOutput";
  checkCall(api, graph, { output, t, offset }, prog);
  checkTensorShape(api, "output", output, checkSlice(api, t.shape(), dims, sizes));
  checkElementType(api, "output", output, [t.type]);
  checkWritable(api, "output", output);
  checkOffset(api, offset, dims);
  parseSliceOptions(api, options);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { output, t, offset, dims, sizes, options });
  prog.add(new Copy(dynamicSlice(graph, t, offset, dims, sizes, prog, debug, options), output, debug));
}

/** Writes `s` to the slice of `t` that `dynamicSlice` would read. */
export function dynamicUpdate(
  graph: Graph,
  t: Tensor,
  s: Tensor,
  offset: Tensor,
  dims: readonly number[],
  sizes: readonly number[],
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: SliceOptions,
): void {
  const api = "dynamicUpdate";
  checkCall(api, graph, { t, s, offset }, prog);
  checkTensorShape(api, "s", s, checkSlice(api, t.shape(), dims, sizes));
  checkElementType(api, "s", s, [t.type]);
  checkWritable(api, "t", t);
  const starts = checkOffset(api, offset, dims);
  const parsed = parseSliceOptions(api, options);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { t, s, offset, dims, sizes, options });
  const whole: Slicing = { dims, sizes, offsets: starts.expand([0, 0]), options: parsed };
  const update = (target: Tensor, [stage = whole, ...inner]: Slicing[]): void => {
    const slice = inner.length === 0 ? s : sliceOnce(graph, target, stage, prog, debug);
    if (inner.length > 0) update(slice, inner);
    writeSlices(graph, target.expand([0]), slice.expand([0, 0]), stage, prog, debug);
  };
  update(t, stagesOf(t, starts, dims, sizes, parsed));
}
