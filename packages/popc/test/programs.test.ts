import { concat, FLOAT, Float16Array, HALF, Repeat, Sequence } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { Harness } from "@emu/testing";
import { beforeAll, expect, it } from "vitest";
import { attempt, codelet, describeWithClang, execute, onTile } from "./support.js";

describeWithClang("programs with C++ codelets", (compile) => {
  let codelets: ReturnType<typeof compile>;
  beforeAll(() => {
    codelets = compile(codelet("programs.cpp"), { flags: "-O3 --target ipu2" });
  });
  const harness = (tiles = 4) => {
    const h = new Harness(tiles);
    h.graph.addCodelets(codelets);
    return h;
  };

  it("sums overlapping slices from several tiles", () => {
    const h = harness();
    const v1 = concat([1, 1.5, 2, 2.5].map((value, tile) => onTile(h.graph, FLOAT, [1], tile, [value])));
    const v2 = concat(range(4).map((tile) => onTile(h.graph, FLOAT, [1], tile)));
    h.prog.add(
      execute(
        h.graph,
        "SumVertex",
        range(4).map((i) => [i, { in: v1.slice(i, 4), out: v2.at(i) }]),
      ),
    );
    expect(h.read(v2)).toEqual([7, 6, 4.5, 2.5]);
  });

  const stencil = ({ graph }, halo) => {
    const [first, second] = [0, 1].map(() => graph.addVariable(FLOAT, [8, 8]));
    const block = (grid, tile, more = 0) => {
      const [y, x] = [(tile >> 1) * 4, (tile & 1) * 4];
      return grid.slice([y, x], [y + 4 + more, x + 4 + more]);
    };
    for (const tile of range(4))
      for (const grid of [first, second]) graph.setTileMapping(block(grid, tile), tile);
    const zeros = (shape) => {
      const constant = graph.addConstant(FLOAT, shape, 0);
      graph.setTileMapping(constant, 0);
      return constant;
    };
    const padded = (grid) =>
      concat([zeros([1, 10]), concat([zeros([8, 1]), grid, zeros([8, 1])], 1), zeros([1, 10])]);
    const step = (from, to) =>
      execute(
        graph,
        "Stencil<float>",
        range(4).map((tile) => [tile, { in: block(padded(from), tile, halo), out: block(to, tile) }]),
      );
    const fill = execute(
      graph,
      "Fill<float>",
      range(4).map((tile) => [tile, { out: block(first, tile).flatten(), value: tile + 1 }]),
    );
    return {
      first,
      second,
      program: new Sequence([fill, new Repeat(1, new Sequence([step(first, second), step(second, first)]))]),
    };
  };

  it("runs a nine-point stencil with halos", () => {
    const h = harness();
    const { first, second, program } = stencil(h, 2);
    h.prog.add(program);
    const summary = (grid) => [...[0, 1, 3, 4, 7].map((i) => grid[i * 9]), grid.reduce((a, b) => a + b)];
    expect(h.run([second, first]).outputs.map(summary)).toEqual(
      [
        [0.4444444, 1, 2, 3, 1.7777778, 134.44444],
        [0.308642, 0.7901235, 2, 3, 1.234568, 118.64198],
      ].map((row) => row.map((value) => expect.closeTo(value, 4))),
    );
  });

  it("names the vertex whose compute returns false", () => {
    const h = harness();
    const { error } = attempt(h.graph, stencil(h, 0).program);
    expect(error.code).toBe("vertex-failed");
    expect(error.message).toMatch(/"Stencil<float>".* on tile 0: its compute returned false/);
  });

  const stream = (type, vector, rounds, tiles, options = {}) => {
    const h = harness(tiles);
    const size = 8;
    const [a, b, c] = [0.1, 0.2, 0].map((value) =>
      range(tiles).map((tile) => onTile(h.graph, type, [6, size], tile, new Array(6 * size).fill(value))),
    );
    const each = (name, connect) =>
      execute(
        h.graph,
        name,
        range(tiles).flatMap((tile) =>
          range(6).map((worker) => [tile, connect((array) => array[tile].at(worker))]),
        ),
      );
    const kernel = (op, out, x, y) =>
      each(`stream::Kernel<stream::Op::${op},${type},${vector}>`, (own) => ({
        x: own(x),
        y: own(y),
        out: own(out),
        size,
        alpha: 0.4,
      }));
    const sums = range(tiles).map((tile) => onTile(h.graph, FLOAT, [6], tile));
    const dot = onTile(h.graph, FLOAT, [], tiles - 1);
    h.prog.add(
      new Repeat(
        rounds,
        new Sequence([
          kernel("Copy", c, a, a),
          kernel("Multiply", b, c, c),
          kernel("Add", c, a, b),
          kernel("Triad", a, b, c),
        ]),
      ),
    );
    h.prog.add(each(`stream::Dot<${type}>`, (own) => ({ x: own(a), y: own(b), sum: own(sums) })));
    h.prog.add(execute(h.graph, "SumVertex", [[tiles - 1, { in: concat(sums), out: dot }]]));
    return h
      .run([concat(a), concat(b), concat(c), dot], options)
      .outputs.map((values) => [...new Set(values)]);
  };

  it.each(["float", "float2"])("runs STREAM on %s", (vector) => {
    const [a, b, c, [dot]] = stream(FLOAT, vector, 100, 2);
    expect([a, b, c]).toEqual(
      [0.00168703636, 0.000702931837, 0.00246026134].map((value) => [Math.fround(value)]),
    );
    expect(dot / (96 * a[0] * b[0])).toBeCloseTo(1, 5);
  });

  it("runs STREAM on many tiles, with threads", () => {
    expect(stream(FLOAT, "float2", 1, 256, { threads: 3 }).slice(0, 3)).toEqual(
      [0.0960000008, 0.0400000028, 0.140000001].map((value) => [Math.fround(value)]),
    );
  });

  it.each(["half", "half4"])("rounds every operation of STREAM on %s", (vector) => {
    const half = (value) => Float16Array.of(value)[0];
    let [a, b, c] = [half(0.1), 0, 0];
    for (let round = 0; round < 20; round++) {
      b = half(half(0.4) * a);
      c = half(a + b);
      a = half(b + half(half(0.4) * c));
    }
    expect(stream(HALF, vector, 20, 2).slice(0, 3)).toEqual([[a], [b], [c]]);
  });
});
