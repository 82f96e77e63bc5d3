// A chain of matrix products, and what it costs. For a page to explore, run it with
// POPLAR_ENGINE_OPTIONS='{"autoReport.all":"true"}'.
// Only the cost matters here, so the inputs are never written: under `check`, that is an uninitialised-read.
import { Engine, FLOAT, Graph, Sequence } from "@emu/poplar";
import { matMul } from "@emu/poplin";
import { mapTensorLinearly } from "@emu/poputil";

const graph = new Graph();
const m1 = graph.addVariable(FLOAT, [900, 600], "m1");
const m2 = graph.addVariable(FLOAT, [600, 300], "m2");
const m3 = graph.addVariable(FLOAT, [300, 200], "m3");
for (const matrix of [m1, m2, m3]) mapTensorLinearly(graph, matrix);

const prog = new Sequence();
const m4 = matMul(graph, m1, m2, prog, "m4");
matMul(graph, m4, m3, prog, "m5");

const engine = new Engine(graph, prog, { "debug.retainDebugInformation": "true" });
engine.run();
engine.printProfileSummary(process.stdout, { showExecutionSteps: "true" });
