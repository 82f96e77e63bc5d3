/** Programs in which operations run whole, among all else that a graph can do. The oracle is the checked run. */
import * as P from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { ConvParams, convolution, matMul } from "@emu/poplin";
import { PoolingType, PoolParams, pool } from "@emu/popnn";
import { add, addInPlace, expr, map, mapInPlace, mapWithOutput } from "@emu/popops";
import { graphfn } from "@emu/poputil";
import { Harness, hasCCompiler, randomFloats, seededRandom, thrownBy, waysOn } from "@emu/testing";
import { describe, expect, test } from "vitest";

const { Copy, FLOAT, HALF, Sequence } = P;
const { _1, _2, Add, Mul, Tanh } = expr;
const SIZE = 24;
const SHAPE = [SIZE, SIZE];

const Halve = new Map(
  [FLOAT, HALF].map((type) => [
    type,
    P.defineVertex({
      name: `Halve ${type}`,
      fields: { x: P.InOut(P.Vector(type)) },
      compute(v) {
        for (let i = 0; i < v.x.length; i++) v.x[i] /= 2;
      },
    }),
  ]),
);

/** Random steps on a few square variables, which the host reads after each of three runs, and sometimes writes. */
class RandomProgram {
  readonly h: Harness;
  readonly variables: P.Tensor[];
  readonly #next: () => number;
  readonly #layer: graphfn.TensorFunction;
  readonly #parameter: P.Tensor;

  constructor(
    seed: number,
    private readonly type: P.Type,
    /** Whether each variable and each operation keeps to one of three IPUs, which then have their own images. */
    private readonly isSharded = false,
  ) {
    this.#next = seededRandom(seed);
    const tilesPerIPU = this.#pick([4, 16, 64]);
    this.h = new Harness(
      P.Target.createIPUTarget(isSharded ? 3 : this.#pick([1, 2]), "ipu2", { tilesPerIPU }),
    );
    const graph = this.#graph();
    this.variables = range(3).map((later) =>
      this.h.feed(this.#variable(), this.#values(), ...range(later).map(() => this.#values())),
    );
    this.#parameter = this.#variable();
    const signature = [graphfn.input(this.variables[0]), graphfn.input(this.#parameter)];
    const squash = this.#pick([_1, Add(_1, _2)]);
    this.#layer = new graphfn.TensorFunction(graph, signature, ([x, w], prog) =>
      map(graph, Tanh(squash), [matMul(graph, x, w, prog), w], prog),
    );
    this.h.prog.add(this.#steps(6, 2));
  }

  #pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.#next() * choices.length)];
  }

  #values(): number[] {
    return Array.from(randomFloats(Math.floor(this.#next() * 1e6), SIZE * SIZE));
  }

  #graph(): P.Graph {
    const { graph } = this.h;
    if (!this.isSharded) return graph;
    const [ipu, tiles] = [this.#pick([0, 1, 2]), graph.getTarget().getTilesPerIPU()];
    return graph.createVirtualGraph(ipu * tiles, (ipu + 1) * tiles);
  }

  /** Each row is on any tile. */
  #variable(): P.Tensor {
    const graph = this.#graph();
    const variable = graph.addVariable(this.type, SHAPE);
    const tiles = range(graph.getTarget().getNumTiles());
    for (const row of range(SIZE)) graph.setTileMapping(variable.slice(row, row + 1), this.#pick(tiles));
    return variable;
  }

  #view(): P.Tensor {
    const x = this.#pick(this.variables);
    return this.#pick([x, x, x.transpose(), x.reverse(0)]);
  }

  /** Most can be lent to the layer. */
  #weights(): P.Tensor {
    const weights = this.#pick([0, 1, 2, 3, 4]) ? this.h.graph.clone(this.#parameter) : this.#variable();
    this.h.graph.setInitialValue(weights, this.#values());
    return weights;
  }

  #steps(count: number, depth: number): P.Sequence {
    const prog = new Sequence();
    for (let i = 0; i < count; i++) this.#addStep(prog, depth);
    return prog;
  }

  #addStep(prog: P.Sequence, depth: number): void {
    const graph = this.#graph();
    const [x, y, out] = [this.#view(), this.#view(), this.#view()];
    const store = (result: P.Tensor) => mapWithOutput(graph, Tanh(_1), [result], out, prog);
    const options = { availableMemoryProportion: this.#pick([0.6, 0]) };
    const plain = [
      () => store(matMul(graph, x, y, prog, this.type, "", options)),
      () =>
        addInPlace(graph, out, map(graph, Tanh(_1), [matMul(graph, x, this.#weights(), prog)], prog), prog),
      () => mapInPlace(graph, Tanh(Add(Mul(_1, _2), 0.3)), [out, x], prog),
      () =>
        prog.add(
          new Copy(
            this.#layer.call([this.#layer.call([x, this.#weights()], prog), this.#weights()], prog),
            out,
          ),
        ),
      () => {
        const params = new PoolParams(PoolingType.SUM, [SIZE], [3], [1], [1], [1], SIZE, 1, this.type);
        store(pool(graph, params, x.expand([0]), prog).reshape(SHAPE));
      },
      () => {
        // On the tile of its row, a vertex is given the variable itself. On another, it is given a buffer.
        const whole = this.#pick([out, matMul(graph, x, y, prog)]);
        const row = whole.slice(1, 2).flatten();
        const computeSet = graph.addComputeSet();
        const top = graph.getTopLevelGraph();
        const home = top.getTileMapping(row).findIndex((intervals) => intervals.length > 0);
        top.setTileMapping(
          graph.addVertex(computeSet, Halve.get(this.type), { x: row }),
          this.#pick([home, 0]),
        );
        prog.add(new P.Execute(computeSet));
        store(whole);
      },
    ];
    const inner = () => this.#steps(2, depth - 1);
    const nested = [
      () => prog.add(new P.Repeat(2, inner())),
      () => {
        const isPositive = map(graph, expr.Gt(_1, 0), [x.flatten().slice(0, 1).reshape([])], prog);
        prog.add(new P.If(isPositive, inner(), inner()));
      },
    ];
    this.#pick(depth > 0 ? [...plain, ...nested] : plain)();
  }

  run(options: P.EngineOptions, ways = []): void {
    const { outputs, wholeForms } = this.h.run(this.variables, options, ways);
    expect([wholeForms > 0, outputs.flat().every(Number.isFinite)]).toEqual([true, true]);
  }
}

describe("random programs", () => {
  test.each(range(12))("give the checked run's bits: seed %i", (seed) => {
    new RandomProgram(seed, seed % 3 ? FLOAT : HALF).run({}, seed % 4 ? [] : waysOn("wasm"));
  });

  test.each(range(6))("do so when each IPU has its own variables: seed %i", (seed) => {
    new RandomProgram(seed, FLOAT, true).run({}, seed % 3 ? [] : waysOn("wasm"));
  });

  test("do so on the backend native", ({ skip }) => {
    skip(!hasCCompiler(), "needs cc");
    for (const seed of [100, 101]) new RandomProgram(seed, FLOAT).run({}, waysOn("native"));
  });

  test.each(range(2))("do so when they round at random: seed %i", (seed) => {
    new RandomProgram(seed, HALF).run({ "prng.enableStochasticRounding": true, "prng.seed": seed });
  });
});

test.each([
  ["clones", 1],
  ["parts of one variable", 3],
])("a function's weights may be %s", (_, layersEach) => {
  const h = new Harness(8);
  const { graph, prog } = h;
  let x = h.input(FLOAT, SHAPE, randomFloats(0, SIZE * SIZE));
  const parameter = graph.addVariable(FLOAT, SHAPE, P.VariableMappingMethod.LINEAR);
  const layer = new graphfn.TensorFunction(
    graph,
    [graphfn.input(x), graphfn.input(parameter)],
    ([a, w], body) => add(graph, matMul(graph, a, w, body), w, body),
  );
  for (const seed of range(3 / layersEach)) {
    const weights = graph.addVariable(FLOAT, [layersEach * SIZE, SIZE]);
    const parts = range(layersEach).map((i) => weights.slice(i * SIZE, (i + 1) * SIZE));
    for (const part of parts) graph.setTileMapping(part, graph.getTileMapping(parameter));
    graph.setInitialValue(weights, randomFloats(seed, weights.numElements()));
    for (const part of parts) x = layer.call([x, part], prog);
  }
  expect(h.run([x], {}, waysOn("wasm")).wholeForms).toBe(2);
});

describe.each([
  ["on no tile", false],
  ["that nothing sets", true],
])("windows may stride over a variable %s", (_, isMapped) => {
  const WIDTH = 4;
  /** Row `i` of the image holds `i`, and the middle row is the variable. */
  function imageOf(h: Harness, height: number): P.Tensor {
    const shape = [1, 1, 1, WIDTH];
    const skipped = h.graph.addVariable(FLOAT, shape);
    if (isMapped) h.graph.setTileMapping(skipped, 0);
    const rowOf = (i: number) => h.input(FLOAT, shape, new Array(WIDTH).fill(i));
    return P.concat(
      range(height).map((i) => (i === (height - 1) / 2 ? skipped : rowOf(i))),
      2,
    );
  }

  test("in a pooling", () => {
    const h = new Harness(1472);
    const params = new PoolParams(PoolingType.MAX, [3, WIDTH], [1, 1], [2, 1], [0, 0], [0, 0], 1, 1, FLOAT);
    expect(h.read(pool(h.graph, params, imageOf(h, 3), h.prog))).toEqual([0, 0, 0, 0, 2, 2, 2, 2]);
  });

  test("in a convolution", () => {
    const h = new Harness(1472);
    const params = new ConvParams(FLOAT, 1, [5, WIDTH], [2, 1], 1, 1, 1, {}, {}, { stride: [3, 1] });
    const weights = h.input(FLOAT, [1, 1, 1, 2, 1], [1, 1]);
    const out = convolution(h.graph, imageOf(h, 5), weights, params, false, h.prog);
    expect(h.read(out)).toEqual([1, 1, 1, 1, 7, 7, 7, 7]);
  });
});

/** A product of halves, in several steps, whose first row is `scale` times the others. */
function halfProduct(scale: number, before?: (h: Harness) => void) {
  const h = new Harness(16);
  before?.(h);
  const a = Array.from(randomFloats(1, 8 * 200, 0, 1), (x, i) => (i < 200 ? scale * x : x));
  const operands = [
    h.input(HALF, [8, 200], a),
    h.input(HALF, [200, 9], Array.from(randomFloats(2, 1800, 0, 1))),
  ] as const;
  return { h, out: matMul(h.graph, ...operands, h.prog, HALF, "layer", { partialsType: HALF }) };
}

test("a program that turns random rounding on gets each tile's own numbers", () => {
  const [nearest, random] = [false, true].map((esr) => {
    const { h, out } = halfProduct(1, ({ graph, prog }) =>
      P.setFloatingPointBehaviour(graph, prog, { esr, nanoo: false }),
    );
    return h.read(out);
  });
  expect(random).not.toEqual(nearest);
});

test.each([
  ["infinity", Infinity],
  ["saturate", 65504],
  ["nan", Number.NaN],
] as const)("a product that overflows to %s warns once, by its name", (halfOverflow, value) => {
  const { h, out } = halfProduct(60000);
  expect(h.run([out], { halfOverflow })).toMatchObject({
    outputs: [expect.arrayContaining([value])],
    warnings: [expect.stringMatching(/half overflows in the matMul step "layer"/)],
    wholeForms: 1,
  });
});

test("floating-point exceptions are found on the tiles, whatever the backend", () => {
  const { h, out } = halfProduct(60000);
  expect(
    thrownBy(() => h.run([out], { "debug.floatPointOpException": true, backend: "native" })),
  ).toMatchObject({
    findings: [{ code: "floating-point", tile: expect.any(Number) }],
  });
});
