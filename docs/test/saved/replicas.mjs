// A replicated graph. `node replicas.mjs FILE` saves it, as the fixture of version 6 was saved.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { allReduceCrossReplica } from "@emu/gcl";
import * as P from "@emu/poplar";
import { mulInPlace } from "@emu/popops";

/** Each of three replicas multiplies a broadcast `x` of [2] by its index. `sum` is over all, and `next` from the replica before. */
export function buildReplicas() {
  let line = 0;
  const at = (name) => new P.DebugContext(name, "", { file: "program.ts", line: ++line });
  const graph = new P.Graph(P.Target.createIPUTarget(3, "ipu2", { tilesPerIPU: 2 }), P.replicationFactor(3));
  const [x, next] = ["x", "next"].map((name) =>
    graph.addVariable(P.INT, [2], P.VariableMappingMethod.LINEAR, at(name)),
  );
  const index = graph.addReplicationIndexConstant(at("index"));
  graph.setTileMapping(index, 1);
  const prog = new P.Sequence([
    new P.Copy(graph.addHostToDeviceFIFO("x", P.INT, 2, "BROADCAST"), x, at("in")),
  ]);
  mulInPlace(graph, x, index.reinterpret(P.INT), prog, at("scale"));
  prog.add(new P.CrossReplicaCopy(x, next, { 0: 1, 1: 2, 2: 0 }, at("pass on")));
  graph.createHostRead("next", next);
  graph.createHostRead("sum", allReduceCrossReplica(graph, x, "ADD", prog, at("sum")));
  return P.compileGraph(graph, prog);
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(process.argv[2], buildReplicas().serialize());
