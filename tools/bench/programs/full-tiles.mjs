// Fills 440 KiB of every tile of some IPUs, and adds the four variables up. One is reversed, so all of it crosses between IPUs.
// usage: node full-tiles.mjs IPUS
import { deepStrictEqual } from "node:assert";
import { Engine, Graph, INT, Sequence, Target } from "@emu/poplar";
import { expr, fill, iota, mapInPlace } from "@emu/popops";
import { mapTensorLinearly } from "@emu/poputil";

const COLUMNS = (110 * 1024) / INT.size;
const graph = new Graph(Target.createIPUTarget(Number(process.argv[2])));
const tiles = graph.getTarget().getNumTiles();
const prog = new Sequence();
const [a, b, c, d] = ["a", "b", "c", "d"].map((name) => {
  const tensor = graph.addVariable(INT, [tiles, COLUMNS], name);
  mapTensorLinearly(graph, tensor);
  return tensor;
});
iota(graph, b, 0, prog);
for (const [i, tensor] of [a, c, d].entries()) fill(graph, tensor, prog, i + 1);
const { Add, _1, _2, _3, _4 } = expr;
mapInPlace(graph, Add(Add(_1, _2), Add(_3, _4)), [a, b.reverse(0), c, d], prog);
graph.createHostRead("last", a.slice(COLUMNS - 1, COLUMNS, 1));

const engine = new Engine(graph, prog);
engine.run();
deepStrictEqual(
  engine.readTensor("last"),
  Int32Array.from({ length: tiles }, (_, tile) => (tiles - tile) * COLUMNS - 1 + 6),
);
