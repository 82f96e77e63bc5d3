/** A recurrent node as popnn's layers, one for each direction. */

import { concat, type DebugInfo, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { range, sameShape, showShape } from "@emu/poplar/internal";
import { type Activation, addLayer, type Cell, createGateWeights, type Layer } from "@emu/popnn/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import type { Opx } from "../../opx/opx.js";
import { planOptionsOf } from "../../opx/plan-options.js";
import { deviceType, isFloat } from "../../tensors/data-type.js";
import { mismatch } from "../inputs.js";
import { ACTIVATION_ATTRIBUTES, readActivations } from "./activations.js";

export const [X, W, R, B, SEQUENCE_LENS, INITIAL_H, INITIAL_C, P] = range(8);
const INPUT_NAMES = ["X", "W", "R", "B", "sequence_lens", "initial_h", "initial_c", "P"];

export const COMMON = {
  ...ACTIVATION_ATTRIBUTES,
  direction: attr.oneOf("forward", "reverse", "bidirectional"),
  hidden_size: attr.int(),
  layout: attr.int(0),
  output_sequence: attr.int(0),
};
export type RecurrentOpx = Opx<AttributesOf<typeof COMMON>>;

/** One kind of recurrent operator, with the attributes of a node. */
export interface Kind {
  readonly gates: number;
  readonly states: number;
  readonly defaultActivations: readonly string[];
  cell(activations: Activation[]): Cell;
  readonly roundState?: (opx: RecurrentOpx, state: Tensor, prog: Sequence) => Tensor;
}

/** Checks every input against X and R, and returns the sizes. */
function checkInputs(
  opx: RecurrentOpx,
  gates: number,
): Record<"steps" | "batch" | "hidden" | "directions", number> {
  const { layout, direction, hidden_size } = opx.attrs;
  const [x, type] = [opx.inShape(X), opx.inType(X)];
  if (x.length !== 3) throw mismatch(`X must have three dimensions, but is ${showShape(x)}.`);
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
      throw mismatch(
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

/** Swaps the first two dimensions of X or of a state, to or from the node's layout. */
export function batchSecond(opx: RecurrentOpx, t: Tensor): Tensor {
  return opx.attrs.layout ? t.dimRoll(1) : t;
}

export function stack(tensors: readonly Tensor[]): Tensor {
  return concat(tensors.map((t) => t.expand([0])));
}

/** Checks the node's inputs, and records a call of `api`. */
export function layersOf(
  opx: RecurrentOpx,
  { gates, states, defaultActivations, cell, roundState }: Kind,
  api: string,
): { layers: Layer[]; cells: Cell[]; debug: DebugInfo } {
  const { steps, batch, hidden, directions } = checkInputs(opx, gates);
  const activations = readActivations(opx.attrs, defaultActivations, directions);
  const [graph, type, { direction }] = [opx.graph(), opx.inType(X), opx.attrs];
  const planning = [planOptionsOf(opx, "lstm")] as const;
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
        ? batchSecond(opx, opx.getInTensor(index))
        : opx.getConst(type, [directions, batch, hidden], 0),
    );
  const debug = new PoplibsOpDebugInfo(graph, opx.debugContext(), api, {
    steps,
    batch,
    hidden,
    direction,
  });
  const layers = range(directions).map((d) => ({
    input: batchSecond(opx, opx.getInTensor(X)),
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
  }));
  return { layers, cells: activations.map(cell), debug };
}

/** Returns Y, Y_h and, for an LSTM, Y_c. One more output is the intermediates, [directions, steps, values, batch, hidden]. */
export function growRecurrent(opx: RecurrentOpx, prog: Sequence, kind: Kind): (Tensor | undefined)[] {
  const { layers, cells, debug } = layersOf(opx, kind, "recurrentLayer");
  const training = opx.hasOutput(1 + kind.states);
  const results = layers.map((layer, d) =>
    addLayer(opx.graph(), { ...layer, training }, cells[d], prog, debug),
  );
  const sequences = results.flatMap(({ sequence }) => sequence?.expand([1]) ?? []);
  const y = opx.hasOutput(0) ? concat(sequences, 1).dimRoll(2, opx.attrs.layout ? 0 : 2) : undefined;
  const finals = range(kind.states).map((i) =>
    batchSecond(opx, stack(results.map(({ finalStates }) => finalStates[i]))),
  );
  const kept = training ? stack(results.flatMap(({ intermediates }) => intermediates ?? [])) : undefined;
  return [y, ...finals, kept].slice(0, opx.numOutputs());
}
