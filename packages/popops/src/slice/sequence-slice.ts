import {
  Copy,
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Sequence,
  type Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { MAX_RANK, option, parseOptions, product, spansOf } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkFlags,
  checkTensorShape,
  checkWritable,
} from "@emu/poputil/internal";
import { zero } from "../elementwise/fill.js";
import { apartFrom, checkRank } from "./arguments.js";
import { planSequenceSlice } from "./sequence-slice-plan.js";
import { addSequenceSteps } from "./sequence-slice-steps.js";

/** Every tile holds 24 bytes for each entry of a step. */
const ENTRIES_PER_STEP = 4096;

/** Options of `sequenceSlice`. */
export interface SequenceSliceOptions {
  /** Refuses a `tIn` or `tOut` of rank 1, as PopLibs does. */
  readonly poplibsRules?: boolean | string;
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
  options?: SequenceSliceOptions,
): void {
  const api = "sequenceSlice";
  const lists = { tN, tInOffset, tOutOffset };
  checkCall(api, graph, { tIn, tOut, ...lists }, prog);
  checkFlags(api, { zeroUnused });
  checkElementType(api, "tOut", tOut, [tIn.type]);
  const leastRank = parseOptions(api, options, { poplibsRules: option.flag(false) }).poplibsRules ? 2 : 1;
  checkRank(api, "tIn", tIn, leastRank, MAX_RANK);
  checkRank(api, "tOut", tOut, leastRank, MAX_RANK);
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
    const unused = zeroUnused && entries[0] === 0 ? "zeroed" : "kept";
    addSequenceSteps(
      { graph, src, dst, entries: { nElementsT, srcOffsetT, dstOffsetT }, prog, debug },
      plan,
      unused,
    );
  }
}
