// A matrix times a vector on every tile, with the columns split as a cost model says is best.
// Arguments: [rows] [columns] [IPUs] [ipu1 | ipu2].
import {
  type Arch,
  Copy,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  Graph,
  Input,
  IPUModel,
  Output,
  Sequence,
  Vector,
} from "@emu/poplar";

const [rows = 10_000, columns = 1000, numIPUs = 1] = process.argv.slice(2, 5).map(Number);
const model = new IPUModel((process.argv[5] ?? "ipu2") as Arch);
model.numIPUs = numIPUs;
model.minIPUSyncDelay = 0;
model.relativeSyncDelay = IPUModel.RelativeSyncDelayType.NO_DELAY;
const graph = new Graph(model.createDevice());
const target = graph.getTarget();
const tiles = target.getNumTiles();
const workers = target.getNumWorkerContexts();

/** The cycles for a vertex that takes two elements a cycle. */
const vertexCycles = (length: number): number => 5 + Math.ceil(length / 2);

function estimate(split: number): number {
  const length = Math.ceil(columns / split);
  const rowsPerTile = Math.ceil(rows / tiles);
  const exchange = (floats: number): number => Math.ceil((floats * 4) / target.getExchangeBytesPerCycle());
  const compute = (vertices: number, each: number): number =>
    Math.ceil(vertices / workers) * workers * vertexCycles(each);
  const multiply = exchange(length) + compute(Math.ceil((rows * split) / tiles), length);
  return split === 1 ? multiply : multiply + exchange(rowsPerTile * split) + compute(rowsPerTile, split);
}

const costs = Array.from({ length: Math.max(1, columns - 1) }, (_, i) => estimate(i + 1));
const split = costs.indexOf(Math.min(...costs)) + 1;
console.log(`split ${split}, cost ${costs[split - 1]}, worst cost ${Math.max(...costs)}`);

const DotProduct = defineVertex({
  name: "DotProduct",
  fields: { a: Input(Vector(FLOAT)), b: Input(Vector(FLOAT)), out: Output(FLOAT) },
  compute({ a, b, out }) {
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
    out[0] = sum;
  },
  cycles: (v) => vertexCycles(v.a.length),
});

const Reduce = defineVertex({
  name: "Reduce",
  fields: { in: Input(Vector(FLOAT)), out: Output(FLOAT) },
  compute(v) {
    let sum = 0;
    for (const value of v.in) sum += value;
    v.out[0] = sum;
  },
  cycles: (v) => vertexCycles(v.in.length),
});

const matrix = graph.addVariable(FLOAT, [rows, columns], "matrix");
const x = graph.addVariable(FLOAT, [columns], "x");
const y = graph.addVariable(FLOAT, [rows], "y");
const partials = graph.addVariable(FLOAT, [rows, split], "partials");
for (let column = 0; column < columns; column++)
  graph.setTileMapping(x.at(column), Math.floor((column * tiles) / columns));

const multiply = graph.addComputeSet("multiply");
for (let i = 0; i < split; i++) {
  const [begin, end] = [i, i + 1].map((cut) => Math.floor((cut * columns) / split));
  for (let row = 0; row < rows; row++) {
    const tile = Math.floor(((i * rows + row) * tiles) / (split * rows));
    const [a, out] = [matrix.at(row).slice(begin, end), partials.at(row).at(i)];
    const vertex = graph.addVertex(multiply, DotProduct, { a, b: x.slice(begin, end), out });
    graph.setTileMapping(a, tile);
    graph.setTileMapping(out, tile);
    graph.setTileMapping(vertex, tile);
  }
}

const reduce = graph.addComputeSet("reduce");
for (let row = 0; row < rows; row++) {
  const tile = Math.floor((row * tiles) / rows);
  graph.setTileMapping(y.at(row), tile);
  graph.setTileMapping(graph.addVertex(reduce, Reduce, { in: partials.at(row), out: y.at(row) }), tile);
}

const prog = new Sequence([
  new Copy(graph.addHostToDeviceFIFO("x", FLOAT, columns), x),
  new Copy(graph.addHostToDeviceFIFO("matrix", FLOAT, rows * columns), matrix),
  new Execute(multiply),
  new Execute(reduce),
  new Copy(y, graph.addDeviceToHostFIFO("y", FLOAT, rows)),
]);

const hostMatrix = new Float32Array(rows * columns);
for (let row = 0; row < rows; row++)
  for (let column = 0; column < columns; column++) hostMatrix[row * columns + column] = row * column;
const result = new Float32Array(rows);
const engine = new Engine(graph, prog);
engine.connectStream(
  "x",
  new Float32Array(columns).map((_, column) => column),
);
engine.connectStream("matrix", hostMatrix);
engine.connectStream("y", result);
engine.run();

const sumOfSquares = ((columns - 1) * columns * (2 * columns - 1)) / 6;
const error = result.reduce(
  (worst, value, row) => Math.max(worst, Math.abs(value - sumOfSquares * row) / (sumOfSquares * row || 1)),
  0,
);
const { vertices, cycles } = engine.getProfile();
console.log(`y[r] = ${sumOfSquares} r, with a relative error of at most ${error.toExponential(1)}`);
console.log(`${vertices} vertices, ${cycles.compute} compute cycles (estimated)`);
