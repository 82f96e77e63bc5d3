import {
  Block,
  Copy,
  DebugContext,
  DebugInfo,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  Graph,
  Input,
  Output,
  Repeat,
  Sequence,
  Target,
  Vector,
} from "@emu/poplar";
import { thrownBy } from "@emu/testing";

export const MARKUP = '</script><img src=x onerror="document.title=1"><!--<script>';

const Fill = defineVertex({
  name: "Fill",
  fields: { in: Input(Vector(FLOAT)), out: Output(Vector(FLOAT)) },
  compute(v) {
    for (let i = 0; i < v.out.length; i++) v.out[i] = v.in[0];
  },
  cycles: (v) => 10 * v.out.length,
});

export function context(parent, name, layer, values) {
  const info = new DebugInfo(new DebugContext(parent, name, { file: "/src/model.ts", line: 12 }), layer);
  for (const [key, value] of Object.entries(values)) info.setValue(key, value);
  return info;
}

/** Two ONNX nodes, each a library call with one compute set, then a loop of copies. `first` is 40 unless given. */
export function build({ first = 40, second = "small", turns = 100, initialised = true, tiles = 4 } = {}) {
  const graph = new Graph(Target.createIPUTarget(2, "ipu2", { tilesPerIPU: tiles }));
  const on = (tile, tensor) => {
    graph.setTileMapping(tensor, tile);
    return tensor;
  };
  let x = on(0, initialised ? graph.addConstant(FLOAT, [4], 1, "x") : graph.addVariable(FLOAT, [4], "x"));
  const prog = new Sequence();
  for (const [name, length, tile] of [
    ["large", first, 1],
    [second, 4, tiles + 1],
  ]) {
    const node = context(context("", name, "onnx", { opType: "Expand" }), "", "popart", {});
    const call = context(node, "", "poplibs", { api: "fill" });
    const out = on(tile, graph.addVariable(FLOAT, [length], new DebugContext(call, "out")));
    const cs = graph.addComputeSet(new DebugContext(call, "spread"));
    graph.setTileMapping(graph.addVertex(cs, Fill, { in: x, out }), tile);
    prog.add(new Execute(cs));
    x = out.slice(0, 4);
  }
  prog.add(new Repeat(turns, new Copy(x, on(tiles + 2, graph.addVariable(FLOAT, [4], "y")), false, "loop")));
  return { graph, prog };
}

export function profileOf(options = {}) {
  const { graph, prog } = build(options);
  const engine = new Engine(graph, prog);
  engine.run();
  return engine.getProfile();
}

/** As releases wrote it that had one clock for all the IPUs, and 16 entries for a step. */
export function onOneClock({ ipus, ...profile }) {
  const seen = profile.steps.map(() => 0);
  return {
    ...profile,
    phases: profile.phases.map(({ cyclesByIpu, ...phase }) => phase),
    trace: profile.trace.filter((id) => ++seen[id] <= 16),
  };
}

export function outOfMemoryProfile() {
  const { graph, prog } = build({ first: 200_000 });
  return thrownBy(() => new Engine(graph, prog)).profile;
}

/** After two runs that read what nobody wrote. */
export function faultyProfile() {
  const { graph, prog } = build({ initialised: false });
  const engine = new Engine(graph, prog, { check: true });
  for (let i = 0; i < 2; i++) thrownBy(() => engine.run());
  return engine.getProfile();
}

export function emptyProfile() {
  const engine = new Engine(new Graph(), new Sequence());
  engine.run();
  return engine.getProfile();
}

/** `profileOf`, as if its vertices were C++: `change` gives new keys for each one's record. */
export function asIfCpp(change, stacks = 0) {
  const edited = structuredClone(profileOf());
  for (const type of edited.phases.flatMap(({ vertexTypes }) => vertexTypes ?? []))
    Object.assign(type, change(type));
  edited.memory.byCategory.stacks = [0, stacks];
  edited.memory.byTile[1] += stacks;
  return edited;
}

export const COUNTED = ({ cycles }) => ({ counted: 1, declared: 0, countedCycles: cycles });

/**
 * A training step, labelled as PopART does, after `runs` runs. In the forward pass, `first` makes 40 bytes that the
 * backward pass reads, and `second` makes 80 that the backward pass makes again.
 */
export function trainingProfile({ first = "first", runs = 2 } = {}) {
  const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }));
  const weight = graph.addConstant(FLOAT, [400], 1, "w");
  graph.setTileMapping(weight, 0);
  const blocks = { forward: new Sequence(), backward: new Sequence(), update: new Sequence() };
  const node = (name, suffix, values, input, length, tile) => {
    const debug = context(context("", name, "onnx", {}), suffix, "popart", { opType: "Expand", ...values });
    const out = graph.addVariable(FLOAT, [length], new DebugContext(debug, "out"));
    graph.setTileMapping(out, tile);
    const cs = graph.addComputeSet(new DebugContext(debug, "spread"));
    graph.setTileMapping(graph.addVertex(cs, Fill, { in: input, out }), tile);
    blocks[values.pass ?? "forward"].add(new Execute(cs));
    return out;
  };
  const kept = node(first, "", {}, weight, 10, 0);
  node("second", "", {}, kept, 20, 1);
  const again = node("second", "recomputed", { pass: "backward", recomputed: true }, kept, 20, 1);
  const gradient = node("second", "gradient", { pass: "backward" }, again, 30, 1);
  node("w", "update", { pass: "update" }, gradient, 50, 1);
  const passes = Object.entries(blocks).map(
    ([name, body]) => new Block(body, context("", name, "popart", { category: "session" })),
  );
  const engine = new Engine(graph, new Sequence(passes));
  for (let i = 0; i < runs; i++) engine.run();
  return engine.getProfile();
}
