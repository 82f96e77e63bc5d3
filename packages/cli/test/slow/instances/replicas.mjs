// Prints, as JSON, what this instance's replicas hold after some collectives, and what came of some faults.
import * as gcl from "@emu/gcl";
import {
  createGraph,
  getInstanceIndex,
  getNumLocalReplicas,
  getReplicaIndexOffset,
  run,
  synchronize,
} from "@emu/popdist";
import {
  Copy,
  CrossReplicaCopy,
  Engine,
  FLOAT,
  HALF,
  Sequence,
  Target,
  VariableMappingMethod,
} from "@emu/poplar";
import { cast } from "@emu/popops";
import { uniform } from "@emu/poprand";

const LENGTH = 2003;
const newGraph = () => createGraph(Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 4 }));
const addVector = (graph, name) => graph.addVariable(FLOAT, [LENGTH], VariableMappingMethod.LINEAR, name);
const first = getReplicaIndexOffset() * LENGTH;
const input = Float32Array.from(
  { length: getNumLocalReplicas() * LENGTH },
  (_, i) => Math.sin(first + i) * 10 ** ((first + i) % 4),
);

function collectives(check) {
  const graph = newGraph();
  const x = addVector(graph, "x");
  const prog = new Sequence([new Copy(graph.addHostToDeviceFIFO("x", FLOAT, LENGTH), x)]);
  const ring = graph.clone(x);
  prog.add(new CrossReplicaCopy(x, ring, { 0: 1, 1: 2, 2: 3, 3: 0 }));
  const results = {
    ring,
    sum: gcl.allReduceCrossReplica(graph, x, "ADD", prog),
    mean: gcl.allReduceCrossReplica(
      graph,
      cast(graph, x, HALF, prog),
      "MEAN",
      prog,
      new gcl.CommGroup("ORTHOGONAL", 2),
    ),
    scattered: gcl.reduceScatterCrossReplica(graph, x, "ADD", prog),
    swapped: gcl.allToAllCrossReplica(graph, x.slice(0, 12).reshape([4, 3]), prog),
    random: gcl.allGatherCrossReplica(
      graph,
      uniform(graph, undefined, 0, x.slice(0, 5), FLOAT, 0, 1, prog),
      prog,
    ),
  };
  for (const [name, tensor] of Object.entries(results)) graph.createHostRead(name, tensor);
  const engine = new Engine(graph, prog, { check });
  engine.connectStream("x", input);
  run(engine);
  const values = Object.keys(results).map((name) => [name, [...engine.readTensor(name)]]);
  return { values: Object.fromEntries(values), profile: engine.getProfile() };
}

function outcomeOf(work) {
  try {
    work();
    return "ok";
  } catch ({ code, message }) {
    return `${code}: ${message}`;
  }
}

/** Replica 3 is sent bytes that replica 0 never wrote. The instance that finds this goes on to the next collective. */
function uninitialised() {
  const graph = newGraph();
  const [written, unwritten] = ["written", "unwritten"].map((name) => addVector(graph, name));
  graph.setInitialValue(written, new Float32Array(LENGTH));
  const prog = new Sequence([new CrossReplicaCopy(unwritten, written, { 0: 3 })]);
  cast(graph, written, HALF, prog);
  const engine = new Engine(graph, prog, { check: true });
  const outcome = outcomeOf(() => run(engine));
  if (!outcome.startsWith("collective-mismatch")) outcomeOf(synchronize);
  return outcome;
}

const [unchecked, checked] = [false, true].map(collectives);
console.log(
  JSON.stringify({
    instance: getInstanceIndex(),
    input: [...input],
    unchecked,
    checked,
    fault: uninitialised(),
  }),
);
