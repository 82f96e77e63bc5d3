// The STREAM benchmark: seven programs that share three arrays. Arguments: [rounds] [tiles].
import {
  Copy,
  defineVertex,
  Engine,
  Execute,
  Field,
  FLOAT,
  Graph,
  Input,
  Output,
  type Program,
  Sequence,
  Target,
  type Tensor,
  Vector,
  VectorList,
} from "@emu/poplar";

const [rounds = 100, tiles = 16] = process.argv.slice(2).map(Number);
const graph = new Graph(Target.createIPUTarget(1, "ipu2", { tilesPerIPU: tiles }));
const workers = graph.getTarget().getNumWorkerContexts();
const PER_WORKER = 16;
const floats = Vector(FLOAT, { align: 8 });
// TypeScript computes in double, so each operation is rounded to float by hand.
const { fround } = Math;

const Fill = defineVertex({
  name: "Fill",
  fields: { value: Input(FLOAT), out: Output(floats) },
  compute({ value, out }) {
    for (let i = 0; i < out.length; i++) out[i] = value[0];
  },
});

/** The first input times `scale`, plus the second if there is one: that is copy, multiply, add and triad. */
const ScaledSum = defineVertex({
  name: "ScaledSum",
  fields: { in: Input(VectorList(FLOAT, { align: 8 })), scale: Field(FLOAT), out: Output(floats) },
  compute({ in: [scaled, added], scale, out }) {
    for (let i = 0; i < out.length; i++) out[i] = fround(scale * scaled[i]) + (added ? added[i] : 0);
  },
  cycles: (v) => 10 + (v.in.length * v.out.length) / 2,
});

const Dot = defineVertex({
  name: "Dot",
  fields: { a: Input(floats), b: Input(floats), out: Output(FLOAT) },
  compute({ a, b, out }) {
    out[0] = 0;
    for (let i = 0; i < a.length; i++) out[0] += fround(a[i] * b[i]);
  },
});

const Sum = defineVertex({
  name: "Sum",
  fields: { in: Input(Vector(FLOAT)), out: Output(FLOAT) },
  compute(v) {
    v.out[0] = 0;
    for (const value of v.in) v.out[0] += value;
  },
});

function spread(name: string, ...shape: number[]): Tensor {
  const tensor = graph.addVariable(FLOAT, [tiles, ...shape], name);
  for (let tile = 0; tile < tiles; tile++) graph.setTileMapping(tensor.at(tile), tile);
  return tensor;
}

type Connections = Parameters<Graph["addVertex"]>[2];

/** A step with `perTile` vertices on every tile. */
function everywhere(
  name: string,
  type: string,
  perTile: number,
  connect: (tile: number, worker: number) => Connections,
): Program {
  const computeSet = graph.addComputeSet(name);
  for (let tile = 0; tile < tiles; tile++) {
    for (let worker = 0; worker < perTile; worker++)
      graph.setTileMapping(graph.addVertex(computeSet, type, connect(tile, worker)), tile);
  }
  return new Execute(computeSet);
}

function scaledSum(name: string, out: Tensor, scale: number, ...inputs: Tensor[]): Program {
  return everywhere(name, "ScaledSum", workers, (...at) => ({
    in: inputs.map((t) => t.index(at)),
    scale,
    out: out.index(at),
  }));
}

graph.addCodelets(Fill, ScaledSum, Dot, Sum);
const arrays = ["a", "b", "c"].map((name) => spread(name, workers, PER_WORKER));
const [a, b, c] = arrays;
const [perWorker, perTile] = [spread("per worker", workers), spread("per tile")];
const start = graph.addVariable(FLOAT, [3], "start");
const dot = graph.addVariable(FLOAT, [], "dot");
graph.setTileMapping(start, 0);
graph.setTileMapping(dot, tiles - 1);
graph.createHostWrite("start", start);
graph.createHostRead("dot", dot);
const total = graph.addComputeSet("total");
graph.setTileMapping(graph.addVertex(total, Sum, { in: perTile, out: dot }), tiles - 1);

const engine = new Engine(graph, [
  new Sequence(
    arrays.map((t, i) =>
      everywhere("fill", "Fill", workers, (...at) => ({ value: start.at(i), out: t.index(at) })),
    ),
  ),
  scaledSum("copy", c, 1, a),
  scaledSum("multiply", b, 0.4, c),
  scaledSum("add", c, 1, b, a),
  scaledSum("triad", a, 0.4, c, b),
  new Sequence([
    everywhere("dot", "Dot", workers, (...at) => ({
      a: a.index(at),
      b: b.index(at),
      out: perWorker.index(at),
    })),
    everywhere("sum", "Sum", 1, (tile) => ({ in: perWorker.at(tile), out: perTile.at(tile) })),
    new Execute(total),
  ]),
  new Sequence(
    arrays.map((t, i) => new Copy(t, graph.addDeviceToHostFIFO(`array ${i}`, FLOAT, t.numElements()))),
  ),
]);

const results = arrays.map((t) => new Float32Array(t.numElements()));
for (const [i, result] of results.entries()) engine.connectStream(`array ${i}`, result);
engine.writeTensor("start", [0.1, 0.2, 0]);
engine.run(0);
for (let round = 1; round <= rounds; round++) {
  for (let program = 1; program <= 5; program++) engine.run(program);
  if (round > 1 && round < rounds) continue;
  engine.run(6);
  const distinct = results.flatMap((result) => [...new Set(result)]);
  console.log(`round ${round}: ${distinct.map((value) => value.toPrecision(9)).join(" ")}`);
}
console.log(`dot of ${a.numElements()} elements: ${engine.readTensor("dot")[0]}`);
