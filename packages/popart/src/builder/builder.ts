import { type DebugContextLike, PoplarError } from "@emu/poplar";
import { checkInstance, checkInteger, show, writeFileWhole } from "@emu/poplar/internal";
import {
  type Attribute,
  GRAPHCORE_DOMAIN,
  type ModelGraph,
  ONNX_DOMAIN,
  toValueInfo,
  undeclared,
  type ValueInfo,
} from "../ir/model.js";
import type { ModelSource } from "../onnx/source.js";
import { writeModel } from "../onnx/write.js";
import type { OperatorIdentifier } from "../opx/op.js";
import { NODE_OPTIONS, type NodeOption } from "../opx/plan-options.js";
import {
  RECOMPUTE_ATTRIBUTE,
  RECOMPUTE_TYPES,
  type RecomputeType,
  recomputeMarkOf,
} from "../opx/recompute-mark.js";
import { copyTensor } from "../opx/write-attribute.js";
import { checkIdentifier, listOperators } from "../registry.js";
import { type DataType, onnxCode } from "../tensors/data-type.js";
import type { HostTensorLike } from "../tensors/host-tensor.js";
import { type DataTypeName, type InfoDim, nameOfCode, TensorInfo } from "../tensors/tensor-info.js";
import { addNode } from "./add-node.js";
import { toCollectiveAttributes } from "./collective-arguments.js";
import { BuilderVarDebugInfo } from "./debug-info.js";
import { DEBUG_KEY, writeCalls } from "./debug-metadata.js";
import { GraphDraft } from "./draft.js";
import { declareTypes } from "./infer/declare-types.js";
import { type AiGraphcore, type AiOnnx, methodOf, type TensorId } from "./methods.js";
import { flattenMultiConv } from "./multi-conv-arguments.js";
import { type BuilderOptions, DEFAULT_OPSETS, isSource, startDraft } from "./start.js";

type CustomOpArguments = [
  inputs: readonly TensorId[],
  numOutputs?: number,
  attributes?: Readonly<Record<string, unknown>>,
  debugContext?: DebugContextLike,
];

import { moveTypedAttributes } from "./typed-inputs.js";

/** Builds an ONNX model, call by call. Each call is recorded, so that a profile leads back to it. */
export class Builder {
  /** ONNX's operators: `(inputs, attributes?, debugContext?)`. */
  readonly aiOnnx = this.#methods(ONNX_DOMAIN) as unknown as AiOnnx;
  /** Graphcore's operators: `(inputs, attributes?, debugContext?)`. */
  readonly aiGraphcore = this.#methods(GRAPHCORE_DOMAIN) as unknown as AiGraphcore;
  #graph: GraphDraft;

  /** An empty model. */
  constructor(options?: BuilderOptions);
  /** Carries on from a model's bytes or file. */
  constructor(model: ModelSource, options?: BuilderOptions);
  constructor(first?: ModelSource | BuilderOptions, second?: BuilderOptions) {
    this.#graph = isSource(first) ? startDraft(first, second) : startDraft(undefined, first ?? second);
  }

  /** Adds an input that each run is fed. Its id is the context's name, if that is free. */
  addInputTensor(info: TensorInfo, debugContext?: DebugContextLike): TensorId;
  addInputTensor(
    type: DataTypeName | DataType,
    shape: readonly InfoDim[],
    debugContext?: DebugContextLike,
  ): TensorId;
  addInputTensor(...args: unknown[]): TensorId {
    const info =
      typeof args[0] === "string"
        ? new TensorInfo(args.shift() as DataType, args.shift() as number[])
        : checkInstance("addInputTensor's first argument", args.shift(), TensorInfo);
    const id = this.#addVariable("addInputTensor", "input", args[0] as DebugContextLike | undefined, info);
    this.#graph.addInput(toValueInfo(id, info));
    return id;
  }

  /** Adds an input whose type and shape are those of what it is given, as a subgraph's are. */
  addUntypedInputTensor(debugContext?: DebugContextLike): TensorId {
    const id = this.#addVariable("addUntypedInputTensor", "input", debugContext);
    this.#graph.addInput(undeclared(id));
    return id;
  }

  /** Adds a weight. Its elements are copied. */
  addInitializedInputTensor(tensor: HostTensorLike, debugContext?: DebugContextLike): TensorId {
    const literal = copyTensor("addInitializedInputTensor's tensor", tensor);
    const id = this.#addVariable(
      "addInitializedInputTensor",
      "init_input",
      debugContext,
      new TensorInfo(literal.type, literal.dims),
    );
    this.#graph.initializers.set(id, literal);
    return id;
  }

  /** Only checks the id: a subgraph sees every tensor around it. */
  addInputTensorFromParentGraph(id: TensorId): void {
    this.#graph.checkVisible("addInputTensorFromParentGraph", id);
  }

  addOutputTensor(id: TensorId): void {
    this.#graph.checkVisible("addOutputTensor", id);
    // ONNX lets no subgraph return an outer tensor as it is.
    this.#graph.outputs.push(undeclared(this.#graph.defines(id) ? id : this.aiOnnx.identity([id])));
  }

  /** Adds an operator of any domain. It need be registered only by the time that a session reads the model. */
  customOp(
    opid: OperatorIdentifier,
    inputs: readonly TensorId[],
    numOutputs?: number,
    attributes?: Readonly<Record<string, unknown>>,
    debugContext?: DebugContextLike,
  ): TensorId[];
  /** The same, with the version at which the model imports the operator's domain. */
  customOp(opid: OperatorIdentifier, opsetVersion: number, ...rest: CustomOpArguments): TensorId[];
  customOp(opid: OperatorIdentifier, ...rest: unknown[]): TensorId[] {
    const { domain, type, version } = checkIdentifier("customOp", opid);
    const given =
      typeof rest[0] === "number"
        ? checkInteger("customOp's opsetVersion", rest.shift() as number, 1, 2 ** 31 - 1)
        : undefined;
    const [inputs, numOutputs = 1, attributes = {}, debugContext] = rest as CustomOpArguments;
    // A later version must not change what ONNX's other nodes mean.
    const opset = domain === ONNX_DOMAIN ? this.#opsetOf(domain) : (given ?? version);
    if (given !== undefined && given !== opset)
      throw new PoplarError(
        "invalid-argument",
        `customOp: opsetVersion is ${given}, but this builder has ONNX's opset ${opset}. Choose it with the builder's option "opsets".`,
      );
    return addNode(
      this.#graph,
      {
        api: "customOp",
        opid: { domain, type, version: opset },
        inputs,
        attributes,
        numOutputs,
        debugContext,
      },
      Builder.#graphOf,
    );
  }

  /** A builder for the body of an If, a Loop, a Scan or a Call. It sees this one's tensors. */
  createSubgraphBuilder(): Builder {
    const builder = new Builder();
    builder.#graph = new GraphDraft(this.#graph.model, this.#graph);
    return builder;
  }

  setGraphName(name: string): void {
    this.#graph.name = String(name) || "graph";
  }

  /** Runs `body`, putting `name/` before the names of all that it adds. */
  nameScope<T>(name: string, body: () => T): T {
    const { nameScopes } = this.#graph.model;
    checkInstance("nameScope's body", body, Function);
    nameScopes.push(String(name));
    try {
      return body();
    } finally {
      nameScopes.pop();
    }
  }

  /** Runs `body`, putting the operators that it adds on IPU `index`. */
  virtualGraph<T>(index: number, body: () => T): T;
  /** Puts the operator that makes `id` on IPU `index`. */
  virtualGraph(id: TensorId, index: number): void;
  virtualGraph<T>(first: number | TensorId, second: (() => T) | number): T | undefined {
    return this.#place("virtualGraph", "ipu", first, second);
  }

  /** Runs `body`, putting the operators that it adds in the pipeline's stage `index`. */
  pipelineStage<T>(index: number, body: () => T): T;
  /** Puts the operator that makes `id` in the pipeline's stage `index`. */
  pipelineStage(id: TensorId, index: number): void;
  pipelineStage<T>(first: number | TensorId, second: (() => T) | number): T | undefined {
    return this.#place("pipelineStage", "stageMark", first, second);
  }

  /** Sets the type, `"FLOAT"` or `"HALF"`, in which the product or convolution that makes `id` holds its sums. */
  setPartialsType(id: TensorId, partialsType: string): void {
    this.#setOption("setPartialsType", id, "__partials_type", partialsType);
  }

  /** What `setPartialsType` was given; by default, `"FLOAT"`. */
  getPartialsType(id: TensorId): string {
    const { attributes } = this.#graph.nodes[this.#graph.indexOfMaker("getPartialsType", id)];
    return String(attributes.get("__partials_type")?.value ?? "FLOAT");
  }

  /** Sets the part of a tile, up to 1, that the operator that makes `id` may take for temporary data. */
  setAvailableMemoryProportion(id: TensorId, availableMemoryProportion: number): void {
    this.#setOption("setAvailableMemoryProportion", id, "__available_memory", availableMemoryProportion);
  }

  /** Has the backward pass compute the outputs of the operator that makes `id` again, so that they need not be kept. */
  recomputeOutputInBackwardPass(
    id: TensorId | readonly TensorId[],
    value: RecomputeType = "Recompute",
  ): void {
    const api = "recomputeOutputInBackwardPass";
    const number = RECOMPUTE_TYPES.indexOf(value);
    if (number < 0)
      throw new PoplarError(
        "invalid-argument",
        `${api} takes one of ${RECOMPUTE_TYPES.join(", ")}, not ${show(value)}.`,
      );
    for (const at of [id].flat().map((each) => this.#graph.indexOfMaker(api, each)))
      this.#setAttribute(at, RECOMPUTE_ATTRIBUTE, { kind: "int", value: BigInt(number) });
  }

  getRecomputeOutputInBackwardPass(id: TensorId): boolean {
    const at = this.#graph.indexOfMaker("getRecomputeOutputInBackwardPass", id);
    return recomputeMarkOf(this.#graph.nodes[at]) === "Recompute";
  }

  /** New ids for these tensors, which are kept for the backward pass whatever is recomputed. Go on from those. */
  checkpointOutput(ids: readonly TensorId[]): TensorId[] {
    for (const id of checkInstance("checkpointOutput's argument", ids, Array))
      this.#graph.checkVisible("checkpointOutput", id);
    const kept = ids.map((id) => this.aiOnnx.identity([id]));
    this.recomputeOutputInBackwardPass(kept, "Checkpoint");
    return kept;
  }

  getInputTensorIds(): TensorId[] {
    return this.#graph.inputs.map(({ name }) => name);
  }

  getOutputTensorIds(): TensorId[] {
    return this.#graph.outputs.map(({ name }) => name);
  }

  /** The tensor's shape, with −1 where a size follows a symbolic dimension. */
  getTensorShape(id: TensorId): number[] {
    return (this.#infer("getTensorShape", id).dims ?? []).map((dim) => (typeof dim === "number" ? dim : -1));
  }

  getTensorDataType(id: TensorId): DataTypeName {
    return nameOfCode(this.#infer("getTensorDataType", id).typeCode);
  }

  /** The model as ONNX bytes. */
  getModelProto(): Uint8Array {
    const { opsets, metadata, popartRules } = this.#graph.model;
    const calls = new Map(this.#graph.model.calls);
    const types = new Map<string, DataType>();
    const typed = declareTypes(
      this.#graph.toGraph(),
      (id) => this.#graph.definitionOf(id),
      types,
      popartRules,
    );
    const graph = moveTypedAttributes(typed, types, (id, { origin }) => {
      const call = calls.get(origin);
      if (call) calls.set(id, call);
    });
    return writeModel({ graph, opsets, metadata: new Map([...metadata, [DEBUG_KEY, writeCalls(calls)]]) });
  }

  /** Writes the model to a file, whole or not at all. */
  saveModelProto(path: string): void {
    writeFileWhole(path, this.getModelProto());
  }

  static #graphOf(value: unknown): ModelGraph | undefined {
    return value instanceof Builder ? value.#graph.toGraph() : undefined;
  }

  /** Sets `key` for the maker of one tensor, or for all that a body adds. */
  #place<T>(
    api: string,
    key: "ipu" | "stageMark",
    first: number | TensorId,
    second: (() => T) | number,
  ): T | undefined {
    const { model, nodes } = this.#graph;
    const index = checkInteger(`${api}'s index`, typeof first === "string" ? second : first, 0, 2 ** 31 - 1);
    if (typeof first === "string") {
      const at = this.#graph.indexOfMaker(api, first);
      nodes[at] = { ...nodes[at], [key]: index };
      return undefined;
    }
    const outer = model[key];
    checkInstance(`${api}'s body`, second, Function);
    model[key] = index;
    try {
      return (second as () => T)();
    } finally {
      model[key] = outer;
    }
  }

  #setOption(api: string, id: TensorId, name: NodeOption, value: string | number): void {
    const at = this.#graph.indexOfMaker(api, id);
    const { option } = NODE_OPTIONS[name];
    const parsed = option.parse(value);
    if (parsed === undefined)
      throw new PoplarError("invalid-argument", `${api} takes ${option.expected}, not ${show(value)}.`);
    const attribute: Attribute =
      typeof parsed === "number"
        ? { kind: "float", value: Math.fround(parsed) }
        : { kind: "string", value: String(value) };
    this.#setAttribute(at, name, attribute);
  }

  #setAttribute(at: number, name: string, attribute: Attribute): void {
    const { nodes } = this.#graph;
    nodes[at] = { ...nodes[at], attributes: new Map(nodes[at].attributes).set(name, attribute) };
  }

  #opsetOf(domain: keyof typeof DEFAULT_OPSETS): number {
    return this.#graph.model.opsets.get(domain) ?? DEFAULT_OPSETS[domain];
  }

  #methods(domain: keyof typeof DEFAULT_OPSETS): Record<string, unknown> {
    const own = listOperators().filter(
      (operator) => operator.domain === domain && !operator.definition.custom,
    );
    const entries = own.map(({ type, version: since, definition }) => {
      const { api, isSingle } = methodOf(type, definition);
      const method = (operands: unknown, ...args: unknown[]): TensorId | TensorId[] => {
        const [written = {}, debugContext] = definition.collective ? toCollectiveAttributes(api, args) : args;
        const [inputs, given] =
          type === "MultiConv"
            ? flattenMultiConv(operands, written, (id) => this.getTensorShape(id).length)
            : [operands, written];
        const version = this.#opsetOf(domain);
        if (version < since)
          throw new PoplarError(
            "unsupported-operator",
            `${api}: ${type} exists from opset ${since}, but this builder has opset ${version}.`,
          );
        const hasCount = !isSingle && Object.hasOwn(Object(given), "numOutputs");
        const { numOutputs, ...rest } = Object(given);
        const call = {
          api,
          opid: { domain, type, version },
          inputs,
          attributes: hasCount ? rest : given,
          numOutputs: hasCount ? numOutputs : undefined,
          debugContext: debugContext as DebugContextLike | undefined,
        };
        const outputs = addNode(this.#graph, call, Builder.#graphOf);
        return isSingle ? outputs[0] : outputs;
      };
      return [api, method];
    });
    return Object.fromEntries(entries);
  }

  #addVariable(
    api: string,
    fallback: string,
    debugContext: DebugContextLike | undefined,
    info?: TensorInfo,
  ): TensorId {
    const { model } = this.#graph;
    const id = model.nextName(model.labelOf(debugContext) || fallback);
    return this.#graph.define(id, new BuilderVarDebugInfo(model.scoped(debugContext), api, id, info));
  }

  #infer(api: string, id: TensorId): ValueInfo {
    this.#graph.checkVisible(api, id);
    const definition = this.#graph.definitionOf(id);
    if ("input" in definition && definition.input.dims) return definition.input;
    const { inference } = this.#graph.model;
    inference.prepare([id], (name) => this.#graph.definitionOf(name));
    const { type, dims } = inference.resultOf(id);
    return { name: id, typeCode: onnxCode(type), dims };
  }
}
