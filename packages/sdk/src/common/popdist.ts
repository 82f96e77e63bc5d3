import { checkNumIpusPerReplica, getNumIpusPerReplica } from "@emu/popdist";
import { PoplarError } from "@emu/poplar";

/** The IPUs of so many replicas. With 0 for `ipusPerReplica`, each has as many as poprun was given. */
export function countIpus(ipusPerReplica: number, replicas: number): number {
  const given = getNumIpusPerReplica();
  if (ipusPerReplica === 0 || checkNumIpusPerReplica(ipusPerReplica))
    return (ipusPerReplica || given) * replicas;
  throw new PoplarError(
    "invalid-argument",
    `ipusPerReplica is ${ipusPerReplica}, but poprun was given --ipus-per-replica ${given}. Make the two agree.`,
  );
}
