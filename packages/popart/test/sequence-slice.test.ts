import { expect, test } from "vitest";
import { Builder } from "../src/index.js";
import { floats, numbers, open, tensor } from "./run-op.js";

/** Moves rows 0 to 2 of a source to rows 1 to 3 of a destination. `pick` chooses both, from x and a weight. */
function shift(zeroUnused: boolean, pick: (b: Builder, x: string, weight: string) => [string, string]) {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", [5, 1], "x");
  const weight = b.addInitializedInputTensor(floats([5, 1], [10, 20, 30, 40, 50]));
  const lists = [3, 0, 1].map((value) => b.addInitializedInputTensor(tensor("uint32", [1], [value])));
  const y = b.aiGraphcore.sequenceslice([...pick(b, x, weight), ...lists], { zeroUnused }, "pack");
  b.addOutputTensor(y);
  const session = open(b);
  const [, outputs] = [0, 1].map(() => session.run({ x: floats([5, 1], [1, 2, 3, 4, 5]) }));
  const { debug } = session.getProfile();
  const form = debug.find(
    ({ layer, values }) => layer === "popart" && String(values.opType).startsWith("Sequence"),
  )?.values.opType;
  return { y: numbers(outputs[y]), form, copied: debug.some(({ name }) => name === "cloneNcopy"), outputs };
}

test("works in place when nothing else reads the destination", () => {
  expect(shift(false, (_, x, weight) => [weight, x])).toMatchObject({
    y: [1, 10, 20, 30, 5],
    form: "SequenceSliceInplace",
    copied: false,
  });
  expect(shift(true, (b, x, weight) => [weight, b.aiOnnx.add([x, x])])).toMatchObject({
    y: [0, 10, 20, 30, 0],
    form: "SequenceSliceInplace",
  });
});

test("leaves a weight as it is", () => {
  expect(shift(false, (_, x, weight) => [x, weight])).toMatchObject({
    y: [10, 1, 2, 3, 50],
    form: "SequenceSlice",
    copied: true,
  });
});

test("leaves a destination that is read through another view as it is", () => {
  const { form, outputs } = shift(false, (b, x, weight) => {
    b.addOutputTensor(x);
    return [weight, b.aiOnnx.identity([x])];
  });
  expect([form, numbers(outputs.x)]).toEqual(["SequenceSlice", [1, 2, 3, 4, 5]]);
});

test("O1: a source that is the destination is read before it is zeroed", () => {
  expect(shift(true, (_, x) => [x, x]).y).toEqual([0, 1, 2, 3, 0]);
});

test("O2: a source that is a view of the destination is read as it was", () => {
  expect(shift(false, (b, x) => [b.aiOnnx.identity([x]), x]).y).toEqual([1, 1, 2, 3, 5]);
});

test("O3: a destination that is about to be zeroed is not copied", () => {
  expect(shift(true, (_, x, weight) => [x, weight])).toMatchObject({ y: [0, 1, 2, 3, 0], copied: false });
});
