import { range } from "@emu/poplar/internal";
import { expectClose, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { draws } from "./gradients/finite-differences.js";
import { floats, numbers, runOp, tensor } from "./run-op.js";

const decode = (inputs, attributes) =>
  runOp("CtcBeamSearchDecoder", inputs, attributes, { domain: "ai.graphcore", outputs: 3 });

/** Prefixes as strings of digits, each with its probabilities as ending in a blank and in a label. */
function search(rows, blank, width) {
  let beam = [["", [1, 0]]];
  for (const row of rows) {
    const next = new Map();
    const add = (prefix, end, p) => {
      const ends = next.get(prefix) ?? [0, 0];
      next.set(prefix, ends.with(end, ends[end] + p));
    };
    for (const [prefix, [inBlank, inLabel]] of beam)
      for (const [label, p] of row.map(Math.exp).entries()) {
        if (label === blank) add(prefix, 0, (inBlank + inLabel) * p);
        else if (prefix.endsWith(label)) {
          add(prefix, 1, inLabel * p);
          add(prefix + label, 1, inBlank * p);
        } else add(prefix + label, 1, (inBlank + inLabel) * p);
      }
    beam = [...next].sort(([, a], [, b]) => b[0] + b[1] - a[0] - a[1]).slice(0, width);
  }
  return beam;
}

test.each([1, 3, 12])("a beam of %i", (width) => {
  const draw = draws(width);
  const [steps, classes, lengths] = [8, 3, [8, 3, 6]];
  const [x, blank, paths] = [draw.floats([steps, 3, classes], -3, 0), draw.int(0, 2), Math.min(width, 4)];
  const [likelihoods, counts, labels] = decode([x, tensor("uint32", [3], lengths)], {
    blank,
    beam_width: width,
    top_paths: paths,
  });
  const expected = lengths.flatMap((length, b) => {
    const rows = range(length).map((t) => range(classes).map((c) => x.data[(t * 3 + b) * classes + c]));
    return search(rows, blank, width).slice(0, paths);
  });
  expectClose(
    numbers(likelihoods),
    expected.map(([, [a, b]]) => Math.log(a + b)),
    1e-5,
  );
  expect(counts).toEqual(
    tensor(
      "uint32",
      [3, paths],
      expected.map(([prefix]) => prefix.length),
    ),
  );
  expect(labels).toEqual(
    tensor(
      "uint32",
      [3, paths, steps],
      expected.flatMap(([prefix]) => [...prefix.padEnd(steps, "0")].map(Number)),
    ),
  );
});

test.each([{ blank: 3 }, { beam_width: 2, top_paths: 3 }])("%o is refused", (attributes) => {
  const inputs = [floats([2, 1, 3]), tensor("uint32", [1], [2])];
  expect(thrownBy(() => decode(inputs, attributes)).code).toBe("invalid-attribute");
});
