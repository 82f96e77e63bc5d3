import type { Tensors } from "@emu/conformance";
import type { Benchmark, Group, Side } from "../benchmark.js";

const [ROWS, COLUMNS] = [2048, 1024];

/** Sequences of halves, as bits, and where each of them goes. */
interface Batch {
  source: Uint16Array;
  lengths: number[];
  from: number[];
  to: number[];
}

const asOutput = (data: Uint16Array): Tensors => ({
  packed: { type: "uint16", data, dims: [ROWS, COLUMNS] },
});

/** Sixteen sequences of different lengths that fill the source, put in the opposite order. */
async function prepare(): Promise<Batch> {
  const lengths = Array.from({ length: 16 }, (_, i) => 8 + 16 * i);
  const from = lengths.map((_, i) => lengths.slice(0, i).reduce((a, b) => a + b, 0));
  const to = lengths.map((length, i) => ROWS - from[i] - length);
  return { source: new Uint16Array(ROWS * COLUMNS).map((_, i) => i % 30011), lengths, from, to };
}

/** A linear mapping keeps rows together, so every element crosses the exchange; a sliceable one keeps columns. */
const onTiles = (layout: "sliceable" | "linear"): Side<Batch> => ({
  label: "sequenceSlice",
  async open({ source, lengths, from, to }, threads) {
    const { Engine, Graph, HALF, Sequence, UNSIGNED_INT, VariableMappingMethod } = await import(
      "@emu/poplar"
    );
    const { createSliceableTensor, sequenceSlice } = await import("@emu/popops");
    const graph = new Graph();
    const [src, dst] = ["src", "dst"].map((name) =>
      layout === "linear"
        ? graph.addVariable(HALF, [ROWS, COLUMNS], VariableMappingMethod.LINEAR, name)
        : createSliceableTensor(graph, HALF, [ROWS, COLUMNS], [0], [1], name),
    );
    const [n, srcOffset, dstOffset] = [lengths, from, to].map((values) => {
      const t = graph.addVariable(UNSIGNED_INT, [values.length], VariableMappingMethod.LINEAR);
      graph.setInitialValue(t, values);
      return t;
    });
    const prog = new Sequence();
    sequenceSlice(graph, src, dst, n, srcOffset, dstOffset, false, prog, "pack");
    graph.createHostWrite("src", src);
    graph.createHostRead("dst", dst);
    const engine = new Engine(graph, prog, { threads });
    engine.writeTensor("src", source);
    return {
      run: () => engine.run(),
      isTiered: true,
      outputs() {
        const { buffer, byteOffset, length } = engine.readTensor("dst");
        return asOutput(new Uint16Array(buffer, byteOffset, length));
      },
      profile: () => engine.getProfile(),
      dispose: () => engine.dispose(),
    };
  },
});

const onHost: Side<Batch> = {
  label: "copyWithin",
  async open({ source, lengths, from, to }) {
    const memory = new Uint16Array(2 * source.length);
    memory.set(source);
    return {
      run() {
        for (const [i, rows] of lengths.entries())
          memory.copyWithin((ROWS + to[i]) * COLUMNS, from[i] * COLUMNS, (from[i] + rows) * COLUMNS);
      },
      outputs: () => asOutput(memory.subarray(source.length)),
    };
  },
};

function benchmark(name: string, side: Side<Batch>): Benchmark<Batch> {
  return { name, prepare, sides: [side, onHost], tolerance: { absolute: 0 } };
}

export const slicing: Group = {
  name: "slicing",
  title: `sequenceSlice of ${ROWS}×${COLUMNS} halves against a plain copy`,
  threads: [1],
  cold: false,
  benchmarks: [
    benchmark("sequence-slice", onTiles("sliceable")),
    benchmark("sequence-slice-linear", onTiles("linear")),
  ],
};
