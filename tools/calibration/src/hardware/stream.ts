/** BabelStream's five kernels, each one whole run on every tile. */
import { Execute, FLOAT, type Graph, Sequence, type Tensor } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import type { HardwareRow } from "./rows.js";
import { graphFor, pattern, share, type Workload, wholeRun } from "./workload.js";

const ALPHA = 0.5;

/** Arrays that are cut evenly among the tiles. */
function addArrays(
  graph: Graph,
  { parameters: { n, tiles } }: HardwareRow,
  names: readonly string[],
): Tensor[] {
  return names.map((name) => {
    const array = graph.addVariable(FLOAT, [n], name);
    for (let tile = 0; tile < tiles; tile++)
      graph.setTileMapping(array.slice(...share(n, tiles, tile)), tile);
    return array;
  });
}

function initialise(graph: Graph, arrays: readonly Tensor[]): Float32Array[] {
  return arrays.map((array, i) => {
    const values = pattern(array.numElements(), i);
    graph.setInitialValue(array, values);
    return values;
  });
}

/** `fields` names the inputs, then the output. */
export function elementwise(
  vertex: string,
  fields: readonly string[],
  expected: (inputs: number[], alpha: number) => number,
  takesAlpha = false,
): (row: HardwareRow) => Workload {
  return (row) => {
    const { n, tiles, workers } = row.parameters;
    const graph = graphFor(row, "stream.cpp");
    const arrays = addArrays(graph, row, fields);
    const inputs = initialise(graph, arrays.slice(0, -1));
    const cs = graph.addComputeSet(vertex);
    for (let i = 0; i < tiles * workers; i++) {
      const own = arrays.map((array, k) => [fields[k], array.slice(...share(n, tiles * workers, i))]);
      const connections = { ...Object.fromEntries(own), ...(takesAlpha && { alpha: ALPHA }) };
      graph.setTileMapping(graph.addVertex(cs, vertex, connections), Math.floor(i / workers));
    }
    const [first, end] = share(n, tiles, tiles - 1);
    graph.createHostRead("out", arrays[arrays.length - 1].slice(first, end));
    return {
      graph,
      program: new Execute(cs),
      cycles: wholeRun,
      results: (engine) =>
        Array.from(engine.readTensor<Float32Array>("out"), (value, i) => [
          value,
          expected(
            inputs.map((values) => values[first + i]),
            ALPHA,
          ),
        ]),
    };
  };
}

export function dot(row: HardwareRow): Workload {
  const { n, tiles, workers } = row.parameters;
  const graph = graphFor(row, "stream.cpp");
  const arrays = addArrays(graph, row, ["a", "b"]);
  const [aValues, bValues] = initialise(graph, arrays);
  const byWorker = graph.addVariable(FLOAT, [tiles, workers], "by worker");
  const byTile = graph.addVariable(FLOAT, [tiles], "by tile");
  const total = graph.addVariable(FLOAT, [], "total");
  const sets = ["products", "tiles' sums", "sum"].map((name) => graph.addComputeSet(name));
  const addSummer = (
    set: number,
    vertex: string,
    inputs: Record<string, Tensor>,
    sum: Tensor,
    tile: number,
  ): void => {
    graph.setTileMapping(sum, tile);
    graph.setTileMapping(graph.addVertex(sets[set], vertex, { ...inputs, sum }), tile);
  };
  for (const tile of range(tiles)) {
    for (const worker of range(workers)) {
      const [a, b] = arrays.map((array) =>
        array.slice(...share(n, tiles * workers, tile * workers + worker)),
      );
      addSummer(0, "Dot", { a, b }, byWorker.at(tile).at(worker), tile);
    }
    addSummer(1, "Sum", { parts: byWorker.at(tile) }, byTile.at(tile), tile);
  }
  addSummer(2, "Sum", { parts: byTile }, total, 0);
  graph.createHostRead("total", total);
  return {
    graph,
    program: new Sequence(sets.map((set) => new Execute(set))),
    cycles: wholeRun,
    results: (engine) => [
      [engine.readTensor<Float32Array>("total")[0], sum(aValues.map((value, i) => value * bValues[i]))],
    ],
  };
}
