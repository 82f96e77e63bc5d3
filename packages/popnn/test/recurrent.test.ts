import { FLOAT, HALF, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { halfToNumber, numberToHalf, range } from "@emu/poplar/internal";
import { expectClose, Harness, randomFloats, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gru, lstm, NonLinearityType } from "../src/index.js";

const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));
const FUNCTIONS = {
  TANH: Math.tanh,
  SIGMOID: sigmoid,
  HARD_SIGMOID: (x: number) => Math.min(1, Math.max(0, 0.2 * x + 0.5)),
};

const problems = fc.record({
  type: fc.constantFrom(FLOAT, HALF),
  tiles: fc.constantFrom(...TILE_COUNTS),
  steps: fc.integer({ min: 0, max: 5 }),
  batch: fc.integer({ min: 1, max: 5 }),
  inputs: fc.integer({ min: 1, max: 9 }),
  outputs: fc.integer({ min: 1, max: 11 }),
  lengths: fc.constantFrom("none", "shared", "each"),
  fullSequence: fc.boolean(),
  awkward: fc.boolean(),
  activation: fc.constantFrom("TANH", "SIGMOID"),
  gateActivation: fc.constantFrom("SIGMOID", "HARD_SIGMOID"),
  seed: fc.nat(1e6),
});
type Problem = typeof problems extends fc.Arbitrary<infer T> ? T : never;

/** Sets up what both kinds of layer need. `feed` gives a tensor random values, and returns them in float64. */
function setUp<P extends lstm.LstmParams | gru.GruParams>(problem: Problem, params: P) {
  const { type, steps, batch, outputs } = problem;
  const harness = new Harness(problem.tiles);
  let seed = problem.seed;
  const feed = (created: Tensor): [Tensor, number[]] => {
    const values = Array.from(randomFloats(seed++, created.numElements()), (x) =>
      halfToNumber(numberToHalf(x)),
    );
    return [
      problem.awkward
        ? harness.awkwardInput(type, created.shape(), values, seed)
        : harness.feed(created, values),
      values,
    ];
  };
  const lengths = range(batch).map((b) =>
    problem.lengths === "none" ? steps : (seed + (problem.lengths === "each" ? b : 0)) % (steps + 1),
  );
  if (problem.lengths !== "none") {
    const given = problem.lengths === "each" ? lengths : [lengths[0]];
    params.varTimeSteps = harness.input(UNSIGNED_INT, [given.length], given);
  }
  params.outputFullSequence = problem.fullSequence;
  const [input, x] = feed(lstm.createInput(harness.graph, params));
  const created = lstm.createWeights(harness.graph, params);
  const [[inputWeights, w], [outputWeights, r], [biases, bias]] = [
    created.inputWeights,
    created.outputWeights,
    created.biases,
  ].map(feed);
  const times = (vector: number[], weights: number[], unit: string) => {
    const gate = (params.cellOrder as string[]).indexOf(unit);
    return range(outputs).map((j) =>
      vector.reduce((sum, value, i) => sum + value * weights[(gate * vector.length + i) * outputs + j], 0),
    );
  };
  /** Steps each sequence on its own. Returns the layer's output, then each final state. */
  const simulate = (initial: number[][], step: (x: number[], states: number[][]) => number[][]) => {
    const sequence = new Array(steps * batch * outputs).fill(0);
    const finals = range(batch).map((b) => {
      let states = initial.map((state) => state.slice(b * outputs, (b + 1) * outputs));
      for (let t = 0; t < lengths[b]; t++) {
        const row = t * batch + b;
        states = step(x.slice(row * problem.inputs, (row + 1) * problem.inputs), states);
        sequence.splice(row * outputs, outputs, ...states[0]);
      }
      return states;
    });
    const states = initial.map((_, i) => finals.flatMap((each) => each[i]));
    return [problem.fullSequence ? sequence : states[0], ...states.slice(1)];
  };
  const expectOutputs = (tensors: Tensor[], expected: number[][]) => {
    expect(tensors[0].shape()).toEqual([...(problem.fullSequence ? [steps] : []), batch, outputs]);
    for (const [i, got] of harness.run(tensors).outputs.entries())
      expectClose(got, expected[i], 0, type === HALF ? 1e-2 : 1e-5);
  };
  return {
    harness,
    feed,
    input,
    weights: { inputWeights, outputWeights, biases },
    lengths,
    w,
    r,
    bias,
    times,
    simulate,
    expectOutputs,
  };
}

const permutationOf = <T>(items: T[]) => fc.shuffledSubarray(items, { minLength: items.length });

test("lstmFwd agrees with a float64 LSTM", () => {
  const orders = permutationOf(lstm.getDefaultBasicLstmCellOrder());
  const property = fc.property(problems, orders, fc.boolean(), (p, order, preserveFinalState) => {
    const params = new lstm.LstmParams(
      p.type,
      p.batch,
      p.steps,
      [p.inputs, p.outputs],
      p.activation,
      p.gateActivation,
    );
    Object.assign(params, { cellOrder: order, preserveFinalState });
    const { harness, feed, input, weights, lengths, w, r, bias, times, simulate, expectOutputs } = setUp(
      p,
      params,
    );
    const created = lstm.createInitialState(harness.graph, params);
    const [[output, h0], [cellState, c0]] = [feed(created.output), feed(created.cellState)];
    const [f, g] = [FUNCTIONS[p.gateActivation], FUNCTIONS[p.activation]];
    const expected = simulate([h0, c0], (x, [h, c]) => {
      const [forget, admit, candidate, show] = lstm
        .getDefaultBasicLstmCellOrder()
        .map((unit) =>
          times(x, w, unit).map(
            (value, j) => value + times(h, r, unit)[j] + bias[order.indexOf(unit) * p.outputs + j],
          ),
        );
      const next = c.map((value, j) => f(forget[j]) * value + f(admit[j]) * g(candidate[j]));
      return [next.map((value, j) => f(show[j]) * g(value)), next];
    });
    for (const b of range(p.batch).filter((b) => lengths[b] < Math.max(...lengths))) {
      if (!p.fullSequence) expected[0].fill(0, b * p.outputs, (b + 1) * p.outputs);
      if (!preserveFinalState) expected[1].fill(0, b * p.outputs, (b + 1) * p.outputs);
    }
    expectOutputs(
      lstm.lstmFwd(harness.graph, params, { output, cellState }, input, weights, null, harness.prog),
      expected,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test("gruFwd agrees with a float64 GRU", () => {
  const property = fc.property(
    problems,
    permutationOf(gru.getDefaultBasicGruCellOrder()),
    fc.boolean(),
    (p, order, resetAfter) => {
      const params = new gru.GruParams(
        p.type,
        p.batch,
        p.steps,
        [p.inputs, p.outputs],
        p.activation,
        p.gateActivation,
      );
      Object.assign(params, { cellOrder: order, resetAfter });
      const { harness, feed, input, weights, w, r, bias, times, simulate, expectOutputs } = setUp(p, params);
      const [state, h0] = feed(gru.createInitialState(harness.graph, params));
      const [f, g] = [FUNCTIONS[p.gateActivation], FUNCTIONS[p.activation]];
      const weigh = (vector: number[], side: number, unit: (typeof order)[number]) =>
        times(vector, side ? r : w, unit).map((value, j) => {
          if (resetAfter) return value + bias[(2 * order.indexOf(unit) + side) * p.outputs + j];
          return side ? value : value + bias[order.indexOf(unit) * p.outputs + j];
        });
      const expected = simulate([h0], (x, [h]) => {
        const [reset, update] = (["RESET_GATE", "UPDATE_GATE"] as const).map((unit) =>
          weigh(x, 0, unit).map((value, j) => f(value + weigh(h, 1, unit)[j])),
        );
        const scaled = (vector: number[]) => vector.map((value, j) => value * reset[j]);
        const carried = resetAfter ? scaled(weigh(h, 1, "CANDIDATE")) : weigh(scaled(h), 1, "CANDIDATE");
        return [
          weigh(x, 0, "CANDIDATE").map(
            (value, j) => update[j] * h[j] + (1 - update[j]) * g(value + carried[j]),
          ),
        ];
      });
      expectOutputs([gru.gruFwd(harness.graph, params, state, input, weights, null, harness.prog)], expected);
    },
  );
  fc.assert(property, { seed: 2, numRuns: 25 });
});

function smallLstm(steps: number) {
  const harness = new Harness(4);
  const { graph, prog } = harness;
  const params = new lstm.LstmParams(FLOAT, 2, steps, [3, 4]);
  const [input, weights, state] = [
    lstm.createInput(graph, params),
    lstm.createWeights(graph, params),
    lstm.createInitialState(graph, params),
  ];
  for (const t of [input, ...Object.values(weights)]) harness.feed(t, randomFloats(1, t.numElements()));
  lstm.zeroInitialState(graph, state, prog);
  return { harness, graph, prog, params, input, weights, state };
}

test.each([
  { lengths: [1, 2], preserveFinalState: false, output: [false, true], cell: [false, true] },
  { lengths: [3, 2], preserveFinalState: true, output: [true, false], cell: [true, true] },
  { lengths: [2, 2], preserveFinalState: false, output: [true, true], cell: [true, true] },
  { lengths: [3, 9], preserveFinalState: false, output: [true, true], cell: [true, true] },
  { lengths: [1], preserveFinalState: false, output: [true, true], cell: [true, true] },
])("only sequences that end before the longest lose their state: %j", (each) => {
  const { harness, graph, prog, params, input, weights, state } = smallLstm(3);
  params.varTimeSteps = harness.input(UNSIGNED_INT, [each.lengths.length], each.lengths);
  params.outputFullSequence = false;
  params.preserveFinalState = each.preserveFinalState;
  const { outputs } = harness.run(lstm.lstmFwd(graph, params, state, input, weights, null, prog));
  const kept = outputs.map((values) => [0, 4].map((row) => values.slice(row, row + 4).some((x) => x !== 0)));
  expect(kept).toEqual([each.output, each.cell]);
});

test("a longer sequence takes more cycles, but no more vertices: time is a loop on the device", () => {
  const [short, long] = [20, 200].map((steps) => {
    const { harness, graph, prog, params, input, weights, state } = smallLstm(steps);
    return harness.run(
      lstm.lstmFwd(graph, params, state, input, weights, null, prog, "lstm", { inferenceOnly: "true" }),
    ).profile;
  });
  expect(long.cycles.total).toBeGreaterThan(5 * short.cycles.total);
  expect(long.vertices).toBeLessThan(2 * short.vertices);
});

test("wrong arguments are refused", () => {
  const { graph, prog, params, input, weights, state } = smallLstm(3);
  const codeOf = (changes: object, given = input, options = {}) => {
    const changed = Object.assign(new lstm.LstmParams(FLOAT, 2, 3, [3, 4]), changes);
    return thrownBy(() => lstm.lstmFwd(graph, changed, state, given, weights, null, prog, "", options)).code;
  };
  expect(codeOf({}, input.slice(0, 2))).toBe("shape-mismatch");
  expect(codeOf({ dataType: HALF })).toBe("type-mismatch");
  expect(codeOf({ cellOrder: params.cellOrder.slice(1) })).toBe("invalid-argument");
  expect(codeOf({ activation: NonLinearityType.SOFTMAX })).toBe("invalid-argument");
  expect(codeOf({ varTimeSteps: graph.addVariable(UNSIGNED_INT, [3]) })).toBe("shape-mismatch");
  expect(codeOf({}, input, { partialType: "half" })).toBe("invalid-option");
});
