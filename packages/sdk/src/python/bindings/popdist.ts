/** Where Python's `popdist` differs from @emu/popdist. */
import * as popdist from "@emu/popdist";
import type { Bindings } from "../../common/bindings.js";
import { countIpus } from "../../common/popdist.js";

export const POPDIST: Bindings = {
  calls: {
    "popdist.countLocalIpus": (ipusPerReplica: number) =>
      countIpus(ipusPerReplica, popdist.getNumLocalReplicas()),
    "popdist.sessionOptions": () => ({
      enableReplicatedGraphs: popdist.getNumLocalReplicas() > 1,
      replicatedGraphCount: popdist.getNumLocalReplicas(),
      enableDistributedReplicatedGraphs: popdist.getNumInstances() > 1,
      globalReplicationFactor: popdist.getNumTotalReplicas(),
      globalReplicaOffset: popdist.getReplicaIndexOffset(),
    }),
  },
};
