import type { Tensors } from "@emu/conformance";
import type { Benchmark, Group, Side } from "../benchmark.js";
import { bertBase, emu, generated, onnxruntime, type Problem, RUNTIMES, squareMatMul } from "../models.js";

/** One model in both types. */
type Twins = Record<"half" | "float", Problem>;

/** Its outputs are widened, to be compared with floats. */
function inHalf(side: Side<Problem>): Side<Twins> {
  return {
    label: side.label,
    async open({ half }, threads) {
      const { valuesOf } = await import("@emu/conformance");
      const runner = await side.open(half, threads);
      const outputs = (): Tensors =>
        Object.fromEntries(
          Object.entries(runner.run() as Tensors).map(([name, tensor]) => [
            name,
            { type: "float32", data: valuesOf(tensor) as Float32Array, dims: tensor.dims },
          ]),
        );
      return { ...runner, outputs };
    },
  };
}

function inFloat(side: Side<Problem>): Side<Twins> {
  return { label: side.label, open: ({ float }, threads) => side.open(float, threads) };
}

const matMul: Benchmark<Twins> = {
  name: "half-matmul",
  prepare: async () => ({
    half: await generated({ ...squareMatMul(1056), type: "float16" }),
    float: await generated(squareMatMul(1056)),
  }),
  sides: [inHalf(emu("half")), inFloat(emu("float"))],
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

const denseBert: Benchmark<Twins> = {
  name: "bert-base",
  async prepare() {
    const { withDenseWeights } = await import("@emu/conformance");
    const { model, feeds } = await bertBase();
    const dense = withDenseWeights(model);
    return { half: { model: dense.half, feeds }, float: { model: dense.float, feeds } };
  },
  sides: [inHalf(emu()), inFloat(onnxruntime(RUNTIMES[0]))],
  // The rule of `emu run --compare` for a model with halves.
  tolerance: { absolute: 0, ofLargest: 1e-2 },
};

export const bert: Group = {
  name: "bert",
  title: "BERT-base at batch 1, in float16 against onnxruntime in float32",
  threads: [1],
  cold: false,
  benchmarks: [denseBert],
};
