import type { Group } from "../benchmark.js";
import {
  againstOnnxruntime,
  emu,
  generated,
  light,
  node,
  onnxruntime,
  squareMatMul,
  trained,
} from "../models.js";

const ELEMENTS = [4 * 2 ** 20];

export const networks: Group = {
  name: "networks",
  title: "Large operations and whole networks",
  threads: [1, 2],
  cold: true,
  benchmarks: [
    againstOnnxruntime("matmul", () => generated(squareMatMul(1056))),
    againstOnnxruntime("conv3x3", () =>
      generated({
        feeds: { x: [1, 256, 14, 14] },
        weights: { w: [256, 256, 3, 3] },
        nodes: [node("Conv", ["x", "w"], { pads: [1, 1, 1, 1] })],
      }),
    ),
    againstOnnxruntime("fused-map", () =>
      generated({
        feeds: { a: ELEMENTS, b: ELEMENTS, c: ELEMENTS },
        nodes: [
          node("Mul", ["a", "b"], {}, "ab"),
          node("Add", ["ab", "c"], {}, "sum"),
          node("Relu", ["sum"]),
        ],
      }),
    ),
    ...["squeezenet", "resnet50"].map((name) => againstOnnxruntime(name, () => light(name))),
    ...["vittrack", "ultraface-rfb320", "super-resolution"].map((name) =>
      againstOnnxruntime(name, () => trained(name)),
    ),
  ],
};

export const wasm: Group = {
  name: "wasm",
  title: "The same in WebAssembly alone",
  threads: [1],
  cold: false,
  benchmarks: networks.benchmarks.map((benchmark) => ({
    ...benchmark,
    name: `wasm-${benchmark.name}`,
    sides: [emu("emu, wasm", { backend: "wasm" }), onnxruntime("onnxruntime-web")],
  })),
};
