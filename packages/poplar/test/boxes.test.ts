// The box stack against lists of pairs, and the radix sort against the built-in one.
import { expect, test } from "vitest";
import { distinctOf, orderOf } from "../src/base/order.js";
import {
  boxAt,
  forEachCorner,
  forEachRun,
  invertBox,
  makeBox,
  onStack,
  simplifyBox,
  splitAtRows,
} from "../src/tensor/box.js";
import { cutAtCuts, popBox, pushBox } from "../src/tensor/box-stack.js";
import { forManyChoices } from "./support.js";

function pairsOf({ from, to, dims }) {
  let pairs = [[from, to]];
  for (const dim of dims)
    pairs = pairs.flatMap(([a, b]) =>
      Array.from({ length: dim.size }, (_, i) => [a + i * dim.from, b + i * dim.to]),
    );
  return pairs;
}

const sorted = (pairs) => pairs.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]).join(" ");

function randomDims(below) {
  const stride = () => [1, 2, 3, 4, 6, 12, below(30)][below(7)] * (below(4) === 0 ? -1 : 1) + 0;
  const dims = Array.from({ length: below(5) }, () => ({ size: 1 + below(5), from: stride(), to: stride() }));
  return { from: 500 + below(50), to: 500 + below(50), dims };
}

function randomBox(below) {
  const { from, to, dims } = randomDims(below);
  return makeBox(from, to, dims);
}

test("making, inverting and simplifying a box keep its pairs", () => {
  forManyChoices(1, 300, (below) => {
    const given = randomDims(below);
    const box = makeBox(given.from, given.to, given.dims);
    const expected = sorted(pairsOf(given));
    expect(sorted(pairsOf(box))).toBe(expected);
    expect(sorted(pairsOf(simplifyBox(box)))).toBe(expected);
    expect(sorted(pairsOf(invertBox(box)).map(([a, b]) => [b, a]))).toBe(expected);
    for (const { dims } of [box, invertBox(box), simplifyBox(box)])
      expect(dims.every(({ size, from }) => size > 1 && from >= 0)).toBe(true);

    const corners = [];
    forEachCorner(box, 0, (from, to) => corners.push([from, to]));
    expect(sorted(corners)).toBe(expected);
    const covered = new Set();
    forEachRun(box, (begin, end) => {
      for (let at = begin; at < end; at++) covered.add(at);
    });
    expect(covered).toEqual(new Set(pairsOf(box).map(([from]) => from)));
  });
});

test("cutting keeps the pairs, and leaves each part linear in its row and within one interval", () => {
  forManyChoices(2, 300, (below) => {
    const box = randomBox(below);
    const period = 1 + below(40);
    const cuts = Int32Array.from(new Set([0, period, below(period), below(period), below(period)])).sort();
    const found = [];
    splitAtRows(box, period, (inRows) => {
      const dims = inRows.dims.map((dim) => ({ ...dim, from: dim.from % period }));
      const columns = pairsOf({ ...inRows, from: inRows.from % period, dims }).map(([column]) => column);
      expect(columns).toEqual(pairsOf(inRows).map(([from]) => from % period));
      onStack(inRows, (stacked) =>
        cutAtCuts(stacked, cuts, (part, interval) => {
          const pairs = pairsOf(boxAt(part));
          const isInside = ([from]) => cuts[interval] <= from % period && from % period < cuts[interval + 1];
          expect(pairs.every(isInside)).toBe(true);
          found.push(...pairs);
        }),
      );
    });
    expect(sorted(found)).toBe(sorted(pairsOf(box)));
  });
});

test("a visitor that throws leaves nothing on the stack", () => {
  const before = pushBox(0, 0);
  popBox(before);
  const box = makeBox(3, 0, [{ size: 50, from: 1, to: 1 }]);
  expect(() => splitAtRows(box, 7, () => expect.unreachable("stop"))).toThrow("stop");
  expect(pushBox(0, 0)).toBe(before);
  popBox(before);
});

test("the radix sort is a stable sort", () => {
  forManyChoices(3, 200, (below) => {
    const limit = [2, 300, 70_000, 2 ** 31][below(4)];
    const keys = Int32Array.from({ length: below(60) }, () => Math.abs(below(limit)));
    expect([...orderOf(keys)]).toEqual([...keys.keys()].sort((a, b) => keys[a] - keys[b]));
    expect([...distinctOf(keys.toSorted())]).toEqual([...new Set(keys.toSorted())]);
  });
});
