// Library operations on tensors that are mapped differently: the exchange brings the operands together.
import { Copy, Engine, FLOAT, Graph, PrintTensor, Sequence } from "@emu/poplar";
import { add } from "@emu/popops";

const graph = new Graph();
const v1 = graph.addVariable(FLOAT, [2, 2], "v1");
const v2 = graph.addVariable(FLOAT, [2, 2], "v2");
for (let i = 0; i < 2; i++) {
  for (let j = 0; j < 2; j++) {
    graph.setTileMapping(v1.at(i).at(j), 2 * i + j);
    graph.setTileMapping(v2.at(i).at(j), 2 * j + i);
  }
}
const c1 = graph.addConstant(FLOAT, [4], [1, 1.5, 2, 2.5]);
const c2 = graph.addConstant(FLOAT, [4], [4, 3, 2, 1]);
graph.setTileMapping(c1, 0);
graph.setTileMapping(c2, 0);

const prog = new Sequence([new Copy(c1, v1.flatten()), new Copy(c2, v2.flatten())]);
const v3 = add(graph, v1, v2, prog, "v3");
prog.add(new PrintTensor("v3", v3));
prog.add(new PrintTensor("v4", add(graph, v3, v2, prog, "v4")));
prog.add(new PrintTensor("v5", add(graph, v1, v2.transpose(), prog, "v5")));
new Engine(graph, prog).run();
