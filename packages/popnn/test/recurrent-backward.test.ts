import { FLOAT, HALF, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { halfToNumber, numberToHalf, range } from "@emu/poplar/internal";
import { expectClose, Harness, randomFloats, TILE_COUNTS, thrownBy } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gru, lstm } from "../src/index.js";

const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));
/** Φ(x), by its series. */
function normal(x: number) {
  let [term, sum] = [x, x];
  for (let n = 3; Math.abs(term) > 1e-17 * Math.abs(sum); n += 2) {
    term *= (x * x) / n;
    sum += term;
  }
  return 0.5 + (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}
const FUNCTIONS = {
  TANH: Math.tanh,
  SIGMOID: sigmoid,
  HARD_SIGMOID: (x: number) => Math.min(1, Math.max(0, 0.2 * x + 0.5)),
  RELU: (x: number) => Math.max(0, x),
  SWISH: (x: number) => x * sigmoid(x),
  GELU: (x: number) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
  GELU_ERF: (x: number) => x * normal(x),
};
type Name = keyof typeof FUNCTIONS;

const problems = fc.record({
  type: fc.constantFrom(FLOAT, HALF),
  tiles: fc.constantFrom(...TILE_COUNTS, 2, 3, 7, 16),
  steps: fc.constantFrom(3, 4, 2, 1, 0),
  batch: fc.integer({ min: 1, max: 3 }),
  inputs: fc.integer({ min: 1, max: 5 }),
  outputs: fc.integer({ min: 1, max: 5 }),
  lengths: fc.constantFrom("each", "none", "shared"),
  fullSequence: fc.boolean(),
  awkward: fc.boolean(),
  combined: fc.boolean(),
  activation: fc.constantFrom(...(Object.keys(FUNCTIONS) as Name[])),
  gateActivation: fc.constantFrom<Name>("SIGMOID", "HARD_SIGMOID", "TANH"),
  seed: fc.nat(1e6),
});
type Problem = typeof problems extends fc.Arbitrary<infer T> ? T : never;
const permutationOf = <T>(items: T[]) => fc.shuffledSubarray(items, { minLength: items.length });
const dot = (a: number[], b: number[]) => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** Feeds a layer, and holds its gradients to finite differences of a float64 loss, which reads the same arrays. */
function setUp(p: Problem, params: lstm.LstmParams | gru.GruParams, padsWithNaN: boolean) {
  const { type, steps, batch, inputs, outputs } = p;
  const harness = new Harness(p.tiles);
  const lengths = range(batch).map((b) =>
    p.lengths === "none" ? steps : (p.seed + (p.lengths === "each" ? b : 0)) % (steps + 1),
  );
  const given = p.lengths === "each" ? lengths : [lengths[0]];
  const timeSteps = p.lengths === "none" ? undefined : harness.input(UNSIGNED_INT, [given.length], given);
  params.outputFullSequence = p.fullSequence;
  let seed = p.seed;
  const feed = (shape: number[], change = (value: number, _index: number) => value): [Tensor, number[]] => {
    const count = shape.reduce((a, b) => a * b);
    const values = Array.from(randomFloats(seed++, count), (x, i) =>
      change(halfToNumber(numberToHalf(x)), i),
    );
    return [
      p.awkward ? harness.awkwardInput(type, shape, values, seed) : harness.input(type, shape, values),
      values,
    ];
  };
  const isPadding = (row: number) => Math.floor(row / batch) >= lengths[row % batch];
  const [input, x] = feed([steps, batch, inputs], (value, i) =>
    padsWithNaN && isPadding(Math.floor(i / inputs)) ? Number.NaN : value,
  );
  const created = lstm.createWeights(new Harness(1).graph, params);
  const [[inputWeights, w], [outputWeights, r], [biases, bias]] = Object.values(created).map((t) =>
    feed(t.shape()),
  );
  const [outputGrad, dy] = feed([...(p.fullSequence ? [steps] : []), batch, outputs]);
  const times = (vector: number[], weights: number[], gate: number) =>
    range(outputs).map((j) =>
      vector.reduce((sum, value, i) => sum + value * weights[(gate * vector.length + i) * outputs + j], 0),
    );
  const rowOf = (values: number[], row: number) => values.slice(row * outputs, (row + 1) * outputs);
  /** Steps sequence `b`. Returns its final states, and its full sequence's part of the loss. */
  const simulate = (
    b: number,
    initial: number[][],
    step: (x: number[], states: number[][]) => number[][],
  ) => {
    let [states, loss] = [initial.map((state) => rowOf(state, b)), 0];
    for (const row of range(lengths[b]).map((t) => t * batch + b)) {
      states = step(x.slice(row * inputs, (row + 1) * inputs), states);
      if (p.fullSequence) loss += dot(states[0], rowOf(dy, row));
    }
    return { states, loss };
  };
  const expectGradients = (tensors: Tensor[], variables: number[][], lossOf: (b: number) => number) => {
    const lossAt = (values: number[], i: number, step: number) => {
      const value = values[i];
      values[i] += step;
      const loss = range(batch).reduce((sum, b) => sum + lossOf(b), 0);
      values[i] = value;
      return loss;
    };
    for (const [k, got] of harness.run(tensors).outputs.entries()) {
      const values = variables[k];
      const expected = values.map((_, i) => (lossAt(values, i, 1e-6) - lossAt(values, i, -1e-6)) / 2e-6);
      expectClose(got, expected, 0, (type === HALF ? 1e-2 : 1e-5) * Math.max(1, ...expected.map(Math.abs)));
    }
  };
  const weights = { inputWeights, outputWeights, biases };
  const values = { x, w, r, bias, dy };
  return {
    harness,
    feed,
    input,
    weights,
    outputGrad,
    timeSteps,
    lengths,
    values,
    times,
    rowOf,
    simulate,
    expectGradients,
  };
}

const shapesOf = (tensors: Tensor[]) => tensors.map((t) => t.shape());

test("an LSTM's gradients agree with finite differences", () => {
  const units = lstm.getDefaultBasicLstmCellOrder();
  const lasts = fc.constantFrom("both", "cell", "none");
  const property = fc.property(
    problems,
    permutationOf(units),
    fc.boolean(),
    lasts,
    (p, order, preserve, last) => {
      const params = new lstm.LstmParams(
        p.type,
        p.batch,
        p.steps,
        [p.inputs, p.outputs],
        p.activation,
        p.gateActivation,
      );
      const s = setUp(p, params, true);
      Object.assign(params, { cellOrder: order, preserveFinalState: preserve, varTimeSteps: s.timeSteps });
      const { input, weights, outputGrad, times, rowOf, lengths } = s;
      const { graph, prog } = s.harness;
      const { x, w, r, bias, dy } = s.values;
      const [[output, h0], [cellState, c0], [hGrad, dh], [cGrad, dc]] = range(4).map(() =>
        s.feed([p.batch, p.outputs]),
      );
      const state = { output, cellState };
      const [y, , kept] = lstm.lstmFwd(graph, params, state, input, weights, true, prog);
      const lastGrad = { both: { output: hGrad, cellState: cGrad }, cell: cGrad, none: null }[last];
      const args = [graph, params, prog, state, kept, weights, input, y, outputGrad, lastGrad] as const;
      const apart = () => {
        const [stateGrad, inputGrad, deltas] = lstm.lstmBwd(...args);
        return [
          stateGrad,
          inputGrad,
          lstm.lstmWU(graph, params, prog, state, kept, deltas, weights, input, y),
        ] as const;
      };
      const [stateGrad, inputGrad, weightsGrad] = p.combined ? lstm.lstmBwdWithWU(...args) : apart();
      const gradients = [
        stateGrad.output,
        stateGrad.cellState,
        inputGrad as Tensor,
        ...Object.values(weightsGrad),
      ];
      expect(shapesOf(gradients)).toEqual(shapesOf([output, cellState, input, ...Object.values(weights)]));

      const [f, g] = [FUNCTIONS[p.gateActivation], FUNCTIONS[p.activation]];
      s.expectGradients(gradients, [h0, c0, x, w, r, bias], (b) => {
        const { states, loss } = s.simulate(b, [h0, c0], (row, [h, c]) => {
          const [forget, admit, candidate, show] = units.map((unit) => {
            const gate = order.indexOf(unit);
            const fromState = times(h, r, gate);
            return times(row, w, gate).map((value, j) => value + fromState[j] + bias[gate * p.outputs + j]);
          });
          const next = c.map((value, j) => f(forget[j]) * value + f(admit[j]) * g(candidate[j]));
          return [next.map((value, j) => f(show[j]) * g(value)), next];
        });
        const longest = lengths[b] === Math.max(...lengths);
        return (
          loss +
          (longest && !p.fullSequence ? dot(states[0], rowOf(dy, b)) : 0) +
          (longest && last === "both" ? dot(states[0], rowOf(dh, b)) : 0) +
          ((longest || preserve) && last !== "none" ? dot(states[1], rowOf(dc, b)) : 0)
        );
      });
    },
  );
  fc.assert(property, { seed: 1, numRuns: 16 });
});

test("a GRU's gradients agree with finite differences", () => {
  const units = gru.getDefaultBasicGruCellOrder();
  const property = fc.property(
    problems,
    permutationOf(units),
    fc.boolean(),
    fc.boolean(),
    (p, order, resetAfter, real) => {
      const params = new gru.GruParams(
        p.type,
        p.batch,
        p.steps,
        [p.inputs, p.outputs],
        p.activation,
        p.gateActivation,
      );
      Object.assign(params, { cellOrder: order, resetAfter });
      // gruWU takes no realTimeSteps, so it cannot tell the padding apart.
      const s = setUp(p, params, p.combined || !real);
      if (!real) params.varTimeSteps = s.timeSteps;
      const { input, weights, outputGrad, times } = s;
      const { graph, prog } = s.harness;
      const { x, w, r, bias, dy } = s.values;
      const [state, h0] = s.feed([p.batch, p.outputs]);
      const steps = (real && s.timeSteps ? [s.timeSteps] : []) as [Tensor];
      const [y, kept] = gru.gruFwd(graph, params, state, input, ...steps, weights, true, prog);
      const args = [graph, params, prog, state, kept, weights, input, ...steps, y, outputGrad] as const;
      const apart = () => {
        const [stateGrad, inputGrad, deltas] = gru.gruBwd(...args);
        return [
          stateGrad,
          inputGrad,
          gru.gruWU(graph, params, prog, state, kept, deltas, weights, input, y),
        ] as const;
      };
      const [stateGrad, inputGrad, weightsGrad] = p.combined ? gru.gruBwdWithWU(...args) : apart();
      const gradients = [stateGrad, inputGrad as Tensor, ...Object.values(weightsGrad)];
      expect(shapesOf(gradients)).toEqual(shapesOf([state, input, ...Object.values(weights)]));
      expect(weightsGrad.biases.isParallelWriteable()).toBe(true);

      const [f, g] = [FUNCTIONS[p.gateActivation], FUNCTIONS[p.activation]];
      const [reset, update, candidate] = units.map((unit) => order.indexOf(unit));
      const weigh = (vector: number[], side: number, gate: number) =>
        times(vector, side ? r : w, gate).map((value, j) => {
          if (resetAfter) return value + bias[(2 * gate + side) * p.outputs + j];
          return side ? value : value + bias[gate * p.outputs + j];
        });
      s.expectGradients(gradients, [h0, x, w, r, bias], (b) => {
        const { states, loss } = s.simulate(b, [h0], (row, [h]) => {
          const [resets, updates] = [reset, update].map((gate) => {
            const fromState = weigh(h, 1, gate);
            return weigh(row, 0, gate).map((value, j) => f(value + fromState[j]));
          });
          const scaled = (vector: number[]) => vector.map((value, j) => value * resets[j]);
          const carried = resetAfter ? scaled(weigh(h, 1, candidate)) : weigh(scaled(h), 1, candidate);
          return [
            weigh(row, 0, candidate).map(
              (value, j) => updates[j] * h[j] + (1 - updates[j]) * g(value + carried[j]),
            ),
          ];
        });
        return p.fullSequence ? loss : dot(states[0], s.rowOf(dy, b));
      });
    },
  );
  fc.assert(property, { seed: 2, numRuns: 16 });
});

function smallLstm(steps: number, type = FLOAT) {
  const harness = new Harness(4);
  const { graph, prog } = harness;
  const params = new lstm.LstmParams(type, 2, steps, [3, 4]);
  const [input, weights] = [lstm.createInput(graph, params), lstm.createWeights(graph, params)];
  const state = lstm.createInitialState(graph, params);
  for (const t of [input, ...Object.values(weights)]) harness.feed(t, [...randomFloats(1, t.numElements())]);
  lstm.zeroInitialState(graph, state, prog);
  const [y, , kept] = lstm.lstmFwd(graph, params, state, input, weights, true, prog);
  return { harness, graph, prog, params, input, weights, state, y, kept };
}

test("keeping the intermediates leaves the output's bits alone", () => {
  const { harness, graph, prog, params, input, weights, state, y } = smallLstm(4, HALF);
  const [plain] = lstm.lstmFwd(graph, params, state, input, weights, null, prog);
  const { outputs } = harness.run([y, plain]);
  expect(outputs[0]).toEqual(outputs[1]);
});

test("the backward pass is a loop on the device, and leaves out the input's gradient when told to", () => {
  const [short, long] = [10, 100].map((steps) => {
    const { harness, graph, prog, params, input, weights, state, y, kept } = smallLstm(steps);
    params.calcInputGradients = false;
    const [, inputGrad, weightsGrad] = lstm.lstmBwdWithWU(
      graph,
      params,
      prog,
      state,
      kept,
      weights,
      input,
      y,
      y,
    );
    expect(inputGrad).toBeUndefined();
    return harness.run(Object.values(weightsGrad)).profile;
  });
  expect(long.cycles.total).toBeGreaterThan(5 * short.cycles.total);
  expect(long.vertices).toBeLessThan(2 * short.vertices);
});

test("wrong arguments are refused", () => {
  const { graph, prog, params, input, weights, state, y, kept } = smallLstm(3);
  const refusal = (intermediates: unknown, outputGrad: Tensor, last?: unknown, options = {}) => {
    const { code, message } = thrownBy(() =>
      lstm.lstmBwd(
        graph,
        params,
        prog,
        state,
        intermediates as Tensor,
        weights,
        input,
        y,
        outputGrad,
        last as null,
        "",
        options,
      ),
    );
    return `${code} ${message}`;
  };
  expect(refusal(undefined, y)).toMatch(/^invalid-argument lstmBwd.*fwdIntermediates/);
  expect(refusal(y, y)).toMatch(/^shape-mismatch lstmBwd: fwdIntermediates/);
  expect(refusal(kept, y.at(0))).toMatch(/^shape-mismatch lstmBwd: outputGrad/);
  expect(refusal(kept, graph.addVariable(HALF, y.shape()))).toMatch(/^type-mismatch lstmBwd.*outputGrad/);
  expect(refusal(kept, y, { cellState: y })).toMatch(/^shape-mismatch lstmBwd: lastStepStateGrad.cellState/);
  expect(refusal(kept, y, "name")).toMatch(/^invalid-argument lstmBwd: lastStepStateGrad/);
  expect(refusal(kept, y, null, { partialType: "half" })).toMatch(/^invalid-option/);
  expect(thrownBy(() => lstm.lstmWU(graph, params, prog, state, kept, kept, weights, input, y)).code).toBe(
    "shape-mismatch",
  );
  expect(thrownBy(() => lstm.lstmFwd(graph, params, state, input, weights, y as never, prog)).code).toBe(
    "invalid-argument",
  );
});
