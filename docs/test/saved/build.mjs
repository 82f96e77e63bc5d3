// A graph with every kind of step, host action and code. `node build.mjs FILE` saves it, as the fixture was saved.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { compileCodelets } from "@emu/popc";
import * as P from "@emu/poplar";
import { addInPlace, cast, multiSlice } from "@emu/popops";
import { Count } from "./observe.mjs";

const { Copy, FLOAT, Sequence, UNSIGNED_INT } = P;

export function build(compileOptions) {
  let line = 0;
  const at = (name) => new P.DebugContext(name, "", { file: "program.ts", line: ++line });
  const graph = new P.Graph(P.Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 2 }));
  graph.addCodelets(compileCodelets(new URL("tally.cpp", import.meta.url), compileOptions));
  const variable = (name, type, shape, tile, values) => {
    const tensor = graph.addVariable(type, shape, at(name));
    graph.setTileMapping(tensor, tile);
    if (values !== undefined) graph.setInitialValue(tensor, values);
    return tensor;
  };
  const result = (name, tensor) => {
    graph.createHostRead(name, tensor);
    return tensor;
  };
  const execute = (name, type, connections) => {
    const computeSet = graph.addComputeSet(at(name));
    graph.setTileMapping(graph.addVertex(computeSet, type, connections), 1);
    return new P.Execute(computeSet, at(name));
  };

  const x = variable("x", FLOAT, [4], 0);
  graph.setTileMapping(x.slice(2, 4), 3);
  const step = variable("step", FLOAT, [4], 2, [1, 2, 3, 4]);
  const turns = variable("turns", UNSIGNED_INT, [], 1);
  graph.createHostWrite("turns", turns);
  const add = new Sequence();
  addInPlace(graph, x, step, add, at("add"));
  const call = new P.Call(graph.addFunction(add), at("call"));
  const rows = graph.addRemoteBuffer("rows", FLOAT, 4, 2);
  const four = [{ type: FLOAT, numElements: 4 }];
  const negated = result("negated", variable("negated", FLOAT, [4], 2));
  const tally = result("tally", variable("tally", FLOAT, [], 1));
  const main = new Sequence([
    new Copy(graph.addHostToDeviceFIFO("in", FLOAT, 4), x, at("feed")),
    new P.Repeat(2, call, at("twice")),
    new P.RepeatWhileTrue(execute("count", Count, { left: turns, by: [1] }), turns, call, at("while")),
    new P.Switch(turns, [[7, new P.Abort("never", at("abort"))]], call, at("switch")),
    new P.Sync("GLOBAL", at("sync")),
    new Copy(x, rows, variable("row", UNSIGNED_INT, [1], 0, 1), at("store")),
    new P.Call(graph.addHostFunction("negate", four, four), [x], [negated], at("negate")),
    new P.PrintTensor(
      "x",
      x.reshape([2, 2]),
      new P.PrintTensorFmt(9, 2, 40, 3, "Fixed", ", ", "<", ">"),
      at("print"),
    ),
    execute("tally", "Tally", { in: x, out: tally, index: 3 }),
    new Copy(x.reverse(0), step, at("reverse")),
    new Copy(step, graph.addDeviceToHostFIFO("out", FLOAT, 4), at("fetch")),
  ]);
  result("cycles", P.cycleCount(graph, main, 0, at("cycles")));

  const halves = new Sequence();
  const wide = variable("wide", FLOAT, [4], 0, [1e6, 1 + 2 ** -11, 2 + 2 ** -10, 4 + 2 ** -9]);
  result("nearest", cast(graph, wide, P.HALF, halves, at("nearest")));
  P.setFloatingPointBehaviour(graph, halves, { esr: true, nanoo: false }, at("behaviour"));
  result("stochastic", cast(graph, wide, P.HALF, halves, at("stochastic")));

  const unset = new Sequence([new P.WriteUndef(step, at("forget")), call]);
  const overrun = execute("overrun", "Tally", { in: x, out: tally, index: 4 });
  const lookUp = new Sequence();
  const index = variable("index", UNSIGNED_INT, [1, 1], 0, 2);
  multiSlice(graph, x.reshape([2, 2]), index, [0], [1], lookUp, undefined, undefined, at("look up"));
  return P.compileGraph(graph, [main, halves, unset, overrun, lookUp], { "prng.seed": 6 });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(process.argv[2], build().serialize());
