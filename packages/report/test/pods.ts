/** Profiles of several IPUs and of several replicas. */
import * as P from "@emu/poplar";

const { Block, Call, Copy, DebugInfo, Engine, Execute, INT, Repeat, Sequence } = P;
export const TILES = 2;

const Fixed = P.defineVertex({ name: "Fixed", kind: "multi", fields: {}, compute: () => {} });
const Measured = P.defineVertex({
  name: "Measured",
  kind: "multi",
  fields: { cycles: P.Input(INT) },
  cycles: (v) => v.cycles[0],
  compute: () => {},
});

export function graphOf(ipus, replicas = 1) {
  const target = P.Target.createIPUTarget(ipus * replicas, "ipu2", { tilesPerIPU: TILES });
  return new P.Graph(target, P.replicationFactor(replicas));
}

/** A constant on an IPU, or with no `value` a variable. */
export function scalar(graph, ipu, value?) {
  const tensor = value === undefined ? graph.addVariable(INT, []) : graph.addConstant(INT, [], value);
  graph.setTileMapping(tensor, ipu * TILES);
  return tensor;
}

/** A step that keeps each IPU busy for its entry of `cycles`, which is a number or a tensor. */
export function work(graph, cycles, name = "work") {
  const cs = graph.addComputeSet(name);
  for (const [ipu, own] of cycles.entries()) {
    if (!own) continue;
    const isFixed = typeof own === "number";
    const vertex = isFixed ? graph.addVertex(cs, Fixed) : graph.addVertex(cs, Measured, { cycles: own });
    graph.setTileMapping(vertex, ipu * TILES);
    if (isFixed) graph.setPerfEstimate(vertex, own);
  }
  return new Execute(cs);
}

export function run(graph, programs, order = [0]) {
  const engine = new Engine(graph, programs);
  for (const program of order) engine.run(program);
  return engine.getProfile();
}

function marked(body, key, value) {
  const info = new DebugInfo(`${key} ${value}`, "test");
  info.setValue(key, value);
  return new Block(body, info);
}

const only = (ipu, cycles) => [...Array(ipu).fill(0), cycles];

/**
 * Stage `s` takes `loads[s]` cycles on `ipus[s]`, and then calls a function that it shares with that IPU's other stages
 * if `shared` cycles are given. With `inTurn`, the same work is neither overlapped nor marked.
 */
export function pipelineProfile({
  loads = [9000, 9000, 9000],
  ipus = [...loads.keys()],
  depth = 6,
  runs = 1,
  shared = 0,
  inTurn = false,
} = {}) {
  const graph = graphOf(Math.max(...ipus) + 1);
  const helpers = [];
  const stages = loads.map((cycles, s) => {
    helpers[ipus[s]] ??= graph.addFunction(work(graph, only(ipus[s], shared), "helper"));
    const body = new Sequence([work(graph, only(ipus[s], cycles), `layer${s}`), new Call(helpers[ipus[s]])]);
    return inTurn ? body : new Call(graph.addFunction(marked(body, "pipelineStage", s)));
  });
  const exchange = new Copy(scalar(graph, 0, 1), scalar(graph, 1), false, "exchange");
  const cycles = Array.from({ length: depth + loads.length - 1 }, (_, c) => [
    ...stages.filter((_, s) => c - s >= 0 && c - s < depth),
    exchange,
  ]);
  const program = inTurn
    ? new Repeat(depth, new Sequence(stages.flatMap((stage) => [stage, exchange])))
    : marked(new Sequence(cycles.flat()), "pipelineDepth", depth);
  return run(graph, program, Array(runs).fill(0));
}

/** Two replicas that swap a number three times. The second works for 5,000 cycles more before each swap. */
export function replicasProfile(ipus = 1) {
  const graph = graphOf(ipus, 2);
  const index = graph.addReplicationIndexConstant();
  graph.setTileMapping(index, 0);
  const body = new Sequence([
    new P.If(index, work(graph, [6000], "slow"), work(graph, [1000], "quick")),
    new P.CrossReplicaCopy(scalar(graph, 0, 1), scalar(graph, 0), { 0: 1, 1: 0 }, "swap"),
  ]);
  return run(graph, new Repeat(3, body));
}

/** More steps than a trace holds, each on all the IPUs. */
export function longProfile(ipus) {
  const graph = graphOf(ipus);
  const cycles = Array.from({ length: ipus }, (_, ipu) => 1000 + 50 * ipu);
  const body = new Sequence([work(graph, cycles), work(graph, cycles.toReversed()), new P.Sync("GLOBAL")]);
  return run(graph, new Repeat(30_000, body));
}
