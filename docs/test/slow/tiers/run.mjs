// `node run.mjs SCENARIO` runs a map over and over, and prints a digest of each different result. SCENARIO is JSON.
import { createHash } from "node:crypto";
import { readFileSync, writeSync } from "node:fs";
import Module from "node:module";
import { isMainThread, Worker } from "node:worker_threads";
import * as P from "@emu/poplar";
import { isCompilingKernels } from "@emu/poplar/internal";
import { tanh } from "@emu/popops";

const scenario = JSON.parse(process.argv[2]);
const { options, runs = 100, until, end, workers, withoutKoffi, saved, codelet } = scenario;
const LENGTH = 2 ** 16;

function compile(codelets) {
  const graph = new P.Graph(P.Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 16 }));
  const x = graph.addVariable(P.FLOAT, [LENGTH], P.VariableMappingMethod.LINEAR, "x");
  graph.setInitialValue(
    x,
    Float32Array.from({ length: LENGTH }, (_, i) => Math.sin(i)),
  );
  const prog = new P.Sequence();
  if (codelets) {
    graph.addCodelets(codelets);
    const [sums, computeSet] = [graph.addVariable(P.FLOAT, [8]), graph.addComputeSet()];
    graph.setTileMapping(sums, 0);
    for (let index = 0; index < 8; index++) {
      const fields = { in: x.slice(0, 8), out: sums.slice(index, index + 1).reshape([]), index };
      graph.setTileMapping(graph.addVertex(computeSet, "Tally", fields), 0);
    }
    prog.add(new P.Execute(computeSet));
    graph.createHostRead("y", x.slice(0, 8));
  } else graph.createHostRead("y", tanh(graph, x, prog));
  if (!saved) return P.compileGraph(graph, prog, options);
  // The transposition gives the exchange enough work to be hot.
  prog.add(new P.Copy(x.reshape([256, 256]).transpose(), graph.clone(x.reshape([256, 256]))));
  return P.Executable.deserialize(P.compileGraph(graph, prog, options).serialize());
}

/** Whether the log has `until.lines` different lines that start with `until.word`. */
function hasHappened() {
  const lines = new Set(readFileSync(process.env.SPY_LOG, "utf8").split("\n"));
  return [...lines].filter((line) => line.startsWith(until.word)).length >= until.lines;
}

async function run() {
  // Each timed step takes 10 ms on this clock, so what is hot does not depend on the machine.
  let now = 0;
  performance.now = () => (now += 10);
  const popc = codelet && (await import("@emu/popc"));
  const engine = new P.Engine(compile(popc?.compileCodelets(codelet)));
  const digests = new Set();
  const once = () => {
    engine.run();
    digests.add(createHash("sha1").update(engine.readTensor("y")).digest("hex"));
  };
  for (let i = 0; i < runs; i++) once();
  while (until ? !hasHappened() : isCompilingKernels()) once();
  once();
  writeSync(1, `${[...digests].join("\n")}\n`);
  if (end === "exit") process.exit();
}

if (withoutKoffi) {
  const resolve = Module._resolveFilename;
  Module._resolveFilename = (name, ...rest) => resolve(name === "koffi" ? "./no-koffi" : name, ...rest);
}

if (workers && isMainThread) {
  // One after another, so that each finds whatever the one before has left in the process.
  for (let i = 0; i < workers; i++) {
    const worker = new Worker(new URL(import.meta.url), { argv: [process.argv[2]] });
    await new Promise((resolve, reject) => worker.on("exit", resolve).on("error", reject));
  }
} else await run();
