import type { Tensors } from "@emu/conformance";
import type { Benchmark, Group } from "../benchmark.js";
import { emu, generated, type Problem, squareMatMul } from "../models.js";

const matMul: Benchmark<Record<"half" | "float", Problem>> = {
  name: "half-matmul",
  prepare: async () => ({
    half: await generated({ ...squareMatMul(1056), type: "float16" }),
    float: await generated(squareMatMul(1056)),
  }),
  sides: [
    {
      label: "half",
      async open({ half }, threads) {
        const { valuesOf } = await import("@emu/conformance");
        const runner = await emu().open(half, threads);
        const outputs = (): Tensors => {
          const { y } = runner.run() as Tensors;
          return { y: { type: "float32", data: valuesOf(y) as Float32Array, dims: y.dims } };
        };
        return { ...runner, outputs };
      },
    },
    { label: "float", open: ({ float }, threads) => emu().open(float, threads) },
  ],
  // The operands and the result are each rounded to 11 bits.
  tolerance: { absolute: 0, ofLargest: 2e-3 },
};

export const half: Group = {
  name: "half",
  title: "Half against float",
  threads: [1],
  cold: false,
  benchmarks: [matMul],
};
