import { describe, expect, test } from "vitest";
import * as P from "../src/index.js";
import { constant, forManyChoices, graphOf, oneVertex, run, thrownBy, variable } from "./support.js";
import { scatterOverTiles } from "./view-oracle.js";

const { Copy, Engine, Execute, FLOAT, HALF, Input, Output, Sequence, Vector, WriteUndef } = P;
const bytesOn = (graph, steps, tile = 0) =>
  new Engine(graph, new Sequence(steps)).getProfile().memory.byTile[tile];

describe.each([1, 4, 1472])("on %i tiles", (tiles) => {
  test("pieces that are live together never share a byte, and no tile needs more than all its pieces", () => {
    forManyChoices(tiles, 100, (below) => {
      const graph = graphOf(tiles);
      const tensors = Array.from({ length: 2 + below(10) }, () => graph.addVariable(HALF, [1 + below(200)]));
      for (const tensor of tensors) scatterOverTiles(graph, tensor, below);
      // The oracle: what each step reads, writes, and writes whole.
      const steps = Array.from({ length: 1 + below(20) }, () => {
        const read = below(tensors.length);
        const written = (read + 1 + below(tensors.length - 1)) % tensors.length;
        const length = below(4) ? tensors[written].dim(0) : 1;
        const copy = new Copy(
          tensors[read].broadcast(length, 0).slice(0, length),
          tensors[written].slice(0, length),
        );
        return { read, written, whole: length === tensors[written].dim(0), copy };
      });
      const readFirst = (id, from) =>
        steps.slice(from).find((step) => step.read === id || (step.written === id && step.whole))?.read ===
        id;
      const live = (id, at) => readFirst(id, 0) || readFirst(id, at) || steps[at].written === id;
      const together = (a, b) => steps.some((_, at) => live(a, at) && live(b, at));

      const { plan, allocation } = P.compileGraph(graph, new Sequence(steps.map((step) => step.copy))).parts
        .compiled;
      const pieces = Array.from(plan.pieces.tiles, (tile, i) => ({
        tile,
        id: plan.pieces.holders[i],
        begin: allocation.offsets[i],
        end: allocation.offsets[i] + plan.pieces.bytes[i],
      }));
      for (const a of pieces) {
        const neighbours = pieces.filter((b) => b.tile === a.tile);
        expect(
          neighbours.filter((b) => b !== a && a.begin < b.end && b.begin < a.end && together(a.id, b.id)),
        ).toEqual([]);
        expect(a.begin % 8).toBe(0);
        expect(a.begin).toBeGreaterThanOrEqual(allocation.dataBegin[a.tile]);
        expect(a.end).toBeLessThanOrEqual(allocation.bytesByTile[a.tile]);
        expect(allocation.bytesByTile[a.tile]).toBeLessThanOrEqual(
          neighbours.reduce((sum, b) => sum + b.end - b.begin + 8, allocation.dataBegin[a.tile]),
        );
      }
    });
  });
});

function chain(link) {
  const graph = graphOf();
  const tensors = Array.from({ length: 10 }, () => variable(graph, FLOAT, [10_000]));
  return bytesOn(
    graph,
    tensors.slice(1).flatMap((tensor, i) => link(tensors[i], tensor)),
  );
}

test("variables whose lifetimes don't meet share addresses", () => {
  expect(chain((from, to) => [new Copy(from, to)])).toBeLessThan(3.1 * 40_000);
});

test("a partial write ends no lifetime, but WriteUndef does", () => {
  const halves = (from, to) =>
    [0, 5000].map((at) => new Copy(from.slice(at, at + 5000), to.slice(at, at + 5000)));
  expect(chain(halves)).toBeGreaterThan(9 * 40_000);
  expect(chain((from, to) => [new WriteUndef(to), ...halves(from, to)])).toBeLessThan(3.1 * 40_000);
});

test("a function's variables are dead between its calls", () => {
  const graph = graphOf();
  const source = constant(graph, FLOAT, 1).reshape([1]).broadcast(10_000, 0);
  const fill = () => new Copy(source, variable(graph, FLOAT, [10_000]));
  const call = new P.Call(graph.addFunction(fill()));
  expect(bytesOn(graph, [call, fill(), call])).toBeLessThan(41_000);
});

test("calls that nest exponentially still compile", () => {
  const graph = graphOf();
  let body = new Copy(constant(graph, FLOAT, [1]), variable(graph, FLOAT, [1]));
  for (let depth = 0; depth < 40; depth++)
    body = new Sequence([0, 1].map(() => new P.Call(graph.addFunction(body))));
  expect(bytesOn(graph, [body])).toBeLessThan(100);
});

describe("elem() constraints", () => {
  const addresses = [];
  const Apart = P.defineVertex({
    name: "Apart",
    fields: { src: Input(Vector(FLOAT)), dst: Output(Vector(FLOAT)) },
    constraints: ["elem(*src) != elem(*dst)"],
    compute(v) {
      addresses.push([v.src.byteOffset, v.dst.byteOffset]);
      for (let i = 0; i < v.dst.length; i++) v.dst[i] = v.src[i] + 1;
    },
  });

  test.each(["two variables", "one variable"])("keep edges of %s in different memory elements", (layout) => {
    const graph = graphOf();
    const both = variable(graph, FLOAT, [2, 2]);
    const [src, dst] = [both.at(0), layout === "one variable" ? both.at(1) : variable(graph, FLOAT, [2])];
    graph.setInitialValue(src, [1, 2]);
    const step = new Execute(oneVertex(graph, Apart, { src, dst }));
    addresses.length = 0;
    expect(run(graph, [step], [dst])).toEqual([[2, 3]]);
    expect(Math.abs(addresses[0][0] - addresses[0][1])).toBeGreaterThan(15_000);
    expect(bytesOn(graph, [step])).toBeGreaterThan(16_384);
  });
});

test("a graph that doesn't fit names the tile, the bytes and the variables, and can run anyway", () => {
  const graph = graphOf();
  const big = variable(graph, FLOAT, [200_000], 3, "big");
  graph.setInitialValue(big, 7);
  graph.createHostRead("last", big.at(199_999));
  const error = thrownBy(() => new Engine(graph, new Sequence()));
  expect(error).toMatchObject({ code: "out-of-memory", tile: 3, bytes: 800_000, available: 638_976 });
  expect(error.message).toMatch(/800000 bytes: "big" \(.*support\.ts:\d+\)/);
  expect(error.profile.memory.byTile).toEqual([0, 0, 0, 800_000]);
  expect([
    ...new Engine(graph, new Sequence(), { "debug.allowOutOfMemory": "true" }).readTensor("last"),
  ]).toEqual([7]);
});

test("a tile that overflows in order of birth may fit in order of size", () => {
  const graph = graphOf(1);
  const tenth = Math.floor(graph.getTarget().getBytesPerTile() / 4 / 10);
  const one = constant(graph, FLOAT, 1);
  // The early tensor leaves a hole that is too small for the late one, below a small tensor that outlives it.
  const [early, small, late] = [4, 1, 6].map((tenths) => variable(graph, FLOAT, [tenths * tenth]));
  const sum = variable(graph, FLOAT, [2]);
  const fill = (to, from) => new Copy(from.flatten().slice(0, 1).broadcast(to.dim(0), 0), to);
  const steps = [
    fill(early, one),
    fill(small, early),
    fill(late, small),
    new Copy(P.concat([small.slice(5, 6), late.slice(9, 10)]), sum),
  ];
  expect(run(graph, steps, [sum])).toEqual([[1, 1]]);
  expect(bytesOn(graph, steps)).toBeLessThan(7.1 * 4 * tenth);
});
