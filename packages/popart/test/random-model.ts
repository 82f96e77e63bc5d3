/** Seeded models of many kinds of node, whose tensors all have one shape. */
import { randomFloats } from "@emu/testing";
import fc from "fast-check";
import { floats, subgraph, tensor } from "./run-op.js";

export const DIMS = [1, 2, 2, 2];
const constant = (s, seed, dims) =>
  s.addInitializedInputTensor(
    floats(
      dims,
      randomFloats(
        seed,
        dims.reduce((a, b) => a * b, 1),
      ),
    ),
  );
const scalar = (s, type, value) => s.addInitializedInputTensor(tensor(type, [], [value]));
/** Each adds nodes to `s` that read `x` and `y`. `inner` fills a subgraph. */
const KINDS = {
  add: (s, x, y) => s.aiOnnx.add([x, y]),
  mul: (s, x, y) => s.aiOnnx.mul([x, y]),
  relu: (s, x) => s.aiOnnx.relu([x]),
  tanh: (s, x) => s.aiOnnx.tanh([x]),
  identity: (s, x) => s.aiOnnx.identity([x]),
  transpose: (s, x) => s.aiOnnx.transpose([x], { perm: [0, 3, 1, 2] }),
  weight: (s, _, __, seed) => constant(s, seed, DIMS),
  uniform: (s, x) => s.aiOnnx.constantofshape([s.aiOnnx.shape([x])], { value: floats([1], [0.75]) }),
  row: (s, x, y) => s.aiOnnx.sub([x, s.aiOnnx.split([y], { axis: 3, numOutputs: 2 })[1]]),
  reshape: (s, x, y) => s.aiOnnx.reshape([s.aiOnnx.flatten([x]), s.aiOnnx.shape([y])]),
  conv: (s, x, _, seed) => s.aiOnnx.conv([x, s.aiOnnx.sigmoid([constant(s, seed, [2, 2, 1, 1])])]),
  residual: (s, x, y, seed) =>
    s.aiOnnx.relu([s.aiOnnx.add([s.aiOnnx.conv([x, constant(s, seed, [2, 2, 1, 1])]), y])]),
  matmul: (s, x, y) => s.aiOnnx.matmul([x, y]),
  scatter: (s, x, y) =>
    s.aiOnnx.scatterelements(
      [x, s.addInitializedInputTensor(tensor("int64", DIMS, [1, 0, 0, 1, 1, 0, 0, 1])), y],
      { axis: 3, reduction: "add" },
    ),
  if: (s, x, y, seed, inner) =>
    s.aiOnnx.if([seed % 3 ? "c" : scalar(s, "bool", seed % 2)], {
      then_branch: subgraph(s, 0, (t) => [inner(t, [x, y])]),
      else_branch: subgraph(s, 0, () => [y]),
    })[0],
  loop: (s, x, y, _, inner) =>
    s.aiOnnx.loop([scalar(s, "int64", 2), "", x], {
      body: subgraph(s, 3, (t, [, c, p]) => [c, inner(t, [y, p])]),
    })[0],
  call: (s, x, y, _, inner) =>
    s.aiGraphcore.call([x, y], { callee: subgraph(s, 2, (t, inputs) => [inner(t, inputs)]) })[0],
};
const step = fc.tuple(fc.constantFrom(...Object.keys(KINDS)), fc.nat(2), fc.nat(5), fc.nat(99));
export const steps = fc.array(step, { minLength: 3, maxLength: 12 });

/** Adds the nodes of `list` to `s`, and their outputs to `ids`. */
export const grow = (s, ids, list, inner) => {
  for (const [kind, i, j, seed] of list) {
    const [x, y] = [i, j].map((back) => ids[Math.max(0, ids.length - 1 - back)]);
    ids.push(KINDS[kind](s, x, y, seed, inner));
  }
  return ids;
};
