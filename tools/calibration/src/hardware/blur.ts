import { Execute, FLOAT, Sequence, type Tensor, type Type } from "@emu/poplar";
import { ceilDiv, range, sum } from "@emu/poplar/internal";
import { cast } from "@emu/popops";
import type { HardwareRow } from "./rows.js";
import { computePhasesOf, graphFor, pattern, share, type Workload } from "./workload.js";

const TILE_GRID = { rows: 24, columns: 49 };
const WEIGHTS = [0.25, 0.5, 0.25];

/**
 * The compute phase of a blur. A vertex's count follows only from its block's size, and each of a tile's six has a
 * worker to itself, so the slowest tile is one with the largest block. Only that tile is run.
 */
export function blur(vertex: string, type: Type): (row: HardwareRow) => Workload {
  return (row) => {
    const { rows, cols, channels, workers } = row.parameters;
    const [height, width] = [ceilDiv(rows, TILE_GRID.rows), ceilDiv(cols, TILE_GRID.columns)];
    const graph = graphFor(row, "blur.cpp", 1);
    const image = graph.addVariable(type, [height + 2, width + 2, channels], "image with halo");
    const blurred = graph.addVariable(type, [height, width, channels], "blurred");
    for (const tensor of [image, blurred]) graph.setTileMapping(tensor, 0);
    const values = pattern(image.numElements());
    graph.setInitialValue(image, Array.from(values));

    const cs = graph.addComputeSet("blur");
    for (let worker = 0; worker < workers; worker++) {
      const [begin, end] = share(width, workers, worker);
      const down = [0, 1, height + 1, height + 2];
      const across = [begin, begin + 1, end + 1, end + 2];
      const piece = (y: number, x: number): Tensor =>
        image.slice([down[y], across[x]], [down[y + 1], across[x + 1]]).flatten();
      const connections = {
        northWest: piece(0, 0),
        north: piece(0, 1),
        northEast: piece(0, 2),
        west: piece(1, 0),
        in: piece(1, 1),
        east: piece(1, 2),
        southWest: piece(2, 0),
        south: piece(2, 1),
        southEast: piece(2, 2),
        out: blurred.slice(begin, end, 1).flatten(),
        width: end - begin,
        height,
      };
      graph.setTileMapping(graph.addVertex(cs, vertex, connections), 0);
    }
    const program = new Sequence([new Execute(cs)]);
    graph.createHostRead("blurred", cast(graph, blurred, FLOAT, program));

    const expected = (i: number): number => {
      const corner = i + 2 * channels * Math.floor(i / (width * channels));
      const at = (y: number, x: number): number => values[corner + (y * (width + 2) + x) * channels];
      return sum(range(3).flatMap((y) => range(3).map((x) => WEIGHTS[y] * WEIGHTS[x] * at(y, x))));
    };
    return {
      graph,
      program,
      cycles: (engine) =>
        sum(
          computePhasesOf(engine.getProfile())
            .filter(({ vertexTypes }) => vertexTypes[0].name === vertex)
            .map(({ cycles }) => cycles),
        ),
      results: (engine) =>
        Array.from(engine.readTensor<Float32Array>("blurred"), (value, i) => [value, expected(i)]),
    };
  };
}
