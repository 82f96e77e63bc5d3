import { expect, test } from "vitest";
import { layout, needMpi, poprun, programPath } from "./poprun.js";

/** What each instance of a program of four replicas printed. */
async function resultsOf(name, instances, flags = []) {
  const { status, stderr, linesOf } = await poprun([...layout(4, instances), ...flags, programPath(name)]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return Array.from({ length: instances }, (_, i) => JSON.parse(linesOf(i)[0]));
}

test("four replicas give the same bits, profile and findings in one, two and four instances", async ({
  skip,
}) => {
  needMpi(skip);
  const flags = ["--ipus-per-replica", "2"];
  const [whole] = await resultsOf("replicas", 1, flags);
  const { values } = whole.unchecked;
  const length = whole.input.length / 4;
  expect(values.ring).toEqual([...whole.input.slice(-length), ...whole.input.slice(0, -length)]);
  const sumAt = (i) =>
    [0, 1, 2, 3].reduce((sum, replica) => Math.fround(sum + whole.input[replica * length + (i % length)]), 0);
  expect(values.sum).toEqual(whole.input.map((_, i) => sumAt(i)));
  expect(new Set(values.random).size).toBe(20);
  expect(whole.fault).toMatch(/^uninitialised/);

  for (const instances of [2, 4]) {
    const parts = await resultsOf("replicas", instances, flags);
    for (const way of ["unchecked", "checked"]) {
      for (const name in values)
        expect(
          parts.flatMap((part) => part[way].values[name]),
          name,
        ).toEqual(values[name]);
      for (const [i, part] of parts.entries()) {
        expect(part[way].profile).toEqual({ ...whole[way].profile, replica: (4 * i) / instances });
      }
    }
    expect(parts.at(-1).fault).toBe(whole.fault);
    for (const { fault } of parts.slice(0, -1))
      expect(fault).toMatch(
        /^collective-mismatch: Instance 0 is at the end of program 0.*, but instance \d is at popdist.synchronize/,
      );
  }
});

test("four replicas learn the same bits in one, two and four instances", async ({ skip }) => {
  needMpi(skip);
  const [whole] = await resultsOf("training", 1);
  expect(new Set(whole.losses).size).toBe(4);
  // Every replica drops other elements.
  expect(new Set(whole.masks.match(/.{21}/g)).size).toBe(4);
  for (const instances of [2, 4]) {
    const parts = await resultsOf("training", instances);
    expect(parts.flatMap(({ losses }) => losses)).toEqual(whole.losses);
    for (const { weights } of parts) expect(weights).toEqual(whole.weights);
  }
});
