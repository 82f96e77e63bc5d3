import { describe, expect, it } from "vitest";
import {
  AbortOnCondition,
  BOOL,
  Copy,
  concat,
  defineVertex,
  Engine,
  Execute,
  Field,
  FLOAT,
  HALF,
  If,
  INT,
  Input,
  LONGLONG,
  Output,
  Repeat,
  RepeatWhileTrue,
  Sequence,
  Vector,
  VectorList,
  WriteUndef,
} from "../src/index.js";
import { apply, copy, execute, FOUR, findingsOf, given, plant, runChecked, unary } from "./planted.js";
import { constant, forManyChoices, graphOf, thrownBy, variable } from "./support.js";

const Consume = defineVertex({
  name: "Consume",
  fields: { in: Input(Vector(FLOAT)), out: Output(Vector(FLOAT)) },
  compute: copy,
});
const consume = (graph, x) => execute(graph, Consume, { in: x, out: variable(graph, FLOAT, x.shape()) });

describe("bounds", () => {
  plant(
    "a loop that goes one too far",
    { code: "out-of-bounds", field: "in", index: 4, variable: "x", tile: 0, at: "sum += v.in[i]" },
    (graph, bug) =>
      apply(graph, (v) => {
        let sum = 0;
        for (let i = 0; i < v.in.length + Number(bug); i++) sum += v.in[i];
        v.out[0] = sum;
      }),
  );
  plant(
    "a write before the start",
    { code: "out-of-bounds", field: "out", index: -1, at: "v.out[bug" },
    (graph, bug) =>
      apply(graph, (v) => {
        v.out[bug ? -1 : 0] = 1;
      }),
  );
  plant("an index with a fraction", { code: "out-of-bounds", field: "in", at: "3 / 2" }, (graph, bug) =>
    apply(graph, (v) => {
      v.out[0] = v.in[bug ? 3 / 2 : 1];
    }),
  );
  plant("an index that is undefined", { code: "out-of-bounds", field: "in" }, (graph, bug) =>
    apply(graph, (v) => {
      v.out[0] = v.in[bug ? v.typo : 1];
    }),
  );
  plant(
    "past a subarray, though within its edge",
    { code: "out-of-bounds", index: 3, element: 3 },
    (graph, bug) =>
      apply(graph, (v) => {
        v.out[0] = v.in.subarray(1, 3)[bug ? 2 : 1];
      }),
  );
  plant("64-bit elements", { code: "out-of-bounds", index: 2 }, (graph, bug) =>
    apply(
      graph,
      (v) => {
        v.out[0] = v.in[bug ? 2 : 1] + 1n;
      },
      { type: LONGLONG, values: [1n, 2n] },
    ),
  );
  plant(
    "a short row of a list",
    { code: "out-of-bounds", field: "rows", row: 1, index: 2, variable: "short" },
    (graph, bug) => {
      const Rows = defineVertex({
        name: "Rows",
        fields: { rows: Input(VectorList(FLOAT)) },
        compute: (v) => v.rows.map((row) => row[bug ? 2 : 1]),
      });
      return execute(graph, Rows, {
        rows: [given(graph, FLOAT, FOUR), given(graph, FLOAT, [1, 2], "short", 1)],
      });
    },
  );
  plant("a vector of state", { code: "out-of-bounds", field: "taps", index: 2 }, (graph, bug) => {
    const Taps = defineVertex({
      name: "Taps",
      fields: { taps: Field(Vector(INT)) },
      compute: (v) => v.taps[bug ? 2 : 1],
    });
    return execute(graph, Taps, { taps: [1, 2] });
  });
  plant(
    "an edge that is kept for the next run",
    { code: "out-of-bounds", field: "in", at: "kept[0]" },
    (graph, bug) => {
      let kept: number[];
      return new Repeat(
        2,
        apply(graph, (v) => {
          kept ??= bug ? v.in : [...v.in];
          v.out[0] = kept[0];
        }),
      );
    },
  );
  plant(
    "an Input used as scratch",
    { code: "input-write", field: "in", index: 2, element: 2, at: "[2] = 0" },
    (graph, bug) =>
      apply(graph, (v) => {
        (bug ? v.in : v.out)[2] = 0;
      }),
  );

  it("refuses an edge once the run is over", () => {
    let kept: number[];
    runChecked((graph) =>
      apply(graph, (v) => {
        kept = v.out;
      }),
    );
    expect(thrownBy(() => kept[0]).message).toContain("after its compute has returned");
  });

  it("leaves memory as it was, and reports the same on the next run", () => {
    const graph = graphOf();
    const x = given(graph, FLOAT, FOUR);
    graph.createHostRead("x", x);
    const Wild = unary((v) => {
      v.in[0] = 9;
      v.out[1] = 9;
    });
    const engine = new Engine(graph, execute(graph, Wild, { in: x.slice(0, 1), out: x.slice(1, 2) }), {
      check: true,
    });
    const [first, second] = [0, 1].map(() => thrownBy(() => engine.run()).findings);
    expect(first.map(({ code }) => code)).toEqual(["out-of-bounds", "input-write"]);
    expect(second).toEqual(first);
    expect([...engine.readTensor("x")]).toEqual(FOUR);
  });

  it("makes one finding of one bug on every tile", () => {
    const Over = unary((v) => {
      v.out[0] = v.in[1];
    });
    const findings = findingsOf(
      (graph) => {
        const cs = graph.addComputeSet("all");
        for (let tile = 0; tile < 1472; tile++)
          graph.setTileMapping(
            graph.addVertex(cs, Over, {
              in: constant(graph, FLOAT, [1], tile),
              out: variable(graph, FLOAT, [1], tile),
            }),
            tile,
          );
        return new Execute(cs);
      },
      {},
      1472,
    );
    expect(findings).toMatchObject([
      { code: "out-of-bounds", tile: 0, count: 1472, vertex: "Unary", computeSet: "all" },
    ]);
    expect(findings[0].message).toContain("reads in[1], but its length is 1.");
    expect(findings[0].message).toContain("1472 times, on 1472 tiles");
  });
});

describe("uninitialised bytes", () => {
  const code = "uninitialised-read";
  const maybe = (graph, bug, type = FLOAT, values = FOUR, tile = 0) =>
    bug ? variable(graph, type, [values.length], tile, "x") : given(graph, type, values, "x", tile);

  plant(
    "a variable that nothing wrote",
    { code, variable: "x", element: 0, count: 4, at: "= v.in[i]" },
    (graph, bug) => consume(graph, maybe(graph, bug)),
  );
  plant("a sum into an Output", { code, field: "out", variable: "y", at: "+= value" }, (graph, bug) =>
    execute(
      graph,
      unary((v) => {
        if (!bug) v.out[0] = 0;
        for (const value of v.in) v.out[0] += value;
      }),
      { in: given(graph, FLOAT, FOUR), out: given(graph, FLOAT, [0], "y") },
    ),
  );
  plant("carried by a Copy between tiles", { code, variable: "copy" }, (graph, bug) => {
    const target = given(graph, FLOAT, FOUR, "copy");
    return [new Copy(maybe(graph, bug, FLOAT, FOUR, 2), target), consume(graph, target)];
  });
  plant(
    "carried by the exchange, in a shuffled view",
    { code, index: 5, variable: "grid", element: 2, count: 1 },
    (graph, bug) => {
      const grid = variable(graph, FLOAT, [2, 3], 3, "grid");
      graph.setInitialValue(grid.at(1), [1, 2, 3]);
      graph.setInitialValue(grid.at(0).slice(0, bug ? 2 : 3), bug ? [1, 2] : [1, 2, 3]);
      return consume(graph, concat([given(graph, FLOAT, [0]), grid.transpose().flatten()]));
    },
  );
  plant("after WriteUndef", { code, element: 2, count: 2 }, (graph, bug) => {
    const x = given(graph, FLOAT, FOUR);
    return [new WriteUndef(x.slice(2, 4)), consume(graph, bug ? x : x.slice(0, 2))];
  });
  plant(
    "an element that a vertex on another tile skipped",
    { code, variable: "y", element: 3 },
    (graph, bug) => {
      const y = given(graph, FLOAT, FOUR, "y", 1);
      const Most = unary((v) => copy({ in: v.in, out: v.out.subarray(0, bug ? 3 : 4) }));
      return [execute(graph, Most, { in: given(graph, FLOAT, FOUR), out: y }), consume(graph, y)];
    },
  );
  plant("memory that another variable has used", { code, variable: "second", element: 1 }, (graph, bug) => {
    const [first, second] = ["first", "second"].map((name) => variable(graph, FLOAT, [4], 0, name));
    const x = given(graph, FLOAT, FOUR);
    const count = bug ? 1 : 4;
    return [
      new Copy(x, first),
      consume(graph, first),
      new WriteUndef(second),
      new Copy(x.slice(0, count), second.slice(0, count)),
      consume(graph, second),
    ];
  });
  plant("the predicate of an If", { code, variable: "x", tile: 2, at: "new If" }, (graph, bug) => {
    return new If(maybe(graph, bug, BOOL, [1], 2).at(0), new Sequence(), new Sequence());
  });
  plant(
    "the predicate of a loop",
    { code, variable: "x" },
    (graph, bug) => new RepeatWhileTrue(new Sequence(), maybe(graph, bug, INT, [0]).at(0), new Sequence()),
  );
  plant(
    "the predicate of an abort",
    { code, variable: "x" },
    (graph, bug) => new AbortOnCondition(maybe(graph, bug, INT, [0]).at(0)),
  );

  it("lets a vertex read an Input that is also its Output", () => {
    runChecked((graph) => {
      const x = given(graph, FLOAT, FOUR);
      return [execute(graph, unary(copy), { in: x, out: x }), consume(graph, x)];
    });
  });

  it("takes a host write as a value, and lets the host read anything", () => {
    const graph = graphOf();
    const x = variable(graph, FLOAT, [8, 8]);
    const column = x.transpose().slice(0, 7).flatten();
    graph.createHostWrite("some", column);
    graph.createHostRead("all", x);
    const engine = new Engine(graph, [consume(graph, column), consume(graph, x.flatten())], { check: true });
    expect(engine.readTensor("all")).toHaveLength(64);
    engine.writeTensor("some", new Float32Array(56));
    engine.run(0);
    expect(thrownBy(() => engine.run(1)).findings).toMatchObject([{ code, element: 7, count: 8 }]);
  });
});

describe("floatingPointChecks", () => {
  const code = "floating-point";
  const options = { floatingPointChecks: true };
  const each = (graph, f, values, type = FLOAT) =>
    apply(
      graph,
      (v) => {
        for (let i = 0; i < v.in.length; i++) v.out[i] = f(v.in[i]);
      },
      { values, type },
    );

  plant(
    "the root of a negative number",
    { code, variable: "y", element: 1, computeSet: "cs" },
    (graph, bug) => each(graph, Math.sqrt, [1, bug ? -1 : Number.NaN]),
    options,
  );
  plant(
    "a division by zero",
    { code, message: expect.stringContaining("an infinity") },
    (graph, bug) => each(graph, (x) => 1 / x, [bug ? 0 : 1]),
    options,
  );
  plant(
    "infinity less itself",
    { code, message: expect.stringContaining("a NaN") },
    (graph, bug) => each(graph, (x) => x - (bug ? Infinity : 1), [Infinity]),
    options,
  );
  for (const halfOverflow of ["infinity", "saturate", "nan"]) {
    plant(
      `a half overflow to ${halfOverflow}`,
      { code, element: 0, message: expect.stringContaining("half overflow") },
      (graph, bug) => each(graph, (x) => x + (bug ? 16 : 15), [65504], HALF),
      { ...options, halfOverflow },
    );
  }
  plant(
    "an infinity that saturates",
    { code },
    (graph, bug) => each(graph, (x) => 1 / x, [bug ? 0 : 1], HALF),
    { ...options, halfOverflow: "saturate" },
  );

  it("is silent about a fill, and when it is not asked for", () => {
    const Fill = defineVertex({
      name: "Fill",
      fields: { out: Output(FLOAT) },
      compute(v) {
        v.out[0] = -Infinity;
      },
    });
    runChecked((graph) => execute(graph, Fill, { out: variable(graph, FLOAT, []) }), options);
    runChecked((graph) => each(graph, Math.sqrt, [-1]));
  });
});

it("names the element behind any index of a view, however the view is gathered", () => {
  forManyChoices(5, 60, (below) => {
    const graph = graphOf();
    const x = graph.addVariable(FLOAT, [3, 4, 5], "x");
    for (let at = 0, end = 0; at < 60; at = end) {
      end = Math.min(60, at + 1 + below(30));
      graph.setTileMapping(x.flatten().slice(at, end), below(3));
    }
    graph.setInitialValue(
      x,
      Array.from({ length: 60 }, (_, i) => i),
    );
    const views = [
      x.at(below(3)).at(below(4)),
      x.dimShuffle([2, 0, 1]),
      x.reverse(below(3)).subSample(2, below(3)),
      x.at(1).broadcast(2, 1),
    ];
    const view = views[below(views.length)].flatten();
    const index = below(view.numElements());
    let element = -1;
    const Poke = unary((v) => {
      element = v.in[index];
      v.in[index] = 0;
    });
    const engine = new Engine(graph, execute(graph, Poke, { in: view, out: variable(graph, FLOAT, [1]) }), {
      check: true,
    });
    expect(thrownBy(() => engine.run()).findings).toMatchObject([
      { code: "input-write", variable: "x", index, element },
    ]);
  });
});

it("follows uninitialised bytes through a remote buffer, until the host writes the row", () => {
  const graph = graphOf();
  const buffer = graph.addRemoteBuffer("rows", FLOAT, 4, 2);
  const [unset, back] = ["unset", "back"].map((name) => variable(graph, FLOAT, [4], 0, name));
  const load = new Sequence([new Copy(buffer, back), consume(graph, back)]);
  const engine = new Engine(graph, [new Copy(unset, buffer), load], { check: true });
  engine.run(1);
  engine.run(0);
  engine.copyToRemoteBuffer(FOUR, "rows", 1);
  expect(thrownBy(() => engine.run(1)).findings).toMatchObject([
    { code: "uninitialised-read", variable: "back" },
  ]);
  engine.copyToRemoteBuffer(FOUR, "rows", 0);
  engine.run(1);
});
