import { Execute, expandSeries, FLOAT, Sequence } from "@emu/poplar";
import { range, sum } from "@emu/poplar/internal";
import { mapTensorLinearly } from "@emu/poputil";
import type { HardwareRow } from "./rows.js";
import { computePhasesOf, graphFor, pattern, share, type Workload } from "./workload.js";

/** A matrix times a vector, with each row cut into parts. The figure is the mean tile's compute. */
export function matrixVector(row: HardwareRow): Workload {
  const { rows, cols, colSplit, tiles } = row.parameters;
  const graph = graphFor(row, "matrix-vector.cpp");
  const matrix = graph.addVariable(FLOAT, [rows, cols], "matrix");
  const x = graph.addVariable(FLOAT, [cols], "x");
  const y = graph.addVariable(FLOAT, [rows], "y");
  const partials = graph.addVariable(FLOAT, [rows, colSplit], "partials");
  mapTensorLinearly(graph, x);

  const [multiply, add] = ["multiply", "add"].map((name) => graph.addComputeSet(name));
  for (let part = 0; part < colSplit; part++) {
    const [begin, end] = share(cols, colSplit, part);
    for (let r = 0; r < rows; r++) {
      const [a, out] = [matrix.at(r).slice(begin, end), partials.at(r).at(part)];
      const tile = Math.floor(((part * rows + r) * tiles) / (colSplit * rows));
      graph.setTileMapping(a, tile);
      graph.setTileMapping(out, tile);
      graph.setTileMapping(graph.addVertex(multiply, "DotProduct", { a, b: x.slice(begin, end), out }), tile);
    }
  }
  for (let r = 0; r < rows; r++) {
    const tile = Math.floor((r * tiles) / rows);
    graph.setTileMapping(y.at(r), tile);
    graph.setTileMapping(graph.addVertex(add, "Sum", { in: partials.at(r), out: y.at(r) }), tile);
  }

  const [matrixValues, xValues] = [pattern(rows * cols), pattern(cols, 1)];
  graph.setInitialValue(matrix, matrixValues);
  graph.setInitialValue(x, xValues);
  graph.createHostRead("y", y);
  return {
    graph,
    program: new Sequence([new Execute(multiply), new Execute(add)]),
    cycles: (engine) =>
      sum(
        computePhasesOf(engine.getProfile()).map(({ cyclesByTile }) =>
          sum(expandSeries(cyclesByTile, tiles)),
        ),
      ) / tiles,
    results(engine) {
      const product = engine.readTensor<Float32Array>("y");
      return [0, rows - 1].map((r) => [
        product[r],
        sum(range(cols).map((c) => matrixValues[r * cols + c] * xValues[c])),
      ]);
    },
  };
}
