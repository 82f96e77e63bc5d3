// Four vertices, one a tile, each summing the rest of a vector that is spread over those tiles.
import {
  Copy,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  Graph,
  Input,
  Output,
  PrintTensor,
  Sequence,
  Vector,
} from "@emu/poplar";

const SumVertex = defineVertex({
  name: "SumVertex",
  fields: { in: Input(Vector(FLOAT)), out: Output(FLOAT) },
  compute(v) {
    v.out[0] = 0;
    for (const value of v.in) v.out[0] += value;
  },
});

const graph = new Graph();
graph.addCodelets(SumVertex);
const v1 = graph.addVariable(FLOAT, [4], "v1");
const v2 = graph.addVariable(FLOAT, [4], "v2");
const c1 = graph.addConstant(FLOAT, [4], [1, 1.5, 2, 2.5]);
graph.setTileMapping(c1, 0);

const computeSet = graph.addComputeSet("sums");
for (let i = 0; i < 4; i++) {
  graph.setTileMapping(v1.at(i), i);
  graph.setTileMapping(v2.at(i), i);
  const vertex = graph.addVertex(computeSet, "SumVertex");
  graph.connect(vertex.field("in"), v1.slice(i, 4));
  graph.connect(vertex.field("out"), v2.at(i));
  graph.setTileMapping(vertex, i);
  graph.setPerfEstimate(vertex, 20);
}

new Engine(graph, new Sequence([new Copy(c1, v1), new Execute(computeSet), new PrintTensor("v2", v2)])).run();
