// A nine-point mean over a grid of four blocks, one a tile. The halos are views, so the exchange brings them.
import {
  concat,
  defineVertex,
  Engine,
  Execute,
  Field,
  FLOAT,
  Graph,
  Input,
  Output,
  Repeat,
  Sequence,
  type Tensor,
  type Type,
  Vector,
  VectorList,
} from "@emu/poplar";
import { templateVertex } from "@emu/poputil";

const BLOCK = 4;
const SIDE = 2 * BLOCK;

const Fill = defineVertex({
  name: "Fill",
  fields: { out: Output(Vector(FLOAT)), value: Field(FLOAT) },
  compute({ out, value }) {
    for (let i = 0; i < out.length; i++) out[i] = value;
  },
});

/** A function of a type does the work of a C++ template. */
const stencilOf = (type: Type<number>) =>
  defineVertex({
    name: templateVertex("Stencil", type),
    fields: { in: Input(VectorList(type)), out: Output(VectorList(type)) },
    compute({ in: window, out }) {
      if (window.length !== out.length + 2) return false;
      for (let y = 0; y < out.length; y++) {
        for (let x = 0; x < out[y].length; x++) {
          let sum = 0;
          for (let i = 0; i < 9; i++) sum += window[y + Math.floor(i / 3)][x + (i % 3)];
          out[y][x] = sum / 9;
        }
      }
      return true;
    },
  });

const graph = new Graph();
graph.addCodelets(Fill, stencilOf(FLOAT));
const [first, second] = ["first", "second"].map((name) => graph.addVariable(FLOAT, [SIDE, SIDE], name));

/** The square of `size` whose corner is that of a tile's block. */
function square(grid: Tensor, tile: number, size = BLOCK): Tensor {
  const [y, x] = [Math.floor(tile / 2) * BLOCK, (tile % 2) * BLOCK];
  return grid.slice([y, x], [y + size, x + size]);
}

function withZeroBorder(grid: Tensor): Tensor {
  const [row, column] = [
    [1, SIDE],
    [SIDE + 2, 1],
  ].map((shape) => graph.addConstant(FLOAT, shape, 0));
  for (const zeros of [row, column]) graph.setTileMapping(zeros, 0);
  return concat([column, concat([row, grid, row]), column], 1);
}

function step(from: Tensor, to: Tensor): Execute {
  const computeSet = graph.addComputeSet("stencil");
  const padded = withZeroBorder(from);
  for (let tile = 0; tile < 4; tile++) {
    const edges = { in: square(padded, tile, BLOCK + 2), out: square(to, tile) };
    graph.setTileMapping(graph.addVertex(computeSet, "Stencil<float>", edges), tile);
  }
  return new Execute(computeSet);
}

const fill = graph.addComputeSet("fill");
for (let tile = 0; tile < 4; tile++) {
  for (const grid of [first, second]) graph.setTileMapping(square(grid, tile), tile);
  graph.setTileMapping(graph.addVertex(fill, "Fill", { out: square(first, tile), value: tile + 1 }), tile);
}
graph.createHostRead("after one step", second);
graph.createHostRead("after two steps", first);

const engine = new Engine(graph, [
  new Execute(fill),
  new Repeat(1, new Sequence([step(first, second), step(second, first)])),
]);
engine.run(0);
engine.run(1);
for (const handle of ["after one step", "after two steps"]) {
  const grid = engine.readTensor<Float32Array>(handle);
  const diagonal = [0, 1, 3, 4, 7].map((i) => grid[i * SIDE + i].toFixed(7));
  console.log(`${handle}: ${diagonal.join(" ")}, sum ${grid.reduce((a, b) => a + b).toFixed(5)}`);
}
