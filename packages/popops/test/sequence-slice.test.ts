import { readFileSync } from "node:fs";
import {
  BOOL,
  Execute,
  FLOAT,
  HALF,
  INT,
  LONGLONG,
  SHORT,
  type Tensor,
  type Type,
  UNSIGNED_CHAR,
  UNSIGNED_INT,
} from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createSliceableTensor, sequenceSlice } from "../src/index.js";
import { planSequenceSlice } from "../src/slice/sequence-slice-plan.js";
import { sequenceSliceVertex } from "../src/slice/sequence-slice-vertex.js";
import { FaultyHarness, numbered } from "./slice-support.js";

/** Rows, source offset, destination offset. */
type Entry = [number, number, number];

function oracle(src: number[], dst: number[], width: number, entries: Entry[]) {
  const out = dst.slice();
  for (const [n, from, to] of entries)
    for (let row = 0; row < n && (from + row) * width < src.length && (to + row) * width < dst.length; row++)
      for (let i = 0; i < width; i++) out[(to + row) * width + i] = src[(from + row) * width + i];
  return out;
}

function slice(h: Harness, src: Tensor, dst: Tensor, entries: Entry[], zeroUnused = false) {
  const [n, from, to] = range(3).map((i) =>
    h.input(
      UNSIGNED_INT,
      [entries.length],
      entries.map((entry) => entry[i]),
    ),
  );
  sequenceSlice(h.graph, src, dst, n, from, to, zeroUnused, h.prog, "slice");
}

describe("the SequenceSlice vertex", () => {
  const cases = JSON.parse(readFileSync(new URL("fixtures/sequence-slice.json", import.meta.url), "utf8"));

  function overlaps(c) {
    const rows = c.nElements.flatMap((n, i) =>
      range(c.numDstElements).filter((row) => {
        const step = row + c.dstFirst - c.dstOffsets[i];
        const from = c.srcOffsets[i] + step - c.srcFirst;
        return step >= 0 && step < n && from >= 0 && from < c.numSrcElements;
      }),
    );
    return new Set(rows).size < rows.length;
  }

  /** One vertex for each case, each on a tile of its own. */
  function build(h: Harness, some) {
    const computeSet = h.graph.addComputeSet();
    const outputs = some.map((c, tile) => {
      const type = [FLOAT, HALF, INT, UNSIGNED_INT].find((t) => t.name === c.type) as Type;
      const edge = (of: Type, values: number[]) => {
        const t = h.graph.addVariable(of, [values.length]);
        h.graph.setTileMapping(t, tile);
        return h.feed(t, values);
      };
      const { srcFirst, dstFirst, numSrcElements, numDstElements, regionSize } = c;
      const dstT = edge(type, c.dst);
      const vertex = h.graph.addVertex(computeSet, sequenceSliceVertex(type, "kept"), {
        ...{ srcFirst, dstFirst, numSrcElements, numDstElements, regionSize, dstT },
        srcT: edge(type, c.src),
        srcOffsetT: edge(UNSIGNED_INT, c.srcOffsets),
        dstOffsetT: edge(UNSIGNED_INT, c.dstOffsets),
        nElementsT: edge(UNSIGNED_INT, c.nElements),
        tmpT: edge(UNSIGNED_INT, new Array(3 * c.nElements.length).fill(0)),
      });
      h.graph.setTileMapping(vertex, tile);
      return dstT;
    });
    h.prog.add(new Execute(computeSet));
    return outputs;
  }

  const byId = (some, values) => Object.fromEntries(some.map((c, i) => [c.id, values[i]]));

  test("gives the intended result of every golden case, also those of defects S1 to S8", () => {
    const apart = cases.filter((c) => !overlaps(c));
    const h = new Harness(apart.length);
    const outputs = build(h, apart);
    expect(byId(apart, h.run(outputs).outputs)).toEqual(
      byId(
        apart,
        apart.map((c) => c.intended),
      ),
    );
  });

  test("lets the last entry win in the golden cases that overlap (S7)", () => {
    const racing = cases.filter(overlaps);
    const h = new FaultyHarness(racing.length);
    const { outputs } = h.observe(build(h, racing));
    expect(racing.length).toBeGreaterThan(0);
    expect(byId(racing, outputs)).toEqual(
      byId(
        racing,
        racing.map((c) => c.intended),
      ),
    );
  });
});

describe("sequenceSlice", () => {
  test.each(TILE_COUNTS)("matches a loop over rows on %i tiles", (tiles) => {
    const scene = fc.record({
      type: fc.constantFrom<Type>(FLOAT, HALF, HALF, INT, UNSIGNED_INT, UNSIGNED_CHAR, SHORT, BOOL, LONGLONG),
      srcRows: fc.integer({ min: 0, max: 24 }),
      dstRows: fc.integer({ min: 0, max: 24 }),
      width: fc.oneof(fc.integer({ min: 0, max: 5 }), fc.integer({ min: 60, max: 150 })),
      runs: fc.array(fc.tuple(fc.nat(6), fc.nat(26), fc.nat(1)), { maxLength: 8 }),
      layouts: fc.tuple(fc.nat(2), fc.nat(2)),
      zeroUnused: fc.boolean(),
      seed: fc.nat(),
    });
    const property = fc.property(
      scene,
      ({ type, srcRows, dstRows, width, runs, layouts, zeroUnused, seed }) => {
        let end = 0;
        const entries = runs
          .map(([n, from, gap]): Entry => {
            end += gap + n;
            return [n, from, end - n];
          })
          .reverse();
        const h = new Harness(tiles);
        const values = [numbered(type, srcRows * width, 1), numbered(type, dstRows * width, 50)];
        const [src, dst] = [srcRows, dstRows].map((rows, i) => {
          if (layouts[i] === 0) return h.input(type, [rows, width], values[i]);
          if (layouts[i] === 1) return h.awkwardInput(type, [rows, width], values[i], seed + i);
          const t = h.graph.addVariable(type, [width, rows]).transpose();
          for (const column of range(width))
            h.graph.setTileMapping(t.slice(column, column + 1, 1), column % tiles);
          return h.feed(t, values[i]);
        });
        slice(h, src, dst, entries, zeroUnused);
        expect(h.read(dst).map(Number)).toEqual(
          oracle(values[0], zeroUnused ? values[1].map(() => 0) : values[1], width, entries),
        );
      },
    );
    fc.assert(property, { seed: tiles, numRuns: 25 });
  });

  test.each([
    [HALF, 1],
    [HALF, 3],
    [UNSIGNED_CHAR, 1],
    [FLOAT, 2],
  ] as const)("overlapping rows of %s × %i race, and the last wins", (type, width) => {
    const entries: Entry[] = [
      [1, 0, 1],
      [1, 1, 0],
      [1, 2, 1],
      [1, 3, 2],
    ];
    const [from, to] = [numbered(type, 4 * width, 1), numbered(type, 4 * width, 50)];
    const h = new FaultyHarness(1);
    const dst = h.input(type, [4, width], to);
    slice(h, h.input(type, [4, width], from), dst, entries);
    expect(h.observe([dst])).toEqual({
      outputs: [oracle(from, to, width, entries)],
      findings: ["write-race"],
    });
  });

  test.each([false, true])(
    "reads a source that is its destination as it was (O1, O2), zeroUnused %s",
    (zeroUnused) => {
      const h = new Harness();
      const t = h.input(FLOAT, [5, 1], [1, 2, 3, 4, 5]);
      slice(h, t, t, [[3, 0, 1]], zeroUnused);
      expect(h.read(t)).toEqual(zeroUnused ? [0, 1, 2, 3, 0] : [1, 1, 2, 3, 5]);
    },
  );

  test.each([
    [HALF, 70_001],
    [FLOAT, 300_000],
  ] as const)("copies %s columns of %i rows (S4), even if they are too long for a tile", (type, rows) => {
    const h = new Harness(8);
    const values = numbered(type, rows, 1);
    const dst = h.input(type, [rows, 1], values);
    const entries: Entry[] = [
      [2 ** 32 - 1, 0, 3],
      [2, rows - 2, 0],
    ];
    slice(h, h.input(type, [rows, 1], values), dst, entries, true);
    expect(h.read(dst)).toEqual(
      oracle(
        values,
        values.map(() => 0),
        1,
        entries,
      ),
    );
  });

  test.each([
    [HALF, 7],
    [UNSIGNED_CHAR, 5],
    [LONGLONG, 3],
  ] as const)("routes rows of %s × %i between tiles that hold runs of them", (type, width) => {
    const rows = 3000;
    const [from, to] = [numbered(type, rows * width, 1), numbered(type, rows * width, 50)];
    const entries: Entry[] = [
      [1, 7, 1500],
      [1499, 1400, 1],
      [9999, 0, 1503],
      [1, 2999, 1501],
    ];
    const observe = (all: Entry[], zeroUnused: boolean) => {
      const h = new FaultyHarness(100);
      const dst = h.input(type, [rows, width], to);
      slice(h, h.input(type, [rows, width], from), dst, all, zeroUnused);
      expect(planSequenceSlice(h.graph, dst, dst).kind).toBe("rows");
      return h.observe([dst]);
    };
    const racing = [...entries, [2, 2000, 1499] as Entry];
    expect(observe(entries, true)).toEqual({
      outputs: [
        oracle(
          from,
          to.map(() => 0),
          width,
          entries,
        ),
      ],
      findings: [],
    });
    expect(observe(racing, false)).toEqual({
      outputs: [oracle(from, to, width, racing)],
      findings: ["write-race"],
    });
  });

  test("takes more entries than a tile can hold", () => {
    const rows = 30_000;
    const h = new Harness(8);
    const dst = h.input(INT, [rows, 1], range(rows));
    slice(
      h,
      h.input(INT, [rows, 1], range(rows)),
      dst,
      range(rows).map((i) => [1, i, rows - 1 - i]),
      true,
    );
    expect(h.read(dst)).toEqual(range(rows).reverse());
  });

  test("stays where sliceable tensors lie, and its cycles follow the lengths", () => {
    const [short, long] = [1, 200].map((n) => {
      const h = new Harness(16);
      const src = h.feed(
        createSliceableTensor(h.graph, HALF, [256, 256], [0], [256]),
        numbered(HALF, 256 * 256, 1),
      );
      slice(h, src, h.graph.clone(src), [[n, 0, 0]], true);
      return h.run([]).profile;
    });
    expect(long.tilesUsed).toBe(16);
    expect(long.exchangeBytes).toBeLessThanOrEqual(16 * 12);
    expect(long.cycles.compute).toBeGreaterThan(2 * short.cycles.compute);
  });

  test("refuses wrong arguments before it adds a step", () => {
    const { graph, prog } = new Harness();
    const t = (type: Type, ...shape: number[]) => graph.addVariable(type, shape);
    const good = [
      t(FLOAT, 4, 2),
      t(FLOAT, 3, 2),
      t(UNSIGNED_INT, 2),
      t(UNSIGNED_INT, 2),
      t(UNSIGNED_INT, 2),
      false,
      prog,
    ];
    const codeWith = (at: number, value: unknown) =>
      thrownBy(() => sequenceSlice(graph, ...good.with(at, value))).code;
    expect(codeWith(1, t(HALF, 3, 2))).toBe("type-mismatch");
    expect(codeWith(1, t(FLOAT, 3, 3))).toBe("shape-mismatch");
    expect(codeWith(1, t(FLOAT, 1, 2).broadcast(3, 0))).toBe("not-writable");
    expect(codeWith(2, t(FLOAT, 2))).toBe("type-mismatch");
    expect(codeWith(4, t(UNSIGNED_INT, 3))).toBe("shape-mismatch");
    expect(codeWith(5, 1)).toBe("invalid-argument");
    expect(prog.isEmpty()).toBe(true);
  });
});
