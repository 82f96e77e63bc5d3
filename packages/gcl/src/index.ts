export { addCodelets } from "@emu/popops";
export {
  allReduceCrossReplica,
  allReduceInPlaceCrossReplica,
  allReduceToDestinationCrossReplica,
} from "./all-reduce.js";
export type { CollectiveOptions } from "./call.js";
export { CommGroup, CommGroupType } from "./group.js";
export {
  allGatherCrossReplica,
  allGatherToDestinationCrossReplica,
  allToAllCrossReplica,
  broadcastCrossReplica,
} from "./moves.js";
export { CollectiveOperator } from "./operator.js";
export { reduceScatterCrossReplica, reduceScatterToDestinationCrossReplica } from "./reduce-scatter.js";
export { allReduceWithinReplica } from "./within-replica.js";
