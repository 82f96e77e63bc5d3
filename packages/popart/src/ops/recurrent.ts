import { concat, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { range, sameShape, show, showShape } from "@emu/poplar/internal";
import {
  type Activation,
  addLayer,
  type Cell,
  createGateWeights,
  gruCell,
  lstmCell,
  simpleCell,
} from "@emu/popnn/internal";
import { expr } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { type AttributesOf, attr, invalidAttribute } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { Opx } from "../opx/opx.js";
import { planOptionsOf } from "../opx/plan-options.js";
import { deviceType, isFloat } from "../tensors/data-type.js";
import { roundDynamically } from "./elementwise/conversions.js";

const { Abs, Add, Clamp, Divide, Exp, Expm1, Gte, Log1p, Lt, Max, Mul, Neg, Select, Sigmoid, Tanh } = expr;

const [X, W, R, B, SEQUENCE_LENS, INITIAL_H, INITIAL_C, P] = range(8);
const INPUT_NAMES = ["X", "W", "R", "B", "sequence_lens", "initial_h", "initial_c", "P"];

const COMMON = {
  activation_alpha: attr.floats([]),
  activation_beta: attr.floats([]),
  activations: attr.strings(),
  clip: attr.float(),
  direction: attr.oneOf("forward", "reverse", "bidirectional"),
  hidden_size: attr.int(),
  layout: attr.int(0),
  output_sequence: attr.int(0),
};
type RecurrentOpx = Opx<AttributesOf<typeof COMMON>>;

/** Each function after its defaults for alpha and beta, which also say how many of the two it takes. */
const ACTIVATIONS: Record<string, [number[], (x: expr.Expr, alpha: number, beta: number) => expr.Expr]> = {
  relu: [[], (x) => Select(0, x, Lt(x, 0))],
  tanh: [[], (x) => Tanh(x)],
  sigmoid: [[], (x) => Sigmoid(x)],
  affine: [[1, 0], (x, alpha, beta) => Add(Mul(x, alpha), beta)],
  leakyrelu: [[0.01], (x, alpha) => Select(Mul(x, alpha), x, Lt(x, 0))],
  thresholdedrelu: [[1], (x, alpha) => Select(x, 0, Gte(x, alpha))],
  scaledtanh: [[1, 1], (x, alpha, beta) => Mul(Tanh(Mul(x, beta)), alpha)],
  hardsigmoid: [[0.2, 0.5], (x, alpha, beta) => Clamp(Add(Mul(x, alpha), beta), 0, 1)],
  elu: [[1], (x, alpha) => Select(Mul(Expm1(x), alpha), x, Lt(x, 0))],
  softsign: [[], (x) => Divide(x, Add(Abs(x), 1))],
  softplus: [[], (x) => Add(Max(x, 0), Log1p(Exp(Neg(Abs(x)))))],
};

/** One kind of recurrent operator. */
interface Kind {
  readonly gates: number;
  readonly states: number;
  readonly defaultActivations: readonly string[];
  cell(activations: Activation[]): Cell;
  readonly roundState?: (opx: RecurrentOpx, state: Tensor, prog: Sequence) => Tensor;
}

/** The functions of each direction. Alphas and betas are consumed in order by the functions that take them. */
function readActivations(
  { attrs }: RecurrentOpx,
  defaults: readonly string[],
  directions: number,
): Activation[][] {
  const names = attrs.activations ?? range(directions).flatMap(() => defaults);
  const { length } = defaults;
  // RNN's own default names two functions even for one direction.
  if (names.length !== directions * length && names.length !== 2 * length)
    throw invalidAttribute(
      "activations",
      `must name ${directions * length} functions, but is ${show(names)}.`,
    );
  const parameters = [[...attrs.activation_alpha], [...attrs.activation_beta]];
  const { clip } = attrs;
  if (clip !== undefined && !(clip > 0)) throw invalidAttribute("clip", `must be positive, but is ${clip}.`);
  const functions = names.map((name, i): Activation => {
    if (!Object.hasOwn(ACTIVATIONS, name.toLowerCase()))
      throw invalidAttribute(
        "activations",
        `names ${show(name)}, but the functions are ${Object.keys(ACTIVATIONS).join(", ")}.`,
      );
    const [fallbacks, apply] = ACTIVATIONS[name.toLowerCase()];
    const [alpha, beta] = fallbacks.map((fallback, k) => parameters[k].shift() ?? fallback);
    // An LSTM's third function reads the cell state, which runtimes do not clip.
    return (x) => apply(clip === undefined || i % length === 2 ? x : Clamp(x, -clip, clip), alpha, beta);
  });
  return range(directions).map((direction) => functions.slice(direction * length, (direction + 1) * length));
}

/** Checks every input against X and R, and returns the sizes. */
function checkInputs(
  opx: RecurrentOpx,
  gates: number,
): Record<"steps" | "batch" | "hidden" | "directions", number> {
  const { layout, direction, hidden_size } = opx.attrs;
  const [x, type] = [opx.inShape(X), opx.inType(X)];
  if (x.length !== 3)
    throw new PoplarError("shape-mismatch", `X must have three dimensions, but is ${showShape(x)}.`);
  if (!isFloat(type)) throw new PoplarError("type-mismatch", `X must hold floats, but is ${type}.`);
  const [steps, batch] = layout ? [x[1], x[0]] : x;
  const hidden = hidden_size ?? opx.inShape(R).at(-1) ?? 0;
  const directions = direction === "bidirectional" ? 2 : 1;
  const state = layout ? [batch, directions, hidden] : [directions, batch, hidden];
  const rows = gates * hidden;
  const shapes = [
    x,
    [directions, rows, x[2]],
    [directions, rows, hidden],
    [directions, 2 * rows],
    [batch],
    state,
    state,
    [directions, 3 * hidden],
  ];
  for (const [index, shape] of shapes.entries()) {
    if (!opx.hasInput(index)) continue;
    if (!sameShape(opx.inShape(index), shape))
      throw new PoplarError(
        "shape-mismatch",
        `${INPUT_NAMES[index]} must be ${showShape(shape)}, but is ${showShape(opx.inShape(index))}.`,
      );
    const expected = index === SEQUENCE_LENS ? "int32" : type;
    if (opx.inType(index) !== expected)
      throw new PoplarError(
        "type-mismatch",
        `${INPUT_NAMES[index]} must be ${expected}, but is ${opx.inType(index)}.`,
      );
  }
  return { steps, batch, hidden, directions };
}

/** Returns Y, Y_h and, for an LSTM, Y_c. */
function growRecurrent(
  opx: RecurrentOpx,
  prog: Sequence,
  { gates, states, defaultActivations, cell, roundState }: Kind,
): (Tensor | undefined)[] {
  const { steps, batch, hidden, directions } = checkInputs(opx, gates);
  const activations = readActivations(opx, defaultActivations, directions);
  const [graph, type, { layout, direction }] = [opx.graph(), opx.inType(X), opx.attrs];
  const planning = [planOptionsOf(opx, "lstm")] as const;
  const timeFirst = (t: Tensor): Tensor => (layout ? t.dimRoll(1) : t);
  // ONNX's [directions, gates × hidden, inputs] is seen as [directions, gates, inputs, hidden].
  const weights = (index: number, rows: number): Tensor => {
    const inputs = opx.inShape(index)[2];
    const stored = opx.getInTensor(index, (debug) => {
      const create = (): Tensor =>
        createGateWeights(graph, deviceType(type), rows, [gates, inputs, hidden], debug, planning);
      return concat(
        range(directions).map(() =>
          create()
            .dimShuffle([0, 2, 1])
            .reshape([1, gates * hidden, inputs]),
        ),
      );
    });
    return stored.reshape([directions, gates, hidden, inputs]).dimShuffle([0, 1, 3, 2]);
  };
  const [inputWeights, outputWeights] = [weights(W, steps * batch), weights(R, batch)];
  const biases = opx.getOptionalInTensor(B)?.reshape([directions, 2, gates, hidden]);
  const initial = [INITIAL_H, INITIAL_C]
    .slice(0, states)
    .map((index) =>
      opx.hasInput(index)
        ? timeFirst(opx.getInTensor(index))
        : opx.getConst(type, [directions, batch, hidden], 0),
    );
  const debug = new PoplibsOpDebugInfo(graph, opx.debugContext(), "recurrentLayer", {
    steps,
    batch,
    hidden,
    direction,
  });
  const results = range(directions).map((d) => {
    const layer = {
      input: timeFirst(opx.getInTensor(X)),
      inputWeights: inputWeights.at(d),
      outputWeights: outputWeights.at(d),
      inputBiases: biases?.index([d, 0]),
      outputBiases: biases?.index([d, 1]),
      peepholes: opx.getOptionalInTensor(P)?.at(d).reshape([3, hidden]),
      initialStates: initial.map((state) => state.at(d)),
      lengths: opx.getOptionalInTensor(SEQUENCE_LENS),
      reverse: direction === "reverse" || d === 1,
      fullSequence: opx.hasOutput(0),
      beforeWeighing: roundState && ((state: Tensor, body: Sequence) => roundState(opx, state, body)),
      planning,
    };
    return addLayer(graph, layer, cell(activations[d]), prog, debug);
  });
  const sequences = results.flatMap(({ sequence }) => sequence?.expand([1]) ?? []);
  const y = opx.hasOutput(0) ? concat(sequences, 1).dimRoll(2, layout ? 0 : 2) : undefined;
  const finals = range(states).map((i) =>
    timeFirst(concat(results.map(({ finalStates }) => finalStates[i].expand([0])))),
  );
  return [y, ...finals].slice(0, opx.numOutputs());
}

export const lstmAttributes = { ...COMMON, input_forget: attr.int(0) };

function lstm(roundState?: Kind["roundState"]) {
  return defineOp({
    inputs: [3, 8],
    outputs: [0, 3],
    attributes: lstmAttributes,
    countOutputs: () => 3,
    grow: (opx, prog) =>
      growRecurrent(opx, prog, {
        gates: 4,
        states: 2,
        defaultActivations: ["Sigmoid", "Tanh", "Tanh"],
        roundState,
        // The weights hold input, output, forget, candidate, and the peepholes the first three of those.
        cell([gateActivation, candidateActivation, outputActivation]) {
          const peepholes = opx.hasInput(P) ? { input: 0, output: 1, forget: 2 } : undefined;
          const coupled = opx.attrs.input_forget !== 0;
          return lstmCell({
            gates: [2, 0, 3, 1],
            gateActivation,
            candidateActivation,
            outputActivation,
            peepholes,
            coupled,
          });
        },
      }),
  });
}

/** Recurrent layers. Each direction is one loop on the device. */
export const recurrentOps = {
  RNN: defineOp({
    inputs: [3, 6],
    outputs: [0, 2],
    attributes: COMMON,
    countOutputs: () => 2,
    grow: (opx, prog) =>
      growRecurrent(opx, prog, {
        gates: 1,
        states: 1,
        defaultActivations: ["Tanh"],
        cell: ([f]) => simpleCell(f),
      }),
  }),
  GRU: defineOp({
    inputs: [3, 6],
    outputs: [0, 2],
    attributes: { ...COMMON, linear_before_reset: attr.int(0) },
    countOutputs: () => 2,
    grow: (opx, prog) =>
      growRecurrent(opx, prog, {
        gates: 3,
        states: 1,
        defaultActivations: ["Sigmoid", "Tanh"],
        // The weights hold update, reset, candidate.
        cell: ([gateActivation, candidateActivation]) =>
          gruCell({
            gates: [1, 0, 2],
            gateActivation,
            candidateActivation,
            resetAfter: opx.attrs.linear_before_reset !== 0,
          }),
      }),
  }),
  LSTM: lstm(),
};

export const quantizedRecurrentOps = {
  /** An LSTM whose recurrent weights see its state rounded to 8 bits, as DynamicQuantizeLSTM's do. */
  RoundedStateLSTM: lstm(roundDynamically),
};
