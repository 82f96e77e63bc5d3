/** ONNX's recurrent operators, and the forms that they take in training. */
import { range } from "@emu/poplar/internal";
import { gruCell, lstmCell, simpleCell } from "@emu/popnn/internal";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { Opx } from "../../opx/opx.js";
import { roundDynamically } from "../elementwise/conversions.js";
import { emuOperator } from "../emu-operator.js";
import { differentiableInputs, growRecurrentGradient, INTERMEDIATES } from "./gradient.js";
import { COMMON, growRecurrent, INITIAL_H, type Kind, P, type RecurrentOpx } from "./layers.js";

const gruAttributes = { ...COMMON, linear_before_reset: attr.int(0) };
export const lstmAttributes = { ...COMMON, input_forget: attr.int(0) };

function rnnKind(): Kind {
  return { gates: 1, states: 1, defaultActivations: ["Tanh"], cell: ([f]) => simpleCell(f) };
}

function gruKind({ attrs }: Opx<AttributesOf<typeof gruAttributes>>): Kind {
  return {
    gates: 3,
    states: 1,
    defaultActivations: ["Sigmoid", "Tanh"],
    // The weights hold update, reset, candidate.
    cell: ([gateActivation, candidateActivation]) =>
      gruCell({
        gates: [1, 0, 2],
        gateActivation,
        candidateActivation,
        resetAfter: attrs.linear_before_reset !== 0,
      }),
  };
}

function lstmKind(opx: Opx<AttributesOf<typeof lstmAttributes>>): Kind {
  return {
    gates: 4,
    states: 2,
    defaultActivations: ["Sigmoid", "Tanh", "Tanh"],
    // The weights hold input, output, forget, candidate, and the peepholes the first three of those.
    cell: ([gateActivation, candidateActivation, outputActivation]) =>
      lstmCell({
        gates: [2, 0, 3, 1],
        gateActivation,
        candidateActivation,
        outputActivation,
        peepholes: opx.hasInput(P) ? { input: 0, output: 1, forget: 2 } : undefined,
        coupled: opx.attrs.input_forget !== 0,
      }),
  };
}

/** An operator with `outputs` outputs, its form that also gives the intermediates, and that form's gradient. */
function declare<S extends typeof COMMON, const N extends number>(
  type: string,
  inputs: number,
  outputs: N,
  attributes: S,
  kindOf: (opx: Opx<AttributesOf<S>>) => Kind,
) {
  const names = Object.keys(attributes);
  const common = (opx: Opx<AttributesOf<S>>): RecurrentOpx => opx as unknown as RecurrentOpx;
  return {
    plain: defineOp({
      inputs: [3, inputs],
      outputs: [0, outputs],
      attributes,
      countOutputs: () => outputs,
      grow: (opx, prog) => growRecurrent(common(opx), prog, kindOf(opx)),
      inTraining: (opx, nodes) =>
        nodes
          .addMany(outputs + 1, emuOperator(`Training${type}`), nodes.inputs, nodes.own(...names))
          .slice(0, opx.numOutputs()),
    }),
    training: defineOp({
      inputs: [3, inputs],
      outputs: outputs + 1,
      attributes,
      grow: (opx, prog) => growRecurrent(common(opx), prog, kindOf(opx)),
      gradient({ opx, nodes, output, hasOutputGradient, outputGradient }) {
        const forward = range(INTERMEDIATES).map((index) => nodes.inputs[index]);
        const given = range(outputs).map((index) =>
          hasOutputGradient(index) ? outputGradient(index) : undefined,
        );
        const indices = differentiableInputs(common(opx));
        const operands = [...forward, output(outputs), ...given];
        const found = nodes.addMany(
          indices.length,
          emuOperator(`${type}Grad`),
          operands,
          nodes.own(...names),
        );
        return forward.map((_, index) => found[indices.indexOf(index)]);
      },
    }),
    gradient: defineOp({
      inputs: [INTERMEDIATES + 1, INTERMEDIATES + 1 + outputs],
      outputs: [3, inputs - 1],
      attributes,
      grow: (opx, prog) => growRecurrentGradient(common(opx), prog, kindOf(opx)),
    }),
  };
}

const rnn = declare("RNN", INITIAL_H + 1, 2, COMMON, rnnKind);
const gru = declare("GRU", INITIAL_H + 1, 2, gruAttributes, gruKind);
const lstm = declare("LSTM", P + 1, 3, lstmAttributes, lstmKind);

/** Recurrent layers. Each direction is one loop on the device. */
export const recurrentOps = { RNN: rnn.plain, GRU: gru.plain, LSTM: lstm.plain };

export const recurrentTrainingOps = {
  TrainingRNN: rnn.training,
  TrainingGRU: gru.training,
  TrainingLSTM: lstm.training,
  RNNGrad: rnn.gradient,
  GRUGrad: gru.gradient,
  LSTMGrad: lstm.gradient,
};

export const quantizedRecurrentOps = {
  /** An LSTM whose recurrent weights see its state rounded to 8 bits, as DynamicQuantizeLSTM's do. */
  RoundedStateLSTM: defineOp({
    inputs: [3, 8],
    outputs: [0, 3],
    attributes: lstmAttributes,
    countOutputs: () => 3,
    grow: (opx, prog) => growRecurrent(opx, prog, { ...lstmKind(opx), roundState: roundDynamically }),
  }),
};
