// A running sum over every tile, in 11 steps: each adds the element that lies 1, 2, 4 … tiles back.
import {
  Copy,
  defineVertex,
  Engine,
  Execute,
  Graph,
  INT,
  InOut,
  Input,
  PrintTensor,
  Sequence,
} from "@emu/poplar";

const AddInPlace = defineVertex({
  name: "AddInPlace",
  fields: { total: InOut(INT), term: Input(INT) },
  compute(v) {
    v.total[0] += v.term[0];
  },
});

const graph = new Graph();
const n = graph.getTarget().getNumTiles();
const x = graph.addVariable(INT, [n], "x");
for (let i = 0; i < n; i++) graph.setTileMapping(x.at(i), i);
graph.setInitialValue(x, 1);

const prog = new Sequence();
for (let distance = 1; distance < n; distance *= 2) {
  // Without this copy, one vertex would read what another writes, and the engine would refuse the graph.
  const earlier = graph.clone(x.slice(distance, n), "earlier");
  prog.add(new Copy(x.slice(0, n - distance), earlier));
  const add = graph.addComputeSet(`add ${distance} back`);
  for (let i = distance; i < n; i++) {
    graph.setTileMapping(
      graph.addVertex(add, AddInPlace, { total: x.at(i), term: earlier.at(i - distance) }),
      i,
    );
  }
  prog.add(new Execute(add));
}
prog.add(new PrintTensor("x", x));
graph.createHostRead("x", x);

const engine = new Engine(graph, prog);
engine.run();
const right = engine.readTensor<Int32Array>("x").filter((value, i) => value === i + 1);
console.log(`${right.length} of ${n} elements are i + 1`);
