import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import * as P from "../src/index.js";
import { forRange, i32, i32x4 } from "../src/internal/kernel.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { hostThreads } from "../src/runtime/threads/pool.js";
import { graphOf, thrownBy } from "./support.js";

const { INT, InOut, Input, Vector } = P;
const TILES = 64;
const LENGTH = 4096;

const Stir = defineKernel({
  name: "Stir",
  fields: { data: InOut(Vector(INT)), other: Input(Vector(INT)), divisor: Input(INT) },
  cycles: () => 1,
  emit(v, tile) {
    const shift = i32x4.splat(i32.div_s(tile.id(), v.divisor.loadInt()));
    forRange(0, v.data.length, 4, (i) => {
      const sum = i32x4.add(i32x4.add(v.data.plus(i).loadLanes(), v.other.plus(i).loadLanes()), shift);
      v.data.plus(i).storeLanes(i32x4.add(sum, tile.random()));
    });
  },
});

function build() {
  const graph = graphOf(TILES);
  const [a, b, divisors] = [[TILES, LENGTH], [TILES, LENGTH], [TILES]].map((shape) =>
    graph.addVariable(INT, shape),
  );
  for (let tile = 0; tile < TILES; tile++)
    for (const t of [a, b, divisors]) graph.setTileMapping(t.at(tile), tile);
  for (const t of [a, b, divisors]) graph.setInitialValue(t, 1);
  const steps = [
    [a, b],
    [b, a],
  ].map(([data, other]) => {
    const cs = graph.addComputeSet("stir");
    const shuffled = other.transpose().reshape([TILES, 2, LENGTH / 2]);
    for (let i = 0; i < 2 * TILES; i++) {
      const at = [i % TILES, Math.floor(i / TILES)];
      graph.setTileMapping(
        graph.addVertex(cs, Stir, {
          data: data.reshape(shuffled.shape()).index(at),
          other: shuffled.index(at),
          divisor: divisors.at(at[0]),
        }),
        at[0],
      );
    }
    return new P.Execute(cs);
  });
  graph.createHostRead("a", a);
  graph.createHostWrite("divisors", divisors);
  return P.compileGraph(graph, new P.Repeat(40, new P.Sequence(steps)));
}

test("the bits and the profile are the same at any thread count", () => {
  const executable = build();
  const [one, ...others] = [1, 2, 3, 2].map((threads) => {
    const engine = new P.Engine(executable, { threads });
    for (let turn = 0; turn < 3; turn++) engine.run();
    const result = [
      Buffer.from(engine.readTensor("a").buffer).toString("base64"),
      JSON.stringify(engine.getProfile()),
    ];
    engine.dispose();
    return result.join();
  });
  expect(others.map((result) => result === one)).toEqual([true, true, true]);
});

test("a trap is the same error on any thread", () => {
  const executable = build();
  const [one, two] = [1, 2].map((threads) => {
    // Only WebAssembly traps.
    const engine = new P.Engine(executable, { threads, backend: "wasm" });
    engine.run();
    // Workers start at the last tiles.
    engine.writeTensor(
      "divisors",
      Array.from({ length: TILES }, (_, tile) => (tile < TILES - 3 ? 1 : 0)),
    );
    return thrownBy(() => engine.run());
  });
  expect(one.message).toMatch(/vertex "Stir" .* on tile 61: divide by zero/);
  expect([two.code, two.message]).toEqual([one.code, one.message]);
});

function inFreshProcess(body) {
  const script = `import * as P from ${JSON.stringify(new URL("../dist/index.js", import.meta.url).href)};
    function engine(threads) {
      const graph = new P.Graph();
      const [a, b] = [0, 1].map(() => graph.addVariable(P.FLOAT, [256, 256], P.VariableMappingMethod.LINEAR));
      const made = new P.Engine(graph, new P.Copy(a.slice(0, 32), b.slice(32, 64)), { threads });
      made.run();
      return made;
    }
    ${body}`;
  return spawnSync(process.execPath, ["--input-type=module", "-e", script], {
    encoding: "utf8",
    timeout: 120_000,
  });
}

test("a forgotten engine doesn't keep the process alive", () => {
  expect(inFreshProcess("engine(2);").status).toBe(0);
});

test.each([1, 2])("a thousand engines on %i threads grow the process by less than 200 MB", (threads) => {
  const { stdout, stderr } = inFreshProcess(`
    engine(${threads}).dispose();
    const before = process.memoryUsage.rss();
    for (let i = 0; i < 1000; i++) engine(${threads}).dispose();
    console.log(process.memoryUsage.rss() - before);`);
  expect(stderr).toBe("");
  expect(Number.parseInt(stdout, 10)).toBeLessThan(200e6);
});

test.each([
  ["1", availableParallelism()],
  ["1000", 1],
])("%s instances on this host get %i threads each", (instances, threads) => {
  vi.stubEnv("OMPI_COMM_WORLD_LOCAL_SIZE", instances);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(hostThreads()).toBe(Math.min(threads, 64));
});
