/** What makes a model untrainable. */
import { PoplarError } from "@emu/poplar";
import { didYouMean, product, show } from "@emu/poplar/internal";
import { describeNode, type ModelGraph, type Node } from "../ir/model.js";
import {
  allTypedNodes,
  constantTensor,
  outputsOf,
  type TypedGraph,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../ir/typed.js";
import { allNodes } from "../ir/walk.js";
import { isFloat } from "../tensors/data-type.js";
import { showType } from "../tensors/model-tensor.js";
import type { OptimizerSettings } from "./optimizers/optimizer.js";

/** The codes of the errors here, which no other shapes would mend. */
export const TRAINING_FAULTS: readonly string[] = ["invalid-loss", "integer-weight", "no-gradient"];

const MAX_NAMED = 10;

/** The input that holds packed weights, which the operator's expansion replaces by a constant of its own. */
const PACKED_INPUTS = new Map([
  ["MatMulNBits", 1],
  ["GatherBlockQuantized", 0],
]);

export function checkLoss(name: string, loss: TypedTensor, isBounded: boolean): void {
  if (isFloat(loss.type) && product(loss.dims) === 1 && !isBounded) return;
  const advice = isFloat(loss.type) ? "Reduce it, as with ReduceMean" : "No gradient passes through integers";
  throw new PoplarError(
    "invalid-loss",
    `The loss ${show(name)} is ${showType(loss)}, but must be one floating-point element. ${advice}.`,
  );
}

/** Refuses an integer initializer whose numbers go into the loss. Shapes, indices, masks and scalars are no weights. */
export function checkWeightTypes(model: ModelGraph, nodes: readonly TypedNode[], loss: TypedTensor): void {
  const isInteger = ({ type }: TypedTensor): boolean => !isFloat(type) && type !== "bool";
  const sources = new Map<TypedTensor, TypedTensor>();
  const packed = new Map<string, TypedTensor>();
  for (const { type, origin, inputs } of allNodes(model)) {
    const name = inputs[PACKED_INPUTS.get(type) ?? -1];
    const literal = model.initializers.get(name);
    if (literal) packed.set(origin, constantTensor(name, literal));
  }
  const sourceOf = (tensor: TypedTensor): TypedTensor | undefined => {
    const { name, literal, dims } = tensor;
    const isWeight =
      literal && literal === model.initializers.get(name) && isInteger(tensor) && dims.length > 0;
    return isWeight ? tensor : sources.get(tensor);
  };
  for (const node of allTypedNodes(nodes)) {
    const isLookup = /^(Gather|Scatter|OneHot)/.test(node.op.type);
    const read = tensorsReadBy(node).slice(0, isLookup ? 1 : undefined);
    for (const output of outputsOf(node)) {
      const takesNumbers =
        isInteger(output) || (isFloat(output.type) && /^(Cast|Dequantize)/.test(node.op.type));
      const passed = takesNumbers ? read : tensorsReadBy(node).filter(({ type }) => isFloat(type));
      const source =
        output.type !== "bool" && (passed.map(sourceOf).find(Boolean) ?? packed.get(node.op.origin));
      if (source) sources.set(output, source);
    }
  }
  const weight = sourceOf(loss);
  if (weight)
    throw new PoplarError(
      "integer-weight",
      `The weight ${show(weight.name)} is ${showType(weight)}, but only floating-point weights can be trained. Make it a float; or, to keep it as it is, a Constant node.`,
    );
}

/** `ops` may be nodes of an expansion, which go by the model's node that they stand for. */
function listOf(model: ModelGraph, ops: readonly Node[]): string {
  const written = new Map(allNodes(model).map((node) => [node.origin, node]));
  const names = [...new Set(ops.map((op) => describeNode(written.get(op.origin) ?? op)))];
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return `${names.slice(0, MAX_NAMED).join(", ")}${more}`;
}

/** A running statistic that a node computes, as by a Cast of an initializer, has no variable for its new value. */
export function warnOfLostStatistics(
  model: ModelGraph,
  { inputs, nodes }: TypedGraph,
  warn: (message: string) => void,
): void {
  const given = new Set(inputs);
  const lost = allTypedNodes(nodes).filter(
    (node) =>
      node.op.type === "TrainingBatchNormalization" &&
      node.inputs.slice(3).some((input) => input && !input.tensor.literal && !given.has(input.tensor)),
  );
  if (lost.length > 0)
    warn(
      `The running mean and variance of ${listOf(
        model,
        lost.map(({ op }) => op),
      )} are not updated, since other nodes make them. Give the initializers straight to the norm.`,
    );
}

export function checkRules(model: ModelGraph, lacking: readonly Node[]): void {
  if (lacking.length === 0) return;
  throw new PoplarError(
    "no-gradient",
    `The way from the weights to the loss has operators with no gradient: ${listOf(model, lacking.toReversed())}. ` +
      "Put a Detach before each, export the model without them, or give them rules with registerGradient.",
  );
}

export function checkWeightIds(what: string, ids: Iterable<string>, known: ReadonlySet<string>): void {
  for (const id of ids)
    if (!known.has(id))
      throw new PoplarError(
        "unknown-weight",
        `${what}: the model has no weight ${show(id)}.${didYouMean(id, known)}`,
      );
}

/** A misspelt id would otherwise train in silence with the wrong values. */
export function checkOptimizerIds(
  { method, specific }: OptimizerSettings,
  weights: ReadonlySet<string>,
): void {
  checkWeightIds("insertSpecific", specific.keys(), weights);
  for (const { weightIds = [] } of method.options.clipNormSettings)
    checkWeightIds("clipWeights", weightIds, weights);
}
