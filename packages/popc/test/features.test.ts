import {
  BOOL,
  concat,
  defineVertex,
  FLOAT,
  Float16Array,
  HALF,
  INT,
  Input,
  LONGLONG,
  Output,
  Repeat,
  SHORT,
  UNSIGNED_INT,
  Vector,
} from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness, seededRandom } from "@emu/testing";
import { beforeAll, expect, it } from "vitest";
import { attempt, codelet, describeWithClang, execute, onTile } from "./support.js";

describeWithClang("what a C++ vertex can use", (compile) => {
  let codelets: ReturnType<typeof compile>;
  beforeAll(() => {
    codelets = compile([codelet("features.cpp"), codelet("scale.c")]);
  });
  const harness = (tiles = 4) => {
    const h = new Harness(tiles);
    h.graph.addCodelets(codelets);
    return h;
  };
  const EVERY = "outer::inner::Every<int,4,false>";

  it("finds each class that has a compute, with its fields and constraints", () => {
    expect(codelets.warnings).toBe("");
    expect([...codelets].map(({ name, kind }) => `${kind} ${name}`)).toEqual([
      `supervisor ${EVERY}`,
      "vertex Library",
      "vertex Halves",
      "vertex Round",
      "multi Workers",
      "vertex Clock",
      "vertex Talk",
    ]);
    const [{ fields, constraints }] = codelets;
    expect(
      fields.map(({ name, access, form, type, align }) => `${name} ${access} ${form} ${type} ${align}`),
    ).toEqual([
      "a input vector int 16",
      "b inout vector int 32",
      "c input list short 2",
      "d output list bool 1",
      "e input scalar long long 8",
      "f state vector unsigned int 4",
      "g state scalar unsigned char 1",
      "h state scalar unsigned int 4",
    ]);
    expect(constraints.map(({ unit, first, second }) => [unit, first.name, second.name])).toEqual([
      ["elem", "a", "b"],
      ["region", "a", "c"],
    ]);
  });

  it("binds every kind of field, and keeps state from run to run", () => {
    const h = harness();
    const [b, d] = [onTile(h.graph, INT, [1], 0, [0]), onTile(h.graph, BOOL, [2], 2)];
    const fields = {
      a: h.input(INT, [1], [1]),
      b,
      c: h.input(SHORT, [2, 3], [0, 0, 0, 0, 0, 10]),
      d,
      e: h.input(LONGLONG, [], [1000n]),
      f: [0, 100],
      g: 1,
      h: 5,
    };
    h.prog.add(new Repeat(2, execute(h.graph, EVERY, [[1, fields]])));
    expect(h.run([b, d]).outputs).toEqual([[2 * 1111 + 5 + 6], [1, 0]]);
  });

  it("links libc, libm, libc++ and a C file", () => {
    const h = harness();
    const out = onTile(h.graph, FLOAT, [7], 1);
    h.prog.add(execute(h.graph, "Library", [[1, { in: h.input(FLOAT, [3], [2.5, 1, 2]), out }]]));
    expect(h.read(out)).toEqual([2, 4, 5, 3, Math.fround(Math.E), 0.5, 2]);
  });

  it.each([
    ["infinity", Infinity],
    ["saturate", 65504],
    ["nan", Number.NaN],
  ])("computes with halves, which overflow to %s", (halfOverflow, overflowed) => {
    const h = harness();
    const out = onTile(h.graph, HALF, [8], 0);
    h.prog.add(
      execute(h.graph, "Halves", [
        [
          0,
          {
            big: onTile(h.graph, HALF, [], 0, [2048]),
            in: onTile(h.graph, HALF, [4], 0, [1, 2, 9, 16]),
            out,
          },
        ],
      ]),
    );
    expect(h.read(out, { halfOverflow })).toEqual([
      ...Float16Array.of(1, Math.SQRT2, 3, -4, 2048, overflowed, 1 + 2 ** -10, 2048 / 3),
    ]);
    expect(
      attempt(h.graph, h.prog, { halfOverflow, floatingPointChecks: true }).error.findings,
    ).toMatchObject([{ code: "floating-point", index: 5 }]);
  });

  it.each([false, true])("rounds to half as a TypeScript vertex does (stochastically: %s)", (stochastic) => {
    const Twin = defineVertex({
      name: "Twin",
      fields: { in: Input(Vector(FLOAT)), out: Output(Vector(HALF)) },
      compute(v) {
        for (let i = 0; i < v.in.length; i++) v.out[i] = v.in[i];
      },
    });
    const next = seededRandom(1);
    const values = [
      0,
      -0,
      Number.NaN,
      2049,
      2051,
      65519,
      65520,
      2 ** -25,
      ...range(2000).map(() => (next() - 0.5) * 2 ** (next() * 48 - 28)),
    ];
    const [compiled, scripted] = ["Round", Twin].map((type) => {
      const h = harness();
      const out = onTile(h.graph, HALF, [values.length], 1);
      h.prog.add(execute(h.graph, type, [[1, { in: h.input(FLOAT, [values.length], values), out }]]));
      return h.read(out, { "prng.enableStochasticRounding": stochastic });
    });
    expect(compiled).toEqual(scripted);
  });

  it("tells a worker its number and its tile", () => {
    const h = harness();
    const out = onTile(h.graph, UNSIGNED_INT, [8], 0);
    h.prog.add(execute(h.graph, "Workers", [[3, { out }]]));
    expect(h.read(out)).toEqual([30, 31, 32, 33, 34, 35, 30, 31]);
  });

  it("has a cycle counter that rises", () => {
    const h = harness();
    const times = [0, 1].map(() => onTile(h.graph, UNSIGNED_INT, [2], 0));
    for (const out of times) h.prog.add(execute(h.graph, "Clock", [[0, { out }]]));
    const values = h.read(concat(times));
    for (const i of [1, 2, 3]) expect(values[i]).toBeGreaterThan(values[i - 1]);
  });

  it.each([{ threads: 1 }, { threads: 3 }, { check: true }])(
    "prints in tile order, up to an assert that fails, with %o",
    (options) => {
      const { graph } = harness(64);
      const talk = (tile) => [
        tile,
        {
          in: onTile(graph, FLOAT, [2000], tile, new Float32Array(2000).fill(tile === 40 ? -1 : tile)),
          out: onTile(graph, FLOAT, [2000], tile),
        },
      ];
      const { printed, error } = attempt(
        graph,
        execute(graph, "Talk", range(64).reverse().map(talk)),
        options,
      );
      expect(printed).toEqual(range(41).map((tile) => `[tile ${tile}] ${tile === 40 ? -1 : tile} is first`));
      expect(error.message).toMatch(/on tile 40: assert\(in\[0\] >= 0\) failed \(.*features\.cpp:\d+\)/);
    },
  );
});
