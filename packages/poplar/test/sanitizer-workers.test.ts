import { describe, expect } from "vitest";
import { BOOL, defineVertex, Field, FLOAT, HALF, INT, InOut, Input, Vector } from "../src/index.js";
import { apply, copy, execute, given, plant, unary } from "./planted.js";

describe("the workers of a multi vertex", () => {
  const multi = (graph, compute, type = FLOAT) =>
    apply(graph, compute, { kind: "multi", type, values: new Array(24).fill(1) });

  plant(
    "all write one element",
    { code: "write-race", workers: [0, 1], field: "out", count: 5, at: "? 0 : workerId" },
    (graph, bug) =>
      multi(graph, (v, { workerId }) => {
        v.out[bug ? 0 : workerId] = 1;
      }),
  );
  for (const [neighbour, step] of [
    ["earlier", 5],
    ["later", 1],
  ]) {
    plant(
      `one reads what the ${neighbour} one writes`,
      { code: "read-write-race", field: "out" },
      (graph, bug) =>
        multi(graph, (v, { workerId }) => {
          if (workerId === 2) v.out[2] = (bug ? v.out : v.in)[(2 + step) % 6];
          else v.out[workerId] = 1;
        }),
    );
  }
  plant("a shift in place, through two fields", { code: "read-write-race" }, (graph, bug) => {
    const x = given(graph, FLOAT, new Array(7).fill(1));
    const Shift = unary(
      (v, { workerId }) => {
        v.out[workerId] = v.in[workerId + Number(bug)];
      },
      FLOAT,
      "multi",
    );
    return execute(graph, Shift, { in: x, out: x });
  });
  for (const type of [HALF, BOOL]) {
    plant(
      `interleaved elements of ${type}`,
      { code: "subword-race", workers: [0, 1], index: 1 },
      (graph, bug) =>
        multi(
          graph,
          (v, { workerId }) => {
            for (let i = 0; i < 4; i++) v.out[bug ? 6 * i + workerId : 4 * workerId + i] = 1;
          },
          type,
        ),
    );
  }
  plant("state that all assign", { code: "write-race", field: "last" }, (graph, bug) => {
    const Last = defineVertex({
      name: "Last",
      kind: "multi",
      fields: { last: Field(INT) },
      compute(v, { workerId }) {
        if (bug || workerId === 3) v.last = workerId;
      },
    });
    return execute(graph, Last, { last: 0 });
  });
});

describe("a supervisor's workers", () => {
  const Mover = unary(copy);
  const supervise = (graph, compute) => apply(graph, compute, { kind: "supervisor" });
  const part = (v, begin, end) => ({ in: v.in.subarray(begin, end), out: v.out.subarray(begin, end) });

  plant(
    "it reads a result too soon",
    { code: "missing-sync", field: "out", workers: [0], at: "= v.out[0]" },
    (graph, bug) =>
      supervise(graph, (v, tile) => {
        tile.run(Mover, part(v, 0, 2));
        if (!bug) tile.sync();
        v.out[3] = v.out[0];
        tile.sync();
      }),
  );
  plant("it changes what a worker is reading", { code: "missing-sync", index: 0 }, (graph, bug) =>
    supervise(graph, (v, tile) => {
      v.out[0] = 1;
      tile.run(Mover, { in: v.out.subarray(0, 1), out: v.out.subarray(1, 2) });
      v.out[bug ? 0 : 2] = 2;
      tile.sync();
    }),
  );
  plant("it returns with no sync", { code: "missing-sync", at: "tile.run(Mover, v)" }, (graph, bug) =>
    supervise(graph, (v, tile) => {
      tile.run(Mover, v);
      if (!bug) tile.sync();
    }),
  );
  plant("runAll after run", { code: "workers-busy", at: "runAll" }, (graph, bug) =>
    supervise(graph, (v, tile) => {
      tile.run(Mover, v);
      if (!bug) tile.sync();
      tile.runAll(Mover, part(v, 0, 0));
      tile.sync();
    }),
  );
  plant("the seventh launch meets the first", { code: "write-race", workers: [0, 0] }, (graph, bug) =>
    supervise(graph, (v, tile) => {
      for (let i = 0; i < 7; i++) {
        tile.run(Mover, part(v, 0, i % 6 === 0 ? 1 : 0));
        if (!bug || i === 6) tile.sync();
      }
    }),
  );
  plant("a worker writes what it was lent as an Input", { code: "input-write", field: "out" }, (graph, bug) =>
    supervise(graph, (v, tile) => {
      tile.run(
        unary((w) => {
          (bug ? w.in : w.out)[0] = 1;
        }),
        { in: v.out, out: v.out },
      );
      tile.sync();
    }),
  );
  plant(
    "a worker's vectors start at an odd element",
    { code: "misaligned", field: "in", index: 1, at: "tile.run(Pairs" },
    (graph, bug) => {
      const Pairs = defineVertex({
        name: "Pairs",
        fields: { pairs: Input(Vector(FLOAT, { align: 8 })) },
        compute() {},
      });
      return supervise(graph, (v, tile) => {
        tile.run(Pairs, { pairs: v.in.subarray(bug ? 1 : 2) });
        tile.sync();
      });
    },
  );
});

describe("the defects of PopLibs' SequenceSlice", () => {
  const Slice = (compute, type) =>
    defineVertex({
      name: "Slice",
      kind: "supervisor",
      fields: { src: Input(Vector(type)), dst: InOut(Vector(type)) },
      compute,
    });
  const slice = (graph, type, compute) =>
    execute(graph, Slice(compute, type), {
      src: given(graph, type, [1, 2, 3, 4, 5, 6], "src"),
      dst: given(graph, type, [0, 0, 0, 0, 0, 0], "dst"),
    });

  plant(
    "an end clip that forgets the skipped rows",
    { code: "out-of-bounds", field: "dst", index: 6 },
    (graph, bug) =>
      slice(graph, FLOAT, (v) => {
        const [srcFirst, srcOffset, dstOffset] = [2, 0, 2];
        const skip = srcFirst - srcOffset;
        const count = Math.min(6 - skip, v.dst.length - dstOffset - (bug ? 0 : skip));
        for (let i = 0; i < count; i++) v.dst[dstOffset + skip + i] = v.src[i];
      }),
  );
  plant(
    "a negative count that runs away",
    { code: "out-of-bounds", field: "dst", index: 7, message: expect.stringContaining("at least") },
    (graph, bug) =>
      slice(graph, FLOAT, (v) => {
        const count = v.dst.length - 7;
        if (bug ? count === 0 : count <= 0) return;
        for (let i = 0; i !== count; i++) v.dst[7 + i] = 0;
      }),
  );
  plant(
    "a pipelined loop that reads ahead",
    { code: "out-of-bounds", field: "src", index: 6, count: 2 },
    (graph, bug) =>
      slice(graph, HALF, (v) => {
        let pair = [v.src[0], v.src[1]];
        for (let i = 0; i < 6; i += 2) {
          [v.dst[i], v.dst[i + 1]] = pair;
          if (bug || i < 4) pair = [v.src[i + 2], v.src[i + 3]];
        }
      }),
  );
  plant(
    "adjacent slices of odd length",
    { code: "subword-race", field: "dst", index: 3, workers: [0, 1] },
    (graph, bug) =>
      slice(graph, HALF, (v, tile) => {
        for (const at of [0, 3]) {
          tile.run(unary(copy, HALF), { in: v.src.subarray(at, at + 3), out: v.dst.subarray(at, at + 3) });
          if (!bug) tile.sync();
        }
        tile.sync();
      }),
  );
});
