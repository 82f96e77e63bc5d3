import type { GradientCases } from "../finite-differences.js";

export default {
  MatMul: ({ shape, int, floats, broadcastOf }) => {
    const [batch, [m, k, n]] = [shape(int(1, 3), 3), shape(3)];
    return { inputs: [floats([...broadcastOf(batch), m, k]), floats([...broadcastOf(batch), k, n])] };
  },
  "MatMul of vectors": ({ shape, floats, pick }) => {
    const [batch, m, k] = shape(3);
    const [a, b] = pick([[k], [k]], [[k], [batch, k, m]], [[batch, m, k], [k]]);
    return { inputs: [floats(a), floats(b)] };
  },
  Gemm: ({ shape, floats, int, pick, broadcastOf }) => {
    const [[m, k, n], transA, transB] = [shape(3), int(0, 1), int(0, 1)];
    return {
      inputs: [
        floats(transA ? [k, m] : [m, k]),
        floats(transB ? [n, k] : [k, n]),
        floats(broadcastOf([m, n])),
      ],
      attributes: { transA, transB, alpha: pick(1, -0.5), beta: pick(1, 2) },
    };
  },
} satisfies GradientCases;
