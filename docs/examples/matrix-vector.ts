// A matrix times a vector, with one row on each tile. Arguments: [rows] [columns].
import {
  Copy,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  Graph,
  Input,
  Output,
  Sequence,
  Vector,
} from "@emu/poplar";
import { mapTensorLinearly } from "@emu/poputil";

const [rows = 40, columns = 50] = process.argv.slice(2).map(Number);

const DotProduct = defineVertex({
  name: "DotProduct",
  fields: { a: Input(Vector(FLOAT)), b: Input(Vector(FLOAT)), out: Output(FLOAT) },
  compute({ a, b, out }) {
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
    out[0] = sum;
  },
  cycles: () => 20,
});

const graph = new Graph();
const matrix = graph.addVariable(FLOAT, [rows, columns], "matrix");
const x = graph.addVariable(FLOAT, [columns], "x");
const y = graph.addVariable(FLOAT, [rows], "y");
for (const tensor of [matrix, x, y]) mapTensorLinearly(graph, tensor);

const multiply = graph.addComputeSet("multiply");
for (let row = 0; row < rows; row++) {
  // With more rows than tiles, this is the line that fails.
  graph.setTileMapping(
    graph.addVertex(multiply, DotProduct, { a: matrix.at(row), b: x, out: y.at(row) }),
    row,
  );
}

const prog = new Sequence([
  new Copy(graph.addHostToDeviceFIFO("x", FLOAT, columns), x),
  new Copy(graph.addHostToDeviceFIFO("matrix", FLOAT, rows * columns), matrix),
  new Execute(multiply),
  new Copy(y, graph.addDeviceToHostFIFO("y", FLOAT, rows)),
]);

const engine = new Engine(graph, prog);
const result = new Float32Array(rows);
engine.connectStream(
  "x",
  new Float32Array(columns).map((_, column) => column),
);
engine.connectStream(
  "matrix",
  new Float32Array(rows * columns).map((_, i) => Math.floor(i / columns) * (i % columns)),
);
engine.connectStream("y", result);
engine.run();
console.log(`y: ${result.join(" ")}`);
