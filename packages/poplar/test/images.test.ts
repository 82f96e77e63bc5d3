/** Each IPU has a memory of its own. The oracle is plain indexing. */
import { expect, onTestFinished, test, vi } from "vitest";
import { linkFor } from "../src/engine/choose-link.js";
import { readEngineOptions } from "../src/engine/options.js";
import * as P from "../src/index.js";
import { distributedFactor, joinJob } from "../src/internal/base.js";
import { constant, forManyChoices, graphOf, oneVertex, thrownBy, variable } from "./support.js";

const { Copy, Engine, Execute, FLOAT, INT, Sequence } = P;

/** Views of a [rows, columns] matrix, each with where it finds its element `i`. */
const viewsOf = (rows, columns) => [
  [(t) => t, (i) => i],
  [(t) => t.transpose(), (i) => (i % rows) * columns + Math.floor(i / rows)],
  [(t) => t.reverse(0), (i) => (rows - 1 - Math.floor(i / columns)) * columns + (i % columns)],
  [(t) => t.reverse(1), (i) => i - 2 * (i % columns) + columns - 1],
];

test("long runs, short runs and more than a gate holds all cross between IPUs, and reach the host", () => {
  forManyChoices(2, 30, (below) => {
    const graph = graphOf(2, 3);
    const [rows, columns] = [
      [150, 600],
      [600, 150],
      [6, 5],
    ][below(3)];
    const [source, destination] = [0, 1].map(() => {
      const tensor = graph.addVariable(INT, [rows, columns]);
      const axis = below(2);
      const cut = below(3) === 0 ? 0 : below(tensor.dim(axis));
      graph.setTileMapping(tensor.slice(0, cut, axis), below(6));
      graph.setTileMapping(tensor.slice(cut, tensor.dim(axis), axis), below(6));
      return tensor;
    });
    const [written, copied, read] = [0, 1, 2].map(() => viewsOf(rows, columns)[below(4)]);
    graph.createHostWrite("in", written[0](source));
    graph.createHostRead("out", read[0](destination));
    const given = Int32Array.from({ length: rows * columns }, (_, i) => i);
    const held = given.slice();
    for (const i of given) held[written[1](i)] = i;
    const expected = given.map((i) => held[copied[1](read[1](i))]);

    const executable = P.compileGraph(graph, new Copy(copied[0](source), destination));
    for (const options of [{ threads: 1 }, { threads: 2 }, { check: true }]) {
      const engine = new Engine(executable, options);
      engine.writeTensor("in", given);
      engine.run();
      expect(engine.readTensor("out").findIndex((value, i) => value !== expected[i])).toBe(-1);
      engine.dispose();
    }
  });
});

const Sum = P.defineVertex({
  name: "Sum",
  fields: { in: P.Input(P.Vector(INT)), bias: P.Field(INT), out: P.Output(INT) },
  cycles: (v) => 100 * v.bias,
  compute(v) {
    v.out[0] = [...v.in].reduce((a, b) => a + b, v.bias);
  },
});

test.each([4, 1000])("the shadows of %i elements cross with them", (length) => {
  const graph = graphOf(1, 2);
  const x = variable(graph, INT, [length], 0, "x");
  const fill = new Copy(constant(graph, INT, [1]).broadcast(length - 1, 0), x.slice(0, length - 1));
  const cs = oneVertex(graph, Sum, { in: x, bias: 0, out: variable(graph, INT, [], 1) }, 1);
  const error = thrownBy(() =>
    new Engine(graph, new Sequence([fill, new Execute(cs)]), { check: true }).run(),
  );
  expect(error.findings).toMatchObject([
    { code: "uninitialised-read", tile: 1, variable: "x", element: length - 1, count: 1 },
  ]);
});

test("the vertices of one compute set keep their own state and cycles on each IPU", () => {
  const graph = graphOf(2, 2);
  const [cs, out] = [graph.addComputeSet(), variable(graph, INT, [4], 3)];
  for (const tile of [0, 1, 2, 3]) {
    const vertex = graph.addVertex(cs, Sum, { in: constant(graph, INT, [10], 3 - tile), out: out.at(tile) });
    graph.setTileMapping(vertex, tile);
    if (tile !== 2) graph.setInitialValue(vertex.field("bias"), tile + 1);
  }
  graph.createHostRead("out", out);
  const engine = new Engine(graph, new Execute(cs));
  engine.run();
  expect([...engine.readTensor("out")]).toEqual([11, 12, 10, 14]);
  expect(engine.getProfile().ipus.map(({ compute }) => compute)).toEqual([1200, 2400]);
  const error = thrownBy(() => new Engine(graph, new Execute(cs), { check: true }).run());
  expect(error.findings).toMatchObject([{ tile: 2, field: "bias" }]);
});

const ANY_SIZE = { "debug.allowOutOfMemory": true };

test("an IPU that holds more than a real one could has several images", () => {
  const graph = graphOf(6);
  for (let tile = 0; tile < 6; tile++) variable(graph, FLOAT, [2 ** 27], tile);
  const { layout } = linkFor(P.compileGraph(graph, new Sequence(), ANY_SIZE).parts, readEngineOptions());
  expect(layout.partition.cuts).toEqual([0, 2, 4, 6]);
});

test("a graph that passes the host's memory is refused with its bytes and its profile", () => {
  const graph = new P.Graph(P.Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 64 }), distributedFactor(256));
  for (let tile = 0; tile < 64; tile++) variable(graph, FLOAT, [2 ** 28], tile);
  const error = thrownBy(() => new Engine(graph, new Sequence(), ANY_SIZE));
  expect(error).toBeInstanceOf(P.HostMemoryError);
  expect(error).toMatchObject({ code: "limit-exceeded", bytes: 2 ** 44 });
  expect(error.message).toMatch(
    /takes 17592186044416 bytes \(16384.0 GiB\) for 256 replicas, and this host has \d+ bytes/,
  );
  expect(error.message).not.toMatch(/check/);
  expect(error.profile.memory.byTile).toEqual(new Array(64).fill(2 ** 30));

  // Two of a job's eight instances share this host.
  onTestFinished(() => {
    joinJob(undefined);
    vi.unstubAllEnvs();
  });
  joinJob({ instance: 0, numInstances: 8, exchange: expect.unreachable });
  vi.stubEnv("OMPI_COMM_WORLD_LOCAL_SIZE", "2");
  expect(thrownBy(() => new Engine(graph, new Sequence(), ANY_SIZE)).bytes).toBe(2 ** 42);
});

test("so is a tile that no image can address", () => {
  const graph = graphOf(2);
  variable(graph, FLOAT, [2 ** 29], 1);
  const error = thrownBy(() => new Engine(graph, new Sequence(), ANY_SIZE));
  expect(error).toMatchObject({
    code: "limit-exceeded",
    bytes: 2 ** 31,
    message: expect.stringMatching(/^One tile/),
  });
  expect(error.profile.memory.byTile).toEqual([0, 2 ** 31]);
});

test("a tensor of more than 4 GiB can be given a value and given up, but not sent whole", () => {
  const graph = graphOf(1472, 8);
  const x = graph.addVariable(FLOAT, [8 * 1472, 100_000], P.VariableMappingMethod.LINEAR, "x");
  graph.setInitialValue(x, 1);
  const { plan } = P.compileGraph(graph, new P.WriteUndef(x)).parts.compiled;
  for (const transfers of [plan.initialValues, plan.steps[0].toTiles])
    expect(transfers.reduce((bytes, transfer) => bytes + transfer.bytes, 0)).toBe(4 * x.numElements());
  graph.createHostRead("x", x);
  expect(thrownBy(() => P.compileGraph(graph, new Sequence())).message).toMatch(
    /"x" has 4710400000 bytes.*in slices/,
  );
});
