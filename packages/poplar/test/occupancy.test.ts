import { expect, test } from "vitest";
import { Occupancy } from "../src/compiler/allocate/occupancy.js";
import { forManyChoices } from "./support.js";

const aligned = (align) => (lowest) => Math.ceil(lowest / align) * align;
const rangesOf = (points) => points.flatMap((first, i) => (i % 2 === 0 ? [[first, points[i + 1]]] : []));
const meet = (a, b) => a.some(([first, last]) => b.some(([begin, end]) => first <= end && begin <= last));

test("a piece gets the lowest address at which it meets no other", () => {
  forManyChoices(1, 12, (below) => {
    const occupancy = new Occupancy();
    const placed = [];
    const span = [20, 300, 5000][below(3)];
    for (let now = 0; placed.length < 1500; now += below(2)) {
      const lifetime = [now, now + below(span)];
      while (below(3) === 0) {
        const first = lifetime.at(-1) + 2 + below(span);
        lifetime.push(first, first + below(span));
      }
      const bytes = 8 * (1 + below(6));
      const allowed = aligned(below(8) === 0 ? 64 : 8);
      const ranges = rangesOf(lifetime);
      let begin = allowed(12);
      for (const other of placed.filter((each) => meet(ranges, each.ranges)))
        if (other.begin < begin + bytes && begin < other.end) begin = allowed(other.end);
      expect(occupancy.take(12, { bytes, lifetime, now, allowed })).toBe(begin);
      placed.splice(placed.findLastIndex((other) => other.begin <= begin) + 1, 0, {
        begin,
        end: begin + bytes,
        ranges,
      });
    }
  });
});

test.each([
  ["all live together", (i) => [8, [i, 1e6]]],
  ["live twice", (i) => [8, [i, 1e5, 2e5 + i, 3e5]]],
  ["among gaps that are too small", (i) => (i < 1e4 ? [8, [i, i % 2 ? 1e6 : 1e4 - 1]] : [16, [i, 1e6]])],
])("20,000 pieces, %s, take few steps each", (_, pieceAt) => {
  const occupancy = new Occupancy();
  let steps = 0;
  const allowed = (lowest) => {
    steps++;
    return lowest;
  };
  for (let now = 0; now < 20_000; now++) {
    const [bytes, lifetime] = pieceAt(now);
    occupancy.take(0, { bytes, lifetime, now, allowed });
  }
  expect(steps / 20_000).toBeLessThan(50);
});
