/** Seeded models in random stages, and what a session makes of them with and without a pipeline. */
import { Target } from "@emu/poplar";
import fc from "fast-check";
import { expect } from "vitest";
import { Builder } from "../src/index.js";
import { subgraph, tensor } from "./run-op.js";
import { random } from "./train.js";

const DIMS = [3, 6, 6];
const scalar = (s, type, value) => s.addInitializedInputTensor(tensor(type, [], [value]));
const list = (s, ...values) => s.addInitializedInputTensor(tensor("int64", [values.length], values));

/** Each adds nodes to `s` that read `x` and `y`. `weight` makes a new one, and `tied` is shared by all of an IPU. */
const KINDS = {
  add: (s, x, y) => s.aiOnnx.add([x, y]),
  mul: (s, x, y) => s.aiOnnx.mul([x, s.aiOnnx.tanh([y])]),
  relu: (s, x) => s.aiOnnx.relu([x]),
  identity: (s, x) => s.aiOnnx.identity([x]),
  transpose: (s, x) => s.aiOnnx.transpose([x], { perm: [0, 2, 1] }),
  softmax: (s, x) => s.aiOnnx.softmax([x]),
  feed: (s, x) => s.aiOnnx.mul([x, "mask"]),
  dense: (s, x, _, { weight }) => s.aiOnnx.tanh([s.aiOnnx.matmul([x, weight([6, 6])])]),
  layers: (s, x, y, own) => KINDS.dense(s, KINDS.dense(s, KINDS.dense(s, x, y, own), y, own), y, own),
  tied: (s, x, _, { tied }) => s.aiOnnx.matmul([x, s.aiOnnx.transpose([tied()])]),
  steady: (s, _, __, { weight }) => s.aiOnnx.sigmoid([weight(DIMS)]),
  broadcast: (s, x) =>
    s.aiOnnx.expand([s.aiOnnx.slice([x, list(s, 1), list(s, 2), list(s, 1)]), list(s, ...DIMS)]),
  concat: (s, x, _, { weight }) =>
    s.aiOnnx.concat([weight([3, 2, 6]), s.aiOnnx.slice([x, list(s, 0), list(s, 4), list(s, 1)])], {
      axis: 1,
    }),
  conv: (s, x, y, { weight }) => s.aiOnnx.relu([s.aiOnnx.add([s.aiOnnx.conv([x, weight([6, 6, 1])]), y])]),
  layerNorm: (s, x, _, { weight }) =>
    [s.aiOnnx.layernormalization([x, weight([6]), weight([6])], { epsilon: 0.1 })].flat()[0],
  batchNorm: (s, x, _, { weight, type }) => {
    const variance = s.addInitializedInputTensor(tensor(type, [6], [1, 2, 3, 1, 2, 3]));
    const attributes = { numOutputs: 3, training_mode: 1, epsilon: 0.1 };
    return s.aiOnnx.batchnormalization([x, weight([6]), weight([6]), weight([6]), variance], attributes)[0];
  },
  dropout: (s, x) => [s.aiOnnx.dropout([x], { seed: 1 })].flat()[0],
  noise: (s, x) => s.aiOnnx.add([x, s.aiOnnx.randomuniformlike([x], { seed: 2 })]),
  if: (s, x, y) =>
    s.aiOnnx.if(["c"], {
      then_branch: subgraph(s, 0, (t) => [KINDS.mul(t, x, y)]),
      else_branch: subgraph(s, 0, (t) => [KINDS.dropout(t, y)]),
    })[0],
  loop: (s, x, y) => {
    const body = subgraph(s, 3, (t, [, c, carried]) => [c, KINDS.mul(t, y, carried)]);
    return s.aiOnnx.add([
      x,
      s.aiGraphcore.detach([s.aiOnnx.loop([scalar(s, "int64", 2), "", x], { body })[0]]),
    ]);
  },
};

/** A node's stage is that of its inputs or a later one, so the nodes are not in the order of their stages. */
export const stagings = fc.record({
  type: fc.constantFrom("float32", "float16"),
  ipus: fc.array(fc.nat(2), { minLength: 1, maxLength: 3 }),
  tiles: fc.constantFrom(2, 4, 8),
  steps: fc.array(
    fc.tuple(fc.constantFrom(...Object.keys(KINDS)), fc.nat(2), fc.nat(5), fc.constantFrom(0, 0, 1, 1, 2)),
    {
      minLength: 3,
      maxLength: 9,
    },
  ),
  anchors: fc.array(fc.tuple(fc.nat(9), fc.constantFrom("ALL", "FINAL", "SUM")), { maxLength: 3 }),
  spare: fc.nat(3),
  check: fc.boolean(),
});

export function staged({ type, ipus: later, tiles, steps, anchors }) {
  const ipus = [later[0] === 0 ? 1 : 0, ...later];
  const builder = new Builder();
  const { aiOnnx } = builder;
  const inStage = (stage, body) =>
    builder.virtualGraph(ipus[stage], () => builder.pipelineStage(stage, body));
  for (const name of ["x", "mask"]) builder.addInputTensor(type, DIMS, name);
  builder.addInputTensor("bool", [], "c");
  let seed = 0;
  const weight = (dims) => builder.addInitializedInputTensor(random(seed++, dims, type, 0.5));
  const shared = [];
  const made = [];
  const add = (stage, kind, x, y) => {
    const tied = () => (shared[ipus[stage]] ??= weight([6, 6]));
    made.push({ stage, id: inStage(stage, () => KINDS[kind](builder, x, y, { weight, tied, type })) });
  };
  add(0, "dense", "x");
  add(1, "dense", made[0].id);
  for (const [kind, i, j, bump] of steps) {
    const [x, y] = [i, j].map((back) => made[Math.max(0, made.length - 1 - back)]);
    add(Math.min(ipus.length - 1, Math.max(x.stage, y.stage) + bump), kind, x.id, y.id);
  }
  const loss = inStage(ipus.length - 1, () => {
    const total = aiOnnx.sum([made[1], ...made.slice(-2)].map(({ id }) => id));
    return aiOnnx.reducemean([aiOnnx.mul([total, "mask"])], { keepdims: 0 });
  });
  builder.addOutputTensor(loss);
  return {
    fnModel: builder.getModelProto(),
    loss,
    target: Target.createIPUTarget(4, "ipu2", { tilesPerIPU: tiles }),
    stages: ipus.length,
    anchors: Object.fromEntries(anchors.map(([at, kind]) => [made[at % made.length].id, kind])),
    feeds: (step, lead) => ({
      x: random(1000 + step, [...lead, ...DIMS], type),
      mask: random(2000 + step, [...lead, ...DIMS], type),
      c: tensor(
        "bool",
        lead,
        Array.from(random(step, lead).data, (value) => Number(value > 0)),
      ),
    }),
  };
}

/** The Blocks' steps, each with the values that the session gave it. */
export const blocksOf = ({ steps, debug }) =>
  steps
    .filter(({ label }) => label === "Block")
    .map((step) => ({ ...step, values: debug[debug[step.debugId - 1].parentId - 1].values }));

export const isPipelined = (session) =>
  blocksOf(session.getProfile()).some(({ values }) => values.pipelineStages);

/** `use` gives the same for a session that is pipelined, with no warning, as for one that is not. */
export function expectSameBothWays(open, use) {
  const [plain, piped] = [false, true].map((enablePipelining) => {
    const warnings = [];
    using session = open(enablePipelining, (text) => warnings.push(text));
    const result = use(session);
    expect(warnings.filter((text) => /pipelin/i.test(text))).toEqual([]);
    expect(isPipelined(session)).toBe(enablePipelining);
    return result;
  });
  expect(piped).toEqual(plain);
}
