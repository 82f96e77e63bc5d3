/** Where Python's `popdist` differs from @emu/popdist. */
import * as popdist from "@emu/popdist";
import { PoplarError } from "@emu/poplar";
import type { Bindings } from "../../bindings/binding.js";

/** The IPUs of all this instance's replicas. */
function countLocalIpus(ipusPerReplica: number): number {
  const given = popdist.getNumIpusPerReplica();
  if (ipusPerReplica === 0 || popdist.checkNumIpusPerReplica(ipusPerReplica))
    return (ipusPerReplica || given) * popdist.getNumLocalReplicas();
  throw new PoplarError(
    "invalid-argument",
    `ipusPerReplica is ${ipusPerReplica}, but poprun was given --ipus-per-replica ${given}. Make the two agree.`,
  );
}

export const POPDIST: Bindings = {
  calls: {
    "popdist.countLocalIpus": countLocalIpus,
    "popdist.sessionOptions": () => ({
      enableReplicatedGraphs: popdist.getNumLocalReplicas() > 1,
      replicatedGraphCount: popdist.getNumLocalReplicas(),
      enableDistributedReplicatedGraphs: popdist.getNumInstances() > 1,
      globalReplicationFactor: popdist.getNumTotalReplicas(),
      globalReplicaOffset: popdist.getReplicaIndexOffset(),
    }),
  },
};
