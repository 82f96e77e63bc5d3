import type { ModelGraph } from "../ir/model.js";
import { removeDeadNodes } from "./dead-nodes.js";
import { foldBatchNorm } from "./fold-batch-norm.js";
import { foldConstants } from "./fold-constants.js";
import { fuseConv } from "./fuse-conv.js";

/** The passes that need no shapes. Fusion and in-place forms are planned for each graph as it is lowered. */
export function optimise(graph: ModelGraph): ModelGraph {
  return removeDeadNodes(fuseConv(foldBatchNorm(foldConstants(removeDeadNodes(graph)))));
}
