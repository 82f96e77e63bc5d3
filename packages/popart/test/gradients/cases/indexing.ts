import { tensor } from "../../run-op.js";
import type { GradientCases } from "../finite-differences.js";

const ints = (values) => tensor("int64", [values.length], values);

export default {
  Gather: ({ shape, floats, int, indices, pick }) => {
    const [dims, axis] = [shape(3), int(-3, 2)];
    const size = dims.at(axis);
    return {
      inputs: [floats(dims), indices(shape(int(0, 2)), -size, size - 1, pick("int32", "int64"))],
      attributes: { axis },
    };
  },
  "Gather of evenly spaced entries": ({ floats, int }) => {
    const step = int(-2, 2);
    return { inputs: [floats([2, 7]), ints([3 - step, 3, 3 + step])], attributes: { axis: 1 } };
  },
} satisfies GradientCases;
