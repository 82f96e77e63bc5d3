import { Builder, type DataType, Literal, TensorInfo } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { zipSync } from "fflate";
import { encodeNpy } from "../src/tensor-files/npy.js";

const wave = (dims: number[], rate: number, type: DataType = "float32") =>
  Literal.of(
    type,
    dims,
    Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, i) => Math.sin(rate * (i + 1) ** 2) / 2),
  );

/** Layers of `width`, then the mean squared error, `loss`, of x [batch, width] against y [batch, width]. */
export function perceptron({ batch = 4 as number | string, layers = 2, width = 3, name = "layer" } = {}) {
  const builder = new Builder();
  const { aiOnnx } = builder;
  const [x, y] = ["x", "y"].map((id) =>
    builder.addInputTensor(new TensorInfo("float32", [batch, width]), id),
  );
  let acts = x;
  for (let i = 0; i < layers; i++) {
    const w = builder.addInitializedInputTensor(toHostTensor(wave([width, width], i + 1)), `w${i}`);
    acts = aiOnnx.matmul([i > 0 ? aiOnnx.relu([acts], {}, `relu${i}`) : acts, w], {}, `${name}${i}`);
  }
  const error = aiOnnx.sub([acts, y], {}, "error");
  builder.addOutputTensor(acts);
  const loss = aiOnnx.reducemean([aiOnnx.mul([error, error], {}, "square")], { keepdims: 0 }, "loss");
  return { model: builder.getModelProto(), loss };
}

export const samples = (count: number, width = 3, type: DataType = "float32") => ({
  x: wave([count, width], 0.7, type),
  y: wave([count, width], 0.3, type),
});

export const npz = (arrays: Record<string, Literal>) =>
  zipSync(
    Object.fromEntries(Object.entries(arrays).map(([name, array]) => [`${name}.npy`, encodeNpy(array)])),
  );
