import { subgraph, tensor } from "../../run-op.js";
import type { GradientCases } from "../finite-differences.js";

/** The branches read the node's other inputs from outside. */
const branching =
  (taken) =>
  ({ shape, floats }) => {
    const dims = shape();
    return {
      inputs: [floats(dims), floats(dims), floats([], taken ? 0.5 : -1, taken ? 1 : -0.5)],
      outputs: 2,
      attributes: (builder) => ({
        callee: subgraph(builder, 3, (body, [a, b, c]) =>
          body.aiOnnx.if(
            [body.aiOnnx.greater([c, body.aiOnnx.constant([], { value: tensor("float32", [], [0]) })])],
            {
              then_branch: subgraph(body, 0, ({ aiOnnx }) => [aiOnnx.tanh([aiOnnx.mul([a, b])]), a]),
              else_branch: subgraph(body, 0, ({ aiOnnx }) => [aiOnnx.mul([b, c]), aiOnnx.tanh([b])]),
            },
          ),
        ),
      }),
    };
  };

export default {
  "ai.graphcore:Call of an If that is taken": branching(true),
  "ai.graphcore:Call of an If that is not taken": branching(false),
} satisfies GradientCases;
