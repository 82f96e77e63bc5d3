import { FLOAT, type Tensor } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { isOneBox, untangled } from "@emu/poplar/internal/layout";
import { Harness } from "@emu/testing";
import { expect, test } from "vitest";
import { add, addInPlace } from "../src/index.js";

const SHAPES = [
  [20, 21],
  [15, 28],
];
const LENGTH = 420;

type Adder = (h: Harness, x: Tensor, bias: Tensor) => Tensor;

/** Reshapes, adds and transposes `turns` times. `addend` gives what `adder` adds to a value in a column. */
function chain(turns: number, adder: Adder, addend: (column: number) => number) {
  const h = new Harness(4);
  let values = range(LENGTH);
  let x = h.input(FLOAT, [LENGTH], values);
  const biases = SHAPES.map(([, columns]) => h.input(FLOAT, [columns], range(columns)));
  for (let turn = 0; turn < turns; turn++) {
    const [rows, columns] = SHAPES[turn % 2];
    x = adder(h, x.reshape([rows, columns]), biases[turn % 2]).transpose();
    values = values
      .map((value, i) => value + addend(i % columns))
      .map((_, i, old) => old[(i % rows) * columns + Math.floor(i / rows)]);
  }
  const { outputs, profile } = h.run([x]);
  expect(outputs).toEqual([values]);
  return { x, profile };
}

const inPlace =
  (addend: (bias: Tensor) => Tensor): Adder =>
  (h, x, bias) => {
    addInPlace(h.graph, x, addend(bias), h.prog);
    return x;
  };

test.each<[string, Adder]>([
  ["in place", inPlace((bias) => bias.at(1))],
  ["to a new tensor", (h, x, bias) => add(h.graph, x, bias.at(1), h.prog)],
])("adding a scalar %s works on one box, however many shuffles came before", (_, adder) => {
  expect(isOneBox(untangled(chain(130, adder, () => 1).x))).toBe(true);
});

test("a bias that is added in place finds its columns through any shuffles", () => {
  chain(
    90,
    inPlace((bias) => bias),
    (column) => column,
  );
});

test("a result that adds a bias does not inherit a shredded layout", () => {
  const adder: Adder = (h, x, bias) => add(h.graph, x, bias, h.prog);
  const depthAfter = (turns: number) => chain(turns, adder, (column) => column).x.view.depth ?? 0;
  expect(Math.max(...[20, 21, 22].map(depthAfter))).toBeLessThanOrEqual(3);
});

test("operands that are shuffled alike pair up, and so do those that are not", () => {
  const h = new Harness(4);
  const shuffled = (t: Tensor, turns: number): Tensor =>
    range(turns).reduce(
      (x, turn) =>
        x
          .reshape(SHAPES[turn % 2])
          .transpose()
          .flatten(),
      t,
    );
  const input = (length: number): Tensor => h.input(FLOAT, [length], range(length));
  for (const turns of [5, 41]) {
    const x = shuffled(input(LENGTH), turns);
    const others = [
      shuffled(input(LENGTH), turns),
      shuffled(input(LENGTH + 1).slice(0, LENGTH), turns),
      shuffled(input(LENGTH), turns + 1),
    ];
    const sums = others.map((other) => add(h.graph, x, other, h.prog));
    const [own, ...rest] = h.run([x, ...others, ...sums]).outputs;
    expect(rest.slice(3)).toEqual(rest.slice(0, 3).map((other) => other.map((value, i) => value + own[i])));
  }
});
