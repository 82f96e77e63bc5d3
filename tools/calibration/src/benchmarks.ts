/** Builds each row's program as PopLibs' benchmark tools do. */
import {
  Engine,
  FLOAT,
  Graph,
  HALF,
  type PhaseRecord,
  type Profile,
  Sequence,
  Target,
  type Tensor,
} from "@emu/poplar";
import { sum } from "@emu/poplar/internal";
import { createMatMulInputLHS, createMatMulInputRHS, matMul } from "@emu/poplin";
import { Operation, reduce, scaledAddTo } from "@emu/popops";
import { mapTensorLinearly } from "@emu/poputil";
import type { MatMulRow, ReduceRow, Row } from "./rows.js";

const TYPES = { half: HALF, float: FLOAT };

function addMatMul(graph: Graph, { parameters }: MatMulRow, prog: Sequence): Tensor {
  const { m, k, n, type, partialsType } = parameters;
  const options = { partialsType };
  const a = createMatMulInputLHS(graph, TYPES[type], [m, k], [k, n], "a", options);
  const b = createMatMulInputRHS(graph, TYPES[type], [m, k], [k, n], "b", options);
  const product = matMul(graph, a, b, prog, "product", options);
  const c = graph.clone(product, "c");
  scaledAddTo(graph, c, product, 2, prog, "add");
  return c;
}

function addReduce(graph: Graph, { parameters }: ReduceRow, prog: Sequence): Tensor {
  const input = graph.addVariable(TYPES[parameters.type], parameters.shape, "input");
  mapTensorLinearly(graph, input);
  return reduce(graph, input, parameters.dims, Operation[parameters.op], prog, "reduce");
}

/** An engine for a row's program, whether or not it fits. */
export function engineFor(row: Row): Engine {
  const graph = new Graph(Target.createIPUTarget(1, row.target, { tilesPerIPU: row.parameters.tiles }));
  const prog = new Sequence();
  graph.createHostRead(
    "result",
    row.what === "matmul" ? addMatMul(graph, row, prog) : addReduce(graph, row, prog),
  );
  return new Engine(graph, prog, { "debug.allowOutOfMemory": true });
}

/** The cycles that one run of a program with no loop would take, in the phases that `counts` accepts. */
export function cyclesOfOneRun(
  { liveness, steps, phases }: Profile,
  counts = (_: PhaseRecord): boolean => true,
): number {
  const run = liveness.steps.flatMap((step) => steps[step].phases.map((phase) => phases[phase]));
  return sum(run.filter(counts).map(({ cycles }) => cycles));
}
