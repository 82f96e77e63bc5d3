import type { Benchmark, Group, Side } from "../benchmark.js";

/** Builds a chain of products and activations, asking for the shape after each node. */
function asking(nodes: number, batch: number | string): Side<undefined> {
  return {
    label: `${nodes.toLocaleString("en")} nodes`,
    async open() {
      const { Builder } = await import("@emu/popart");
      return {
        run() {
          const builder = new Builder();
          const weights = builder.addInitializedInputTensor({
            type: "float32",
            data: new Float32Array(64),
            dims: [8, 8],
          });
          let x = builder.addInputTensor("FLOAT", [batch, 8]);
          let shape: number[] = [];
          for (let i = 0; i < nodes; i++) {
            x = i % 2 === 0 ? builder.aiOnnx.matmul([x, weights]) : builder.aiOnnx.relu([x]);
            shape = builder.getTensorShape(x);
          }
          return { shape: { type: "int32", data: Int32Array.from(shape), dims: [shape.length] } };
        },
      };
    },
  };
}

function growth(name: string, batch: number | string): Benchmark<undefined> {
  const sides = [1000, 100].map((nodes) => asking(nodes, batch));
  return { name, prepare: async () => undefined, sides, tolerance: { absolute: 0 } };
}

export const builder: Group = {
  name: "builder",
  title: "`getTensorShape` after every node that is added",
  threads: [1],
  cold: false,
  benchmarks: [growth("fixed-shapes", 4), growth("symbolic-shapes", "batch")],
};
