// Every other suite trusts these helpers to fail when they should.
import { defineVertex, Execute, FLOAT, Input, Output, Vector } from "@emu/poplar";
import { expect, test } from "vitest";
import { expectClose, Harness, thrownBy } from "../src/index.js";

function copyWith(offset: number) {
  const vertex = defineVertex({
    name: `CopyFrom${offset}`,
    fields: { from: Input(Vector(FLOAT)), to: Output(Vector(FLOAT)) },
    compute(v) {
      for (let i = 0; i < v.to.length; i++) v.to[i] = v.from[i + offset];
    },
  });
  const harness = new Harness(1);
  const { graph, prog } = harness;
  const from = harness.input(FLOAT, [3], [1, 2, 3]);
  const to = graph.clone(from);
  const computeSet = graph.addComputeSet();
  graph.setTileMapping(graph.addVertex(computeSet, vertex, { from, to }), 0);
  prog.add(new Execute(computeSet));
  return harness.read(to);
}

test("the harness fails a graph on a finding, and passes its correct twin", () => {
  expect(copyWith(0)).toEqual([1, 2, 3]);
  expect(thrownBy(() => copyWith(1)).code).toBe("out-of-bounds");
});

test.each([
  [[1.2], [1]],
  [[1, 1], [1]],
  [[Number.NaN], [1]],
  [[1], [Number.NaN]],
  [[-Infinity], [Infinity]],
])("%s is not close to %s", (got, want) => {
  expect(() => expectClose(got, want, 0.1)).toThrow(/should be|wanted/);
});

test("thrownBy accepts only a PoplarError", () => {
  expect(() => thrownBy(() => 1)).toThrow("Nothing was thrown");
  expect(() => thrownBy(() => JSON.parse("{"))).toThrow(SyntaxError);
});
