import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Engine, FLOAT, HALF, Input, Output, Vector, VectorList, WriteUndef } from "../src/index.js";
import { f32x4, forRange, i32 } from "../src/internal/kernel.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { RaceDetector } from "../src/sanitizer/races.js";
import { execute, given, plant } from "./planted.js";
import { graphOf, thrownBy, variable } from "./support.js";

const SIX = [1, 2, 3, 4, 5, 6];

const kernel = (emit, type = FLOAT, kind = "supervisor") =>
  defineKernel({
    name: "Kernel",
    kind,
    fields: { in: Input(Vector(type)), out: Output(Vector(type)) },
    emit,
    cycles: () => 1,
  });

const apply = (graph, emit, { type = FLOAT, kind = "supervisor", values = SIX } = {}) =>
  execute(graph, kernel(emit, type, kind), {
    in: given(graph, type, values),
    out: variable(graph, type, [values.length], 0, "y"),
  });

describe("generated kernels", () => {
  plant(
    "a vector's spare lanes",
    { code: "out-of-bounds", field: "in", index: 6, at: "addComputeSet" },
    (graph, bug) => apply(graph, (v) => v.out.storeLanes(v.in.loadLanes(bug ? 4 : 2, 4))),
  );
  plant(
    "an address that is outside all memory",
    { code: "out-of-bounds", field: "out", index: 2 ** 28 },
    (graph, bug) => apply(graph, (v) => v.out.plus(bug ? 2 ** 28 : 0).store("f32", 1)),
  );
  plant("a row of a list", { code: "out-of-bounds", row: 1, index: -1 }, (graph, bug) => {
    const Rows = defineKernel({
      name: "Rows",
      fields: { rows: Input(VectorList(FLOAT)) },
      emit: (v) => v.rows.row(1).load("f32", bug ? -1 : 0),
      cycles: () => 1,
    });
    return execute(graph, Rows, { rows: given(graph, FLOAT, SIX).reshape([2, 3]) });
  });
  plant("a copy that is one too long", { code: "out-of-bounds", field: "in" }, (graph, bug) =>
    apply(graph, (v) => v.out.copyFrom(v.in.plus(1), i32.const(bug ? 6 : 5))),
  );
  plant("a store to an Input", { code: "input-write", index: 1 }, (graph, bug) =>
    apply(graph, (v) => (bug ? v.in : v.out).store("f32", 0, 1)),
  );
  for (const count of [1, 2, 4]) {
    plant(
      `the last of ${count} lanes`,
      { code: "uninitialised-read", field: "out", index: count - 1 },
      (graph, bug) =>
        apply(graph, (v) => {
          forRange(0, count - Number(bug), 1, (i) => v.out.plus(i).store("f32", 1));
          v.out.loadLanes(count);
        }),
    );
  }
  plant(
    "carried by a kernel's copy",
    { code: "uninitialised-read", variable: "y", element: 5 },
    (graph, bug) => {
      const x = given(graph, FLOAT, SIX);
      const Late = kernel((v) => {
        v.out.copyFrom(v.in, 6);
        v.out.load("f32", bug ? 5 : 4);
      });
      return [
        new WriteUndef(x.at(5)),
        execute(graph, Late, { in: x, out: variable(graph, FLOAT, [6], 0, "y") }),
      ];
    },
  );
  plant("a vector load at an odd element", { code: "misaligned", index: 1 }, (graph, bug) =>
    apply(graph, (v) => v.in.aligned(8).loadLanes(2, bug ? 1 : 2)),
  );
  plant("a dynamic index", { code: "index-out-of-range" }, (graph, bug) =>
    apply(graph, (v, tile) => tile.checkIndex(i32.const(bug ? 6 : 5), v.in.length)),
  );
  plant("workers that share a word", { code: "subword-race", count: 3 }, (graph, bug) =>
    apply(graph, (v, tile) => v.out.plus(tile.workerId).storeLanes(v.in.loadSplat(), 1), {
      kind: "multi",
      type: bug ? HALF : FLOAT,
    }),
  );
  plant("launched copies that overlap", { code: "write-race", index: 2, workers: [0, 1] }, (graph, bug) =>
    apply(graph, (v, tile) => {
      for (const at of [0, bug ? 2 : 3]) tile.run(() => v.out.plus(at).copyFrom(v.in, 3));
      tile.sync();
    }),
  );
  plant("a launch with no sync", { code: "missing-sync" }, (graph, bug) =>
    apply(graph, (v, tile) => {
      tile.run(() => v.out.store("f32", 1));
      if (!bug) tile.sync();
    }),
  );
  for (const halfOverflow of ["infinity", "saturate"]) {
    plant(
      `a half overflow to ${halfOverflow}`,
      { code: "floating-point", element: 1 },
      (graph, bug) =>
        apply(graph, (v) => v.out.storeLanes(f32x4.mul(v.in.loadLanes(2), 2), 2), {
          type: HALF,
          values: [1, bug ? 40000 : Infinity],
        }),
      { floatingPointChecks: true, halfOverflow },
    );
  }

  it("drops a store that is out of bounds", () => {
    const graph = graphOf();
    const x = given(graph, FLOAT, SIX);
    graph.createHostRead("x", x);
    const Wide = kernel((v) => v.out.storeLanes(f32x4.const(0)));
    const engine = new Engine(graph, execute(graph, Wide, { in: x.slice(2, 6), out: x.slice(0, 2) }), {
      check: true,
    });
    expect(thrownBy(() => engine.run()).code).toBe("out-of-bounds");
    expect([...engine.readTensor("x")]).toEqual(SIX);
  });
});

describe("the race detector", () => {
  // The addresses straddle two of its pages.
  const access = fc.record({
    isWrite: fc.boolean(),
    address: fc.integer({ min: 1000, max: 1050 }),
    bytes: fc.constantFrom(1, 2, 4, 8),
  });
  const meet = (a, b, unit) =>
    Math.floor(a.address / unit) <= Math.floor((b.address + b.bytes - 1) / unit) &&
    Math.floor(b.address / unit) <= Math.floor((a.address + a.bytes - 1) / unit);
  const conflict = (a, b) =>
    a.isWrite && b.isWrite ? meet(a, b, 4) : (a.isWrite || b.isWrite) && meet(a, b, 1);

  it("agrees with a comparison of every pair, in either order", () => {
    const races = new RaceDetector();
    const detects = (workers) => {
      races.sync();
      return workers
        .flatMap((accesses) => {
          const launch = races.launched++;
          return accesses.map(({ isWrite, address, bytes }) => races.access(launch, isWrite, address, bytes));
        })
        .some(Boolean);
    };
    fc.assert(
      fc.property(fc.array(fc.array(access, { maxLength: 3 }), { maxLength: 4 }), (workers) => {
        const expected = workers.some((own, i) =>
          workers
            .slice(0, i)
            .flat()
            .some((a) => own.some((b) => conflict(a, b))),
        );
        expect([detects(workers), detects(workers.toReversed())]).toEqual([expected, expected]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
