/** A model as one session sees it: with the session's shapes and anchors, and checked. */

import { PoplarError } from "@emu/poplar";
import { checkShape, show } from "@emu/poplar/internal";
import { checkNames, type ModelGraph, toValueInfo, undeclared, type ValueInfo } from "../ir/model.js";
import { prune } from "../ir/prune.js";
import { definedNames, readsOf } from "../ir/walk.js";
import { type ReadModel, readModel } from "../onnx/read.js";
import { fromOnnxCode } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import { differentiatedBy } from "../training/step.js";
import { Fingerprint } from "./cache/fingerprint.js";
import type { TensorDeclaration } from "./io/feeds.js";
import type { Settings } from "./settings.js";
import type { Provenance } from "./stages.js";

export type SessionModel = ReadModel & Pick<Provenance, "fingerprint">;

/** What a step takes and returns. */
export interface ModelInterface {
  /** Every input that has no initializer, read or not. */
  readonly declared: readonly TensorDeclaration[];
  /** The inputs that have an initializer, which a feed may replace. */
  readonly optional: readonly TensorDeclaration[];
  /** With PopART's rules: the inputs that nothing reads. */
  readonly unread: ReadonlySet<string> | undefined;
  readonly outputs: readonly TensorDeclaration[];
}

export function readSessionModel({ fnModel, cache, hooks }: Settings): SessionModel {
  const fingerprint = cache && new Fingerprint();
  const model = readModel(fnModel, (bytes, externalPath) => {
    fingerprint?.add(bytes);
    if (externalPath !== undefined) hooks.onExternalFile?.(externalPath);
  });
  return { ...model, fingerprint: fingerprint?.finish() };
}

/** The model's graph with the session's input shapes, and with its anchors among the outputs. */
export function applySettings(
  graph: ModelGraph,
  { inputShapeInfo, dataFlow, dims, training, popartRules }: Settings,
): ModelGraph {
  const defined = definedNames(graph);
  checkNames("input", inputShapeInfo.keys(), new Set(graph.inputs.map(({ name }) => name)));
  const anchored = Array.from(
    dataFlow.anchors.keys(),
    (name) => (training && differentiatedBy(name, defined)) ?? name,
  );
  checkNames("loss called", training ? [training.loss] : [], defined);
  checkNames("tensor to anchor called", anchored, defined);
  // A weight that is trained cannot be fed too.
  const fed = graph.inputs.filter(({ name }) => !training || !graph.initializers.has(name));
  const inputs = fed.map((input) => {
    const info = inputShapeInfo.get(input.name);
    return info ? toValueInfo(input.name, info) : input;
  });
  checkNames(
    "symbolic dim",
    dims.keys(),
    new Set(inputs.flatMap((input) => input.dims ?? []).filter((dim) => typeof dim === "string")),
  );
  // PopART returns only anchors, in the types that it computes.
  const declared = !popartRules
    ? graph.outputs
    : training || anchored.length > 0
      ? []
      : graph.outputs.map(({ name }) => undeclared(name));
  const outputs = new Map(declared.map((output) => [output.name, output]));
  for (const name of dataFlow.anchors.keys()) if (!outputs.has(name)) outputs.set(name, undeclared(name));
  if (outputs.size === 0 && !training)
    throw new PoplarError(
      "invalid-model",
      "The model has no outputs. Call addOutputTensor, or anchor a tensor in a DataFlow.",
    );
  return { ...graph, inputs, outputs: [...outputs.values()] };
}

/** The graph that a step needs, of one with a session's settings. */
export function neededOf(graph: ModelGraph, { training }: Settings): ModelGraph {
  const defined = definedNames(graph);
  const sources = graph.outputs.map(({ name }) => (training && differentiatedBy(name, defined)) ?? name);
  return prune({ ...graph, outputs: [...sources, ...(training ? [training.loss] : [])].map(undeclared) });
}

function declarationOf({ name, typeCode, dims }: ValueInfo): TensorDeclaration {
  return {
    name,
    type: typeCode === 0 ? undefined : fromOnnxCode(`The tensor ${show(name)}`, typeCode),
    dims,
  };
}

/** `needed` is the part of `graph` that a step needs. */
export function interfaceOf(
  graph: ModelGraph,
  needed: ModelGraph,
  { popartRules }: Settings,
): ModelInterface {
  const inputs = graph.inputs.map(declarationOf);
  for (const { name, type, dims = [] } of inputs) {
    const least = checkShape(
      `The input ${show(name)}`,
      dims.map((dim) => (typeof dim === "number" ? Math.min(dim, Number.MAX_SAFE_INTEGER) : 1)),
    );
    if (type) checkFits({ type, dims: least });
  }
  const read = new Set([...needed.nodes.flatMap(readsOf), ...needed.outputs.map(({ name }) => name)]);
  return {
    declared: inputs.filter(({ name }) => !graph.initializers.has(name)),
    optional: inputs.filter(({ name }) => graph.initializers.has(name)),
    unread: popartRules ? new Set(inputs.flatMap(({ name }) => (read.has(name) ? [] : [name]))) : undefined,
    outputs: graph.outputs.map(declarationOf),
  };
}
