// Variables, copies between views, and data going to and from the host.
import { Copy, Engine, FLOAT, Graph, INT, IPUModel, PrintTensor, Sequence } from "@emu/poplar";

const device = new IPUModel().createDevice();
const graph = new Graph(device.getTarget());

const v1 = graph.addVariable(FLOAT, [4], "v1");
const v2 = graph.addVariable(FLOAT, [4], "v2");
const v3 = graph.addVariable(FLOAT, [4, 4], "v3");
const v4 = graph.addVariable(INT, [10], "v4");
const c1 = graph.addConstant(FLOAT, [4], [1, 1.5, 2, 2.5]);
for (const tensor of [v1, v3, v4, c1]) graph.setTileMapping(tensor, 0);
for (let i = 0; i < 4; i++) graph.setTileMapping(v2.at(i), i);

graph.createHostWrite("v3-write", v3);
graph.createHostRead("v3-read", v3);
const stream = graph.addHostToDeviceFIFO("v4-input", INT, 10);

const prog = new Sequence([
  new Copy(c1, v1),
  new PrintTensor("v1", v1),
  new Copy(v1, v2),
  new PrintTensor("v2", v2),
  // The shapes differ, but both ends have three elements.
  new Copy(v1.slice(0, 3), v3.slice([1, 1], [2, 4])),
  new Copy(stream, v4),
  new PrintTensor("v4-0", v4),
  new Copy(stream, v4),
  new PrintTensor("v4-1", v4),
]);

const engine = new Engine(graph, prog);
engine.load(device);
engine.writeTensor("v3-write", new Float32Array(16));
engine.connectStream(
  "v4-input",
  Int32Array.from({ length: 30 }, (_, i) => i),
);
engine.run(0);

const result = engine.readTensor("v3-read");
for (let row = 0; row < 4; row++) console.log(result.subarray(row * 4, row * 4 + 4).join(" "));
