import { InferenceSession } from "@emu/popart";
import { SWITCHES } from "@emu/popart/internal";
import { Target } from "@emu/poplar";
import { expect, test } from "vitest";
import { firstDifference } from "../src/compare.js";
import { RANDOM_OPERATORS, randomGraph } from "../src/differential/random-graph.js";
import { writeModel } from "../src/write-model.js";

/** These add their input's elements in the order of memory, and a folded view has another order than a fed one. */
const FOLLOWS_LAYOUT = /^Reduce(?!Max|Min)|Normalization$|^Global(Average|Lp)Pool|^Einsum/;

/** On one tile, so that no tile mapping changes the order of a sum. */
function outputsOf(graph, optimises) {
  const session = new InferenceSession({
    fnModel: writeModel(graph),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 1 }),
    [SWITCHES]: { optimises, verifies: true },
  });
  const outputs = session.run(graph.feeds);
  session.dispose();
  return outputs;
}

test.each(RANDOM_OPERATORS.map((op, i) => [op, 1000 + i]))(
  "a random graph from %s gives the same results with no transforms, and with its feeds as constants",
  async (op, seed) => {
    const graph = await randomGraph(seed, op);
    const constant = { ...graph, feeds: {}, weights: { ...graph.weights, ...graph.feeds } };
    const plain = outputsOf(graph, false);
    for (const outputs of [outputsOf(graph, true), outputsOf(constant, true)]) {
      if (!graph.nodes.some((node) => FOLLOWS_LAYOUT.test(node.op))) expect(outputs).toEqual(plain);
      else expect(firstDifference(outputs, plain, { absolute: 1e-6, ofLargest: 1e-6 })).toBeUndefined();
    }
  },
);
