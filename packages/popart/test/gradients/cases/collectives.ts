import type { GradientCases } from "../finite-differences.js";

// These have one replica. replication.test.ts has several.
const ALONE = { __collectiveCommGroup: [3, 0] };
const reducing = ({ shape, floats, int, pick }) => ({
  inputs: [floats(shape(int(0, 2), 3), -2, 2)],
  attributes: { ...ALONE, __collectiveOperator: pick(0, 1, 2, 3, 4, 7, 8) },
});

export default {
  "ai.graphcore:ReplicatedAllReduce": reducing,
  "ai.graphcore:ReplicatedReduceScatter": reducing,
  "ai.graphcore:ReplicatedAllGather": ({ shape, floats, int }) => ({
    inputs: [floats(shape(int(0, 2), 3), -2, 2)],
    attributes: ALONE,
  }),
} satisfies GradientCases;
