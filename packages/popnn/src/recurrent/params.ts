/** The parameters, options and tensors that PopLibs' LSTM and GRU have in common. */

import {
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  INT,
  PoplarError,
  type Tensor,
  type Type,
  UNSIGNED_INT,
} from "@emu/poplar";
import { checkShape, show } from "@emu/poplar/internal";
import { createMatMulInputLHS, matMulReportPlan, type PlanningCache, type PlanOptions } from "@emu/poplin";
import { mapTensorLinearly, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkElementType, checkTensorShape, checkTensors, checkTypeAmong } from "@emu/poputil/internal";
import { elementwiseNonLinearity, NonLinearityType } from "../non-linearity.js";
import type { Activation } from "./cells.js";
import { createGateWeights, type Planning } from "./layer.js";

/** PopLibs' options that steer its own planner, or what it keeps for training. They change nothing here. */
const IGNORED = [
  "inferenceOnly",
  "preCalcWeights",
  "weightAccumulatorsType",
  "recomputationMode",
  "numShards",
  "rnnCodeReuse",
  "rnnStepsPerWU",
  "disableWUPartialInterleaving",
] as const;

/** The options of the layer's matrix products. */
export type RecurrentOptions = PlanOptions & { readonly [K in (typeof IGNORED)[number]]?: unknown };

/** Those of a layer's options that poplin should see. */
export function productOptionsOf(options: RecurrentOptions | undefined): PlanOptions {
  const ignored: readonly string[] = IGNORED;
  return Object.fromEntries(Object.entries(options ?? {}).filter(([key]) => !ignored.includes(key)));
}

/** The arguments that end most calls. */
export type Trailing = [
  debugContext?: DebugContextLike,
  options?: RecurrentOptions,
  cache?: PlanningCache | null,
];

/** The sizes of a layer, then its activation functions: by default tanh, and sigmoid for the gates. */
export type ParamsArguments = [
  layerSizes: readonly number[],
  activation?: NonLinearityType,
  recurrentActivation?: NonLinearityType,
];

/** The weights of a layer. The first dimension of each is the gates, in `cellOrder`. */
export interface RecurrentWeights {
  /** [gates, inputs, outputs]. */
  inputWeights: Tensor;
  /** [gates, outputs, outputs]. */
  outputWeights: Tensor;
  /** [gates, outputs]; for a GRU with `resetAfter`, [gates, 2, outputs]: the input's, then the output's. */
  biases: Tensor;
}

/** What describes an LSTM or a GRU. */
export abstract class RecurrentParams<Unit extends string = string> {
  /** The unsigned number of steps to run: one for all, or one for each sequence. Later outputs are 0. */
  varTimeSteps?: Tensor;
  /** The size of the input, then of the output. */
  layerSizes: readonly number[];
  activation: NonLinearityType;
  /** The activation of the gates. */
  recurrentActivation: NonLinearityType;
  /** Whether the output is that of every step, or only of the last. */
  outputFullSequence = true;
  /** Whether the backward pass gives the gradient of the input. */
  calcInputGradients = true;
  /** The order of the gates in the weights. */
  abstract cellOrder: readonly Unit[];

  constructor(dataType: Type, batchSize: number, timeSteps: number, ...rest: ParamsArguments);
  constructor(
    dataType: Type,
    batchSize: number,
    maxTimeSteps: number,
    varTimeSteps: Tensor,
    ...rest: ParamsArguments
  );
  constructor(
    public dataType: Type,
    public batchSize: number,
    public timeSteps: number,
    ...rest: unknown[]
  ) {
    if (Array.isArray(rest[1])) this.varTimeSteps = rest.shift() as Tensor;
    const [layerSizes, activation, recurrentActivation] = rest as ParamsArguments;
    this.layerSizes = layerSizes;
    this.activation = activation ?? NonLinearityType.TANH;
    this.recurrentActivation = recurrentActivation ?? NonLinearityType.SIGMOID;
  }

  /** @internal The gates, in the order that the cell's equations take them. */
  abstract units(): readonly Unit[];

  /** @internal */
  biasShape(): number[] {
    return [this.units().length, this.layerSizes[1]];
  }
}

/** A call whose parameters and options have been checked. */
export class RecurrentCall {
  readonly shapes: Readonly<Record<"input" | "output" | "state" | keyof RecurrentWeights, number[]>>;
  /** Where each of the cell's gates lies in the weights. */
  readonly gates: number[];
  readonly activation: Activation;
  readonly gateActivation: Activation;
  readonly planning: Planning;

  constructor(
    private readonly api: string,
    private readonly graph: Graph,
    private readonly params: RecurrentParams,
    private readonly trailing: Trailing,
  ) {
    checkTensors(api, graph, {});
    if (!(params instanceof RecurrentParams))
      throw new PoplarError(
        "invalid-argument",
        `${api}: params must be an LstmParams or a GruParams, but is ${show(params)}.`,
      );
    const { dataType, batchSize, timeSteps, cellOrder } = params;
    checkTypeAmong(api, "dataType", dataType, [FLOAT, HALF]);
    const sizes = checkShape(`${api}'s layerSizes`, params.layerSizes);
    if (sizes.length !== 2)
      throw new PoplarError(
        "invalid-argument",
        `${api}: layerSizes must be [inputs, outputs], but is ${show(sizes)}.`,
      );
    const units = params.units();
    this.gates = units.map((unit) => (Array.isArray(cellOrder) ? cellOrder.indexOf(unit) : -1));
    if (this.gates.includes(-1) || cellOrder.length !== units.length)
      throw new PoplarError(
        "invalid-argument",
        `${api}: cellOrder must name each of ${show(units)} once, but is ${show(cellOrder)}.`,
      );
    const [inputs, outputs] = sizes;
    this.shapes = {
      input: checkShape(api, [timeSteps, batchSize, inputs]),
      output: [...(params.outputFullSequence ? [timeSteps] : []), batchSize, outputs],
      state: [batchSize, outputs],
      inputWeights: [units.length, inputs, outputs],
      outputWeights: [units.length, outputs, outputs],
      biases: params.biasShape(),
    };
    this.activation = elementwiseNonLinearity(api, params.activation);
    this.gateActivation = elementwiseNonLinearity(api, params.recurrentActivation);
    this.planning = [productOptionsOf(trailing[1]), trailing[2]];
    // Planning checks the options, before anything is added to the graph.
    matMulReportPlan(graph, dataType, this.shapes.state, [outputs, units.length * outputs], ...this.planning);
  }

  checkTensor(name: string, tensor: Tensor, shape: readonly number[]): void {
    const { api } = this;
    checkTensors(api, this.graph, { [name]: tensor });
    checkElementType(api, name, tensor, [this.params.dataType]);
    checkTensorShape(api, name, tensor, shape, "what the params describe");
  }

  /** Checks what a forward call has in place of PopLibs' pointer to the intermediates. */
  wantsIntermediates(intermediates: unknown): boolean {
    if (typeof (intermediates ?? false) === "boolean") return intermediates === true;
    throw new PoplarError(
      "invalid-argument",
      `${this.api}: intermediates is ${show(intermediates)}. Pass true to have them returned for training, or else null.`,
    );
  }

  /** Checks the arguments that every pass takes. */
  checkLayer(
    states: Readonly<Record<string, Tensor>>,
    input: Tensor,
    weights: RecurrentWeights,
    lengths: Tensor | undefined,
  ): void {
    const { api, graph, params, shapes } = this;
    const { inputWeights, outputWeights, biases } = Object(weights) as RecurrentWeights;
    for (const [name, tensor] of Object.entries({ ...states, input, inputWeights, outputWeights, biases }))
      this.checkTensor(name, tensor, shapes[name in states ? "state" : (name as "input")]);
    if (lengths === undefined) return;
    checkTensors(api, graph, { timeSteps: lengths });
    checkElementType(api, "timeSteps", lengths, [UNSIGNED_INT, INT]);
    if (lengths.numElements() !== 1 && lengths.numElements() !== params.batchSize)
      throw new PoplarError(
        "shape-mismatch",
        `${api}: timeSteps is ${lengths}, but must have one element, or one for each of the ${params.batchSize} sequences.`,
      );
  }

  /** Records the call. */
  begin(args: Readonly<Record<string, unknown>> = {}): PoplibsOpDebugInfo {
    const [debugContext, options] = this.trailing;
    return new PoplibsOpDebugInfo(this.graph, debugContext, this.api, {
      ...args,
      params: { ...this.params },
      options,
    });
  }

  /** A variable that is spread evenly. */
  createLinear(shape: "state" | "biases", debug: DebugContextLike): Tensor {
    const t = this.graph.addVariable(this.params.dataType, this.shapes[shape], debug);
    mapTensorLinearly(this.graph, t);
    return t;
  }

  createKernel(debug: PoplibsOpDebugInfo): [Tensor, Tensor] {
    const { dataType, batchSize, timeSteps } = this.params;
    const create = (name: keyof RecurrentWeights, rows: number): Tensor =>
      createGateWeights(this.graph, dataType, rows, this.shapes[name], debug.child(name), this.planning);
    return [create("inputWeights", timeSteps * batchSize), create("outputWeights", batchSize)];
  }
}

/** The input, [steps, batch, inputs], laid out for weighing all its steps at once. */
export function createInput(graph: Graph, params: RecurrentParams, ...rest: Trailing): Tensor {
  const call = new RecurrentCall("createInput", graph, params, rest);
  const [gates, inputs, outputs] = call.shapes.inputWeights;
  const shapes = [
    [params.timeSteps * params.batchSize, inputs],
    [inputs, gates * outputs],
  ] as const;
  const debug = call.begin();
  return debug.addOutput(
    createMatMulInputLHS(graph, params.dataType, ...shapes, debug, ...call.planning).reshape(
      call.shapes.input,
    ),
  );
}

/** Makes the function `api`, which creates one tensor that is spread evenly. */
export function linearCreator(
  api: string,
  shape: "state" | "biases",
): (graph: Graph, params: RecurrentParams, ...rest: Trailing) => Tensor {
  return (graph, params, ...rest) => {
    const call = new RecurrentCall(api, graph, params, rest);
    const debug = call.begin();
    return debug.addOutput(call.createLinear(shape, debug));
  };
}

/** The biases. */
export const createWeightsBiases = linearCreator("createWeightsBiases", "biases");

/** The input weights and the output weights, laid out for their products. */
export function createWeightsKernel(
  graph: Graph,
  params: RecurrentParams,
  ...rest: Trailing
): [Tensor, Tensor] {
  const call = new RecurrentCall("createWeightsKernel", graph, params, rest);
  return call.createKernel(call.begin());
}

/** All of the weights. */
export function createWeights(graph: Graph, params: RecurrentParams, ...rest: Trailing): RecurrentWeights {
  const call = new RecurrentCall("createWeights", graph, params, rest);
  const debug = call.begin();
  const [inputWeights, outputWeights] = call.createKernel(debug);
  return { inputWeights, outputWeights, biases: call.createLinear("biases", debug.child("biases")) };
}
