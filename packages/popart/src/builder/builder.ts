import { type DebugContextLike, PoplarError } from "@emu/poplar";
import { checkInstance, checkInteger, didYouMean, show, writeFileWhole } from "@emu/poplar/internal";
import {
  GRAPHCORE_DOMAIN,
  type ModelGraph,
  ONNX_DOMAIN,
  toValueInfo,
  undeclared,
  type ValueInfo,
} from "../ir/model.js";
import { type ExternalPlace, placesFrom, saveExternally } from "../onnx/external.js";
import { withFloatData } from "../onnx/packed-floats.js";
import type { ModelSource } from "../onnx/source.js";
import { writeModel } from "../onnx/write.js";
import type { OperatorIdentifier } from "../opx/op.js";
import { copyTensor } from "../opx/write-attribute.js";
import { checkIdentifier, listOperators } from "../registry.js";
import { type DataType, fromOnnxCode, onnxCode } from "../tensors/data-type.js";
import type { HostTensorLike } from "../tensors/host-tensor.js";
import { type DataTypeName, type InfoDim, nameOfCode, TensorInfo } from "../tensors/tensor-info.js";
import { addNode } from "./add-node.js";
import { Annotations } from "./annotations.js";
import { toCollectiveAttributes } from "./collective-arguments.js";
import { BuilderVarDebugInfo } from "./debug-info.js";
import { DEBUG_KEY, writeCalls } from "./debug-metadata.js";
import { GraphDraft } from "./draft.js";
import { declareTypes } from "./infer/declare-types.js";
import { type AiGraphcore, type AiOnnx, methodOf, type TensorId } from "./methods.js";
import { flattenMultiConv } from "./multi-conv-arguments.js";
import { type BuilderOptions, DEFAULT_OPSETS, isSource, POPART_DEFAULT_OPSETS, startDraft } from "./start.js";
import { moveTypedAttributes } from "./typed-inputs.js";

type CustomOpArguments = [
  inputs: readonly TensorId[],
  numOutputs?: number,
  attributes?: Readonly<Record<string, unknown>>,
  debugContext?: DebugContextLike,
];

/** Builds an ONNX model, call by call. Each call is recorded, so that a profile leads back to it. */
export class Builder extends Annotations {
  /** ONNX's operators: `(inputs, attributes?, debugContext?)`. */
  readonly aiOnnx = this.#methods(ONNX_DOMAIN) as unknown as AiOnnx;
  /** Graphcore's operators: `(inputs, attributes?, debugContext?)`. */
  readonly aiGraphcore = this.#methods(GRAPHCORE_DOMAIN) as unknown as AiGraphcore;

  /** An empty model. */
  constructor(options?: BuilderOptions);
  /** Carries on from a model's bytes or file. */
  constructor(model: ModelSource, options?: BuilderOptions);
  constructor(first?: ModelSource | BuilderOptions, second?: BuilderOptions) {
    super(isSource(first) ? startDraft(first, second) : startDraft(undefined, first ?? second));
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
    this.graph.addInput(toValueInfo(id, info));
    return id;
  }

  /** Adds an input whose type and shape are those of what it is given, as a subgraph's are. */
  addUntypedInputTensor(debugContext?: DebugContextLike): TensorId {
    const id = this.#addVariable("addUntypedInputTensor", "input", debugContext);
    this.graph.addInput(undeclared(id));
    return id;
  }

  /** Adds a weight. Its elements are copied. */
  addInitializedInputTensor(tensor: HostTensorLike, debugContext?: DebugContextLike): TensorId {
    const literal = copyTensor("addInitializedInputTensor's tensor", tensor);
    const info = new TensorInfo(literal.type, literal.dims);
    const id = this.#addVariable("addInitializedInputTensor", "init_input", debugContext, info);
    this.graph.initializers.set(id, literal);
    if (this.graph.model.popartRules && !this.graph.parent) this.graph.addInput(toValueInfo(id, info));
    return id;
  }

  /**
   * Only checks the id: a subgraph sees every tensor around it. With `popartRules` the id is also the subgraph's next
   * input, and stands for the argument in that place, if the node gives one.
   */
  addInputTensorFromParentGraph(id: TensorId): void {
    this.graph.checkVisible("addInputTensorFromParentGraph", id);
    if (this.graph.model.popartRules && !this.graph.defines(id)) this.graph.inputs.push(undeclared(id));
  }

  /** Chooses ONNX's opset, unless the options, the model or an operator has. A subgraph has its model's. */
  aiOnnxOpsetVersion(version: number): void {
    const { model, parent } = this.graph;
    const present = this.#opsetOf(ONNX_DOMAIN);
    checkInteger("aiOnnxOpsetVersion's version", version, 1, 2 ** 31 - 1);
    if (!model.opsets.has(ONNX_DOMAIN)) model.opsets.set(ONNX_DOMAIN, version);
    else if (version !== present && !parent)
      throw new PoplarError(
        "invalid-argument",
        `aiOnnxOpsetVersion: the model has ONNX's opset ${present} already, and cannot have ${version} too. Choose one with the builder's option "opsets".`,
      );
  }

  /** @internal ONNX's opset, if the options, the model or an operator has chosen one. */
  chosenOnnxOpset(): number | undefined {
    return this.graph.model.opsets.get(ONNX_DOMAIN);
  }

  /** Reshapes `inputs[0]` to a shape that is known now. */
  reshape_const(
    inputs: readonly TensorId[],
    shape: ArrayLike<number | bigint>,
    debugContext?: DebugContextLike,
  ): TensorId {
    const [data] = checkInstance("reshape_const's inputs", inputs, Array);
    this.graph.checkVisible("reshape_const", data);
    const value = { type: "int64", data: shape, dims: [Object(shape).length] };
    const sizes = this.aiOnnx.constant([], { value }, `${this.graph.model.labelOf(debugContext)}_const`);
    return this.aiOnnx.reshape([data, sizes], {}, debugContext);
  }

  addOutputTensor(id: TensorId): void {
    this.graph.checkVisible("addOutputTensor", id);
    // ONNX lets no subgraph return an outer tensor as it is.
    this.graph.outputs.push(undeclared(this.graph.defines(id) ? id : this.aiOnnx.identity([id])));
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
      this.graph,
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
    builder.graph = new GraphDraft(this.graph.model, this.graph);
    return builder;
  }

  setGraphName(name: string): void {
    this.graph.name = String(name) || "graph";
  }

  /** Runs `body`, putting `name/` before the names of all that it adds. */
  nameScope<T>(name: string, body: () => T): T {
    const { nameScopes } = this.graph.model;
    checkInstance("nameScope's body", body, Function);
    nameScopes.push(String(name));
    try {
      return body();
    } finally {
      nameScopes.pop();
    }
  }

  /** `name`, inside the present name scopes. */
  getNameScope(name = ""): string {
    return [...this.graph.model.nameScopes, name].join("/");
  }

  /** New ids for these tensors, which are kept for the backward pass whatever is recomputed. Go on from those. */
  checkpointOutput(ids: readonly TensorId[]): TensorId[] {
    for (const id of checkInstance("checkpointOutput's argument", ids, Array))
      this.graph.checkVisible("checkpointOutput", id);
    const kept = ids.map((id) => this.aiOnnx.identity([id]));
    this.recomputeOutputInBackwardPass(kept, "Checkpoint");
    return kept;
  }

  getInputTensorIds(): TensorId[] {
    return this.graph.inputs.map(({ name }) => name);
  }

  getOutputTensorIds(): TensorId[] {
    return this.graph.outputs.map(({ name }) => name);
  }

  /** The ids that this graph's operators make. */
  getValueTensorIds(): TensorId[] {
    return this.graph.nodes.flatMap(({ outputs }) => outputs.filter((id) => id !== ""));
  }

  /** The ids of this graph's initializers. */
  getTrainableTensorIds(): TensorId[] {
    return [...this.graph.initializers.keys()];
  }

  isInitializer(id: TensorId): boolean {
    return this.graph.initializers.has(id);
  }

  /** Whether this graph has the tensor. */
  hasValueInfo(id: TensorId): boolean {
    return this.graph.defines(id);
  }

  /** The tensor's shape, with −1 where a size follows a symbolic dimension. */
  getTensorShape(id: TensorId): number[] {
    return (this.#infer("getTensorShape", id).dims ?? []).map((dim) => (typeof dim === "number" ? dim : -1));
  }

  getTensorDataType(id: TensorId): DataTypeName {
    return nameOfCode(this.#infer("getTensorDataType", id).typeCode);
  }

  /** The type as a host tensor has it, which for most is NumPy's name too. */
  getTensorDtypeString(id: TensorId): DataType {
    return fromOnnxCode(`The tensor ${show(id)}`, this.#infer("getTensorDtypeString", id).typeCode);
  }

  /** The model as ONNX bytes, with all its weights. */
  getModelProto(): Uint8Array {
    return this.#write();
  }

  /** Writes the model to a file, whole or not at all. */
  saveModelProto(path: string): void {
    writeFileWhole(path, this.#write(placesFrom(path, this.graph.model.external)));
  }

  /** Writes these initializers to a new file. A model that is saved in or above that file's folder then refers to it. */
  saveInitializersExternally(ids: readonly TensorId[], path: string): void {
    const { initializers, model } = this.graph;
    const literals = checkInstance("saveInitializersExternally's ids", ids, Array).map((id) => {
      const literal = initializers.get(id);
      if (literal) return [id, literal] as const;
      throw new PoplarError(
        "unknown-weight",
        `saveInitializersExternally: the graph has no initializer ${show(id)}.${didYouMean(String(id), initializers.keys())}`,
      );
    });
    for (const [id, place] of saveExternally(new Map(literals), path)) model.external.set(id, place);
  }

  #write(external?: ReadonlyMap<string, ExternalPlace>): Uint8Array {
    const { metadata, popartRules } = this.graph.model;
    const opsets = new Map(this.graph.model.opsets).set(ONNX_DOMAIN, this.#opsetOf(ONNX_DOMAIN));
    const calls = new Map(this.graph.model.calls);
    const types = new Map<string, DataType>();
    const typed = declareTypes(this.graph.toGraph(), (id) => this.graph.definitionOf(id), types, popartRules);
    const graph = moveTypedAttributes(typed, types, (id, { origin }) => {
      const call = calls.get(origin);
      if (call) calls.set(id, call);
    });
    const bytes = writeModel(
      { graph, opsets, metadata: new Map([...metadata, [DEBUG_KEY, writeCalls(calls)]]) },
      external,
    );
    return popartRules ? withFloatData(bytes, () => true) : bytes;
  }

  static #graphOf(value: unknown): ModelGraph | undefined {
    return value instanceof Builder ? value.graph.toGraph() : undefined;
  }

  #opsetOf(domain: keyof typeof DEFAULT_OPSETS): number {
    const { opsets, popartRules } = this.graph.model;
    return opsets.get(domain) ?? (popartRules ? POPART_DEFAULT_OPSETS : DEFAULT_OPSETS)[domain];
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
        const outputs = addNode(this.graph, call, Builder.#graphOf);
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
    const { model } = this.graph;
    const id = model.nextName(model.labelOf(debugContext) || fallback);
    return this.graph.define(id, new BuilderVarDebugInfo(model.scoped(debugContext), api, id, info));
  }

  #infer(api: string, id: TensorId): ValueInfo {
    this.graph.checkVisible(api, id);
    const definition = this.graph.definitionOf(id);
    if ("input" in definition && definition.input.dims) return definition.input;
    const { inference } = this.graph.model;
    inference.prepare([id], (name) => this.graph.definitionOf(name));
    const { type, dims } = inference.resultOf(id);
    return { name: id, typeCode: onnxCode(type), dims };
  }
}
