import { Execute, FLOAT, type Tensor } from "@emu/poplar";
import { product, range, rowMajorStrides, sum } from "@emu/poplar/internal";
import type { HardwareRow } from "./rows.js";
import { graphFor, pattern, share, type Workload, wholeRun } from "./workload.js";

const ALPHA = 0.125;
const SIZE_FIELDS = ["height", "width", "depth"];

interface Box {
  readonly begin: number[];
  readonly end: number[];
}

/** Cuts a box evenly into so many parts along each axis. The parts are in row-major order. */
function cut({ begin, end }: Box, parts: readonly number[]): Box[] {
  const strides = rowMajorStrides(parts);
  return range(product(parts)).map((i) => {
    const spans = parts.map((count, axis) =>
      share(end[axis] - begin[axis], count, Math.floor(i / strides[axis]) % count).map(
        (at) => begin[axis] + at,
      ),
    );
    return { begin: spans.map(([first]) => first), end: spans.map(([, last]) => last) };
  });
}

function rowsOf(tensor: Tensor, { begin, end }: Box, halo: number): Tensor {
  return tensor
    .slice(
      begin.map((at) => at - halo),
      end.map((at) => at + halo),
    )
    .flatten(0, begin.length - 1);
}

/** One whole step on every tile, with its halo exchange and its copies within tiles. */
export function heat(
  vertex: string,
  tileGrid: readonly number[],
  workerGrid: readonly number[],
): (row: HardwareRow) => Workload {
  return (row) => {
    const { grid } = row.parameters;
    const graph = graphFor(row, "heat.cpp");
    const [from, to] = ["from", "to"].map((name) => graph.addVariable(FLOAT, grid, name));
    const blocks = cut({ begin: grid.map(() => 1), end: grid.map((size) => size - 1) }, tileGrid);
    const cs = graph.addComputeSet("step");
    for (const [tile, block] of blocks.entries()) {
      // The fixed border goes with the block beside it.
      const begin = block.begin.map((at) => (at === 1 ? 0 : at));
      const end = block.end.map((at, axis) => (at === grid[axis] - 1 ? grid[axis] : at));
      for (const tensor of [from, to]) graph.setTileMapping(tensor.slice(begin, end), tile);
      for (const part of cut(block, workerGrid)) {
        const sizes = part.begin.map((at, axis) => [SIZE_FIELDS[axis], part.end[axis] - at]);
        const fields = { in: rowsOf(from, part, 1), out: rowsOf(to, part, 0), alpha: ALPHA };
        graph.setTileMapping(graph.addVertex(cs, vertex, { ...fields, ...Object.fromEntries(sizes) }), tile);
      }
    }

    // The first two tiles' blocks stand for the rest, which are left at 0 to save the host's memory.
    const sample = { begin: blocks[0].begin, end: blocks[1].end };
    const withHalo = from.slice(
      sample.begin.map((at) => at - 1),
      sample.end.map((at) => at + 1),
    );
    const values = pattern(withHalo.numElements());
    graph.setInitialValue(withHalo, values);
    graph.createHostRead("to", rowsOf(to, sample, 0));
    const strides = rowMajorStrides(withHalo.shape());
    const cells = cut(
      sample,
      sample.end.map((at) => at - 1),
    );
    const expected = ({ begin }: Box): number => {
      const at = sum(begin.map((index, axis) => index * strides[axis]));
      const neighbours = sum(strides.map((stride) => values[at - stride] + values[at + stride]));
      return (1 - 2 * grid.length * ALPHA) * values[at] + ALPHA * neighbours;
    };
    return {
      graph,
      program: new Execute(cs),
      cycles: wholeRun,
      results: (engine) =>
        Array.from(engine.readTensor<Float32Array>("to"), (value, i) => [value, expected(cells[i])]),
    };
  };
}
