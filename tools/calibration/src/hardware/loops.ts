/** Single loops, with no data to move. */
import { Execute, FLOAT, UNSIGNED_INT } from "@emu/poplar";
import type { HardwareRow } from "./rows.js";
import { computeOnly, graphFor, type Workload } from "./workload.js";

/** Every tile takes the same `n` turns of one block, and so has the same count. Only the second is run. */
export function pi(row: HardwareRow): Workload {
  const { n, tiles } = row.parameters;
  const slice = 1 / (n * tiles);
  const graph = graphFor(row, "pi.cpp", 1);
  const [out, cycles] = [graph.addVariable(FLOAT, [], "out"), graph.addVariable(UNSIGNED_INT, [], "cycles")];
  for (const [handle, tensor] of Object.entries({ out, cycles })) {
    graph.setTileMapping(tensor, 0);
    graph.createHostRead(handle, tensor);
  }
  const cs = graph.addComputeSet("pi");
  graph.setTileMapping(graph.addVertex(cs, "Pi", { id: 1, n, slice, out, cycles }), 0);
  return {
    graph,
    program: new Execute(cs),
    cycles: (engine) => engine.readTensor<Uint32Array>("cycles")[0],
    results: (engine) => [
      [
        engine.readTensor<Float32Array>("out")[0],
        (4 * (Math.atan(2 / tiles) - Math.atan(1 / tiles))) / slice,
      ],
    ],
  };
}

/** The loop is `volatile`, so it leaves no result and cannot be skipped. */
export function spin(row: HardwareRow): Workload {
  const graph = graphFor(row, "spin.cpp");
  const cs = graph.addComputeSet("spin");
  graph.setTileMapping(graph.addVertex(cs, "Spin"), 0);
  return { graph, program: new Execute(cs), cycles: computeOnly, results: () => [] };
}
