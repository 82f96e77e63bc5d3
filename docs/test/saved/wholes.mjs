// A graph with a whole form of each kind. `node wholes.mjs FILE` saves it, as the fixture of version 5 was saved.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as P from "@emu/poplar";
import { matMul } from "@emu/poplin";
import { PoolingType, PoolParams, pool } from "@emu/popnn";
import { mulInPlace } from "@emu/popops";

/** Multiplies `x` of [4, 64] by weights, squares the result, and sums each row's neighbours into `y`. */
export function buildWholes() {
  let line = 0;
  const at = (name) => new P.DebugContext(name, "", { file: "program.ts", line: ++line });
  const graph = new P.Graph(P.Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }));
  const variable = (name, shape) =>
    graph.addVariable(P.FLOAT, shape, P.VariableMappingMethod.LINEAR, at(name));
  const [x, w] = [variable("x", [4, 64]), variable("w", [64, 4])];
  graph.createHostWrite("x", x);
  graph.setInitialValue(
    w,
    Float32Array.from({ length: 256 }, (_, i) => (i % 7) - 3),
  );
  const prog = new P.Sequence();
  const product = matMul(graph, x, w, prog, P.FLOAT, at("product"));
  const squares = graph.addVariable(P.FLOAT, [4, 4], at("squares"));
  for (let row = 0; row < 4; row++) graph.setTileMapping(squares.slice(row, row + 1), row);
  prog.add(new P.Copy(product, squares, at("copy")));
  mulInPlace(graph, squares, product, prog, at("square"));
  const params = new PoolParams(PoolingType.SUM, [4], [2], [2], [0], [0], 4, 1, P.FLOAT);
  graph.createHostRead("y", pool(graph, params, squares.expand([0]), prog, at("pairs")));
  return P.compileGraph(graph, prog);
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(process.argv[2], buildWholes().serialize());
