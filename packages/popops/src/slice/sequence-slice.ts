import {
  Copy,
  concat,
  type DebugContextLike,
  type DebugInfo,
  Execute,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { MAX_RANK, product, show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkWritable } from "@emu/poputil/internal";
import { zero } from "../elementwise/fill.js";
import { apartFrom, checkRank, checkTensorShape } from "./arguments.js";
import { addVertexAt, blockOf, type Span, spansOf } from "./blocks.js";
import { planSequenceSlice, type SequenceSlicePlan } from "./sequence-slice-plan.js";
import { sequenceSliceVertex, WORKER_STATE } from "./sequence-slice-vertex.js";

/** Every tile holds 24 bytes for each entry of a step. */
const ENTRIES_PER_STEP = 4096;

interface Step {
  readonly src: Tensor;
  readonly dst: Tensor;
  readonly srcWindow: Span;
  readonly nElementsT: Tensor;
  readonly srcOffsetT: Tensor;
  readonly dstOffsetT: Tensor;
  readonly zeroUnused: boolean;
}

function addStep(graph: Graph, plan: SequenceSlicePlan, step: Step, prog: Sequence, debug: DebugInfo): void {
  const { src, dst, srcWindow, zeroUnused, ...entries } = step;
  const computeSet = graph.addComputeSet(debug);
  const vertexType = sequenceSliceVertex(src.type, zeroUnused);
  const vertices = plan.groups.length * plan.dstWindows.length;
  const states = graph.addVariable(
    UNSIGNED_INT,
    [vertices, WORKER_STATE.words * entries.nElementsT.numElements()],
    debug.child("tmp"),
  );
  let count = 0;
  for (const { columns, tiles } of plan.groups) {
    const rowsOf = (t: Tensor, window: Span): Tensor =>
      concat(
        columns.map((span) => blockOf(t, window, span)),
        1,
      );
    const srcT = rowsOf(src, srcWindow);
    for (const [i, dstWindow] of plan.dstWindows.entries()) {
      const dstT = rowsOf(dst, dstWindow);
      const tmpT = states.at(count++);
      const fields = {
        ...entries,
        srcT,
        dstT,
        tmpT,
        srcFirst: srcWindow[0],
        dstFirst: dstWindow[0],
        numSrcElements: srcT.dim(0),
        numDstElements: dstT.dim(0),
        regionSize: srcT.dim(1),
      };
      addVertexAt(graph, computeSet, vertexType, fields, tiles[i], tmpT);
    }
  }
  prog.add(new Execute(computeSet));
}

/**
 * For each entry i, copies `tN[i]` rows of `tIn`, from row `tInOffset[i]`, to `tOut` at row `tOutOffset[i]`. A
 * slice is clipped to both tensors. With `zeroUnused`, the other rows of `tOut` become 0. Destinations that
 * overlap are a `write-race`; unchecked, the last entry wins.
 */
export function sequenceSlice(
  graph: Graph,
  tIn: Tensor,
  tOut: Tensor,
  tN: Tensor,
  tInOffset: Tensor,
  tOutOffset: Tensor,
  zeroUnused: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  const api = "sequenceSlice";
  const lists = { tN, tInOffset, tOutOffset };
  checkCall(api, graph, { tIn, tOut, ...lists }, prog);
  if (typeof zeroUnused !== "boolean")
    throw new PoplarError(
      "invalid-argument",
      `${api}: zeroUnused must be true or false, but is ${show(zeroUnused)}.`,
    );
  checkElementType(api, "tOut", tOut, [tIn.type]);
  checkRank(api, "tIn", tIn, 1, MAX_RANK);
  checkRank(api, "tOut", tOut, 1, MAX_RANK);
  const columns = product(tIn.shape().slice(1));
  if (product(tOut.shape().slice(1)) !== columns)
    throw new PoplarError(
      "shape-mismatch",
      `${api}: the rows of tIn, ${tIn}, and of tOut, ${tOut}, must be equally long.`,
    );
  checkRank(api, "tN", tN, 1);
  for (const [name, list] of Object.entries(lists)) {
    checkElementType(api, name, list, [UNSIGNED_INT]);
    checkTensorShape(api, name, list, tN.shape());
  }
  checkWritable(api, "tOut", tOut);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { tIn, tOut, ...lists, zeroUnused });

  if ([tIn, tOut, tN].some((t) => t.numElements() === 0)) {
    if (zeroUnused) zero(graph, tOut, prog, debug);
    return;
  }
  if (tIn.metadata && tOut.metadata?.isParallelWriteable() && !tIn.metadata.intersectsWith(tOut.metadata))
    prog.add(new Copy(tIn.metadata, tOut.metadata, debug));
  const [source, ...entryLists] = [tIn, tN, tInOffset, tOutOffset].map((t) =>
    apartFrom(graph, t, tOut, prog, debug),
  );
  const [src, dst] = [source, tOut].map((t) => t.reshape([t.dim(0), columns]));
  const plan = planSequenceSlice(graph, src, dst);
  for (const entries of spansOf(tN.numElements(), ENTRIES_PER_STEP)) {
    const [nElementsT, srcOffsetT, dstOffsetT] = entryLists.map((list) => list.slice(...entries));
    for (const srcWindow of plan.srcWindows) {
      const first = entries[0] === 0 && srcWindow[0] === 0;
      const step = {
        src,
        dst,
        srcWindow,
        nElementsT,
        srcOffsetT,
        dstOffsetT,
        zeroUnused: zeroUnused && first,
      };
      addStep(graph, plan, step, prog, debug);
    }
  }
}
