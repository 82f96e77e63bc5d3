/** Graphs and runs that span the instances. */
import { Engine, Graph, PoplarError, Target } from "@emu/poplar";
import { checkInstance, distributedFactor } from "@emu/poplar/internal";
import { init } from "./backend.js";
import { checkNumIpusPerReplica, getNumIpusPerReplica, getNumTotalReplicas } from "./context.js";
import { exchange } from "./group.js";

/**
 * A graph of all the job's replicas, whose engine runs this instance's. `target` is one replica's, and by default has
 * `getNumIpusPerReplica()` IPUs.
 */
export function createGraph(target: Target = Target.createIPUTarget(getNumIpusPerReplica(), "ipu2")): Graph {
  const ipus = checkInstance("createGraph: the target", target, Target).getNumIPUs();
  if (!checkNumIpusPerReplica(ipus))
    throw new PoplarError(
      "invalid-argument",
      `createGraph takes one replica's target, and poprun was given --ipus-per-replica ${getNumIpusPerReplica()}, but the target has ${ipus}. Make the two agree.`,
    );
  init();
  return new Graph(target, distributedFactor(getNumTotalReplicas()));
}

/** Waits until every instance has called it, and then runs a program. */
export function run(engine: Engine, program = 0): void {
  checkInstance("popdist.run: the engine", engine, Engine);
  exchange("popdist.run", () => new Uint8Array());
  engine.run(program);
}
