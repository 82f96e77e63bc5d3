export { finalizeBackend, init, isBackendInitialized } from "./backend.js";
export { allGather, allReduceSum, broadcast, type CollectiveArray, synchronize } from "./collectives.js";
export {
  checkNumIpusPerReplica,
  getInstanceIndex,
  getLocalInstanceIndex,
  getNumInstances,
  getNumIpusPerReplica,
  getNumLocalReplicas,
  getNumTotalReplicas,
  getReplicaIndexOffset,
  isPopdistEnvSet,
  isUniformReplicasPerInstance,
} from "./context.js";
export { executeOnInstances } from "./group.js";
export { createGraph, run } from "./poplar.js";
