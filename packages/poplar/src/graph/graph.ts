import { product, range } from "../base/arithmetic.js";
import { checkArray, checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import { parseOptions } from "../base/options.js";
import { type ByteSink, type TextSink, writerOf } from "../base/text-sink.js";
import { type DebugContextLike, DebugInfo } from "../debug/debug-info.js";
import { GraphFunction, type Program, snapshot } from "../program/program.js";
import type { Codelets } from "../state/codelet-registry.js";
import { ComputeSet, FieldRef, VertexRef } from "../state/compute-set.js";
import { GraphState } from "../state/graph-state.js";
import {
  DataStream,
  HostFunction,
  type HostFunctionArgument,
  RemoteBuffer,
  type ReplicatedStreamMode,
  register,
} from "../state/host-io.js";
import { Device } from "../target/device.js";
import { type HostData, type HostValue, isHostData, toBytes } from "../target/host-data.js";
import { DEFAULT_QUARTER_METADATA } from "../target/quarter.js";
import { type ReplicationFactor, replicationFactor, shareOf } from "../target/replication.js";
import { Target } from "../target/target.js";
import { checkDeviceType, QUARTER_METADATA, Type, UNSIGNED_INT } from "../target/type.js";
import { concat } from "../tensor/concat.js";
import { type Interval, type IntervalLike, toInterval } from "../tensor/interval.js";
import { reorderViews, sortedRegionsOf } from "../tensor/runs.js";
import { checkShape } from "../tensor/shape.js";
import { checkMetadata, Tensor } from "../tensor/tensor.js";
import { runView, stridedView, subView, type View } from "../tensor/view.js";
import type { Fields } from "../vertex/fields.js";
import { VertexType } from "../vertex/vertex-type.js";
import { checkCloneMethod, cloneView, TensorCloneMethod } from "./clone.js";
import { addConnectedVertex, type Connection, connectRef, setFieldSize, setStateRef } from "./connect.js";
import { drawGraph } from "./dot.js";
import { maxFieldDim, maxFieldValue } from "./field-limits.js";
import { mapView, type TileToTensorMapping, VariableMappingMethod } from "./mapping.js";
import { type SerializationFormat, serializeGraph } from "./serialize.js";
import { TileWindow } from "./tile-window.js";

/** Poplar's options of a FIFO. They tune the host's buffering, so they change nothing here. */
export interface StreamOptions {
  readonly bufferingDepth?: number | string;
  readonly splitLimit?: number | string;
  readonly addressSpace?: string;
}

const STREAM_OPTIONS = ["bufferingDepth", "splitLimit", "addressSpace"];

/** Variables, compute sets and their places on the tiles. */
export class Graph {
  /** @internal */
  state: GraphState;
  #window: TileWindow;
  #topLevel: Graph = this;

  /** A graph for a target or a device; by default, one ipu2. Replicas share the IPUs out, and the graph is built for one. */
  constructor(
    target: Target | Device = Target.createIPUTarget(),
    factor: ReplicationFactor = replicationFactor(1),
  ) {
    const own = shareOf(
      target instanceof Device ? target.getTarget() : checkInstance("A graph's target", target, Target),
      factor,
    );
    this.state = new GraphState(own, factor);
    this.#window = new TileWindow(own);
  }

  getTarget(): Target {
    return this.#window.target;
  }

  /** How many replicas run the graph, in all processes. */
  getReplicationFactor(): number {
    return this.state.replication.value;
  }

  /** The same graph, seen through the first `numTilesPerIPU` tiles of each IPU, a range of tiles, or a list. */
  createVirtualGraph(numTilesPerIPU: number): Graph;
  createVirtualGraph(lowerTile: number, upperTile: number): Graph;
  createVirtualGraph(tiles: readonly number[]): Graph;
  createVirtualGraph(first: number | readonly number[], upperTile?: number): Graph {
    return this.#through(this.#window.narrow(first, upperTile));
  }

  /** The graph that has every tile. */
  getTopLevelGraph(): Graph {
    return this.#topLevel;
  }

  /** Adds a variable, which must be mapped to tiles before it is used. A quarter's metadata goes before the shape. */
  addVariable(type: Type, shape: readonly number[], debugContext?: DebugContextLike): Tensor;
  addVariable(
    type: Type,
    shape: readonly number[],
    method: VariableMappingMethod,
    debugContext?: DebugContextLike,
  ): Tensor;
  addVariable(
    type: Type,
    metadata: Tensor,
    shape: readonly number[],
    debugContext?: DebugContextLike,
  ): Tensor;
  addVariable(type: Type, ...rest: unknown[]): Tensor {
    const metadata = this.#takeMetadata("addVariable", type, rest);
    const shape = checkShape("addVariable", rest.shift());
    const method =
      rest[0] === VariableMappingMethod.LINEAR || rest[0] === VariableMappingMethod.NONE
        ? rest.shift()
        : undefined;
    const debugContext = rest[0] as DebugContextLike | undefined;
    const view = runView(this.state.addVariable(type, shape, false, debugContext));
    if (method === VariableMappingMethod.LINEAR) this.#window.mapLinearly(view, type);
    return this.#tensor(view, shape, type, metadata, debugContext);
  }

  /** Adds a constant, which is mapped like a variable. One value is stored once, and broadcast to the shape. */
  addConstant(
    type: Type,
    shape: readonly number[],
    values: HostValue | HostData,
    debugContext?: DebugContextLike,
  ): Tensor;
  addConstant(
    type: Type,
    metadata: Tensor,
    shape: readonly number[],
    values: HostValue | HostData,
    debugContext?: DebugContextLike,
  ): Tensor;
  addConstant(type: Type, ...rest: unknown[]): Tensor {
    const metadata = this.#takeMetadata("addConstant", type, rest);
    const [given, values, debugContext] = rest as [
      unknown,
      HostValue | HostData,
      DebugContextLike | undefined,
    ];
    const shape = checkShape("addConstant", given);
    const bytes = copyValues("The constant", type, product(shape), values);
    const stored = runView(
      this.state.addConstant(type, isHostData(values) ? shape : [], bytes, debugContext),
    );
    return this.#tensor(
      isHostData(values) ? stored : stridedView(stored, 0, [product(shape)], [0]),
      shape,
      type,
      metadata,
      debugContext,
    );
  }

  /** Adds an unsigned scalar that holds the index of its replica. It is mapped like any constant. */
  addReplicationIndexConstant(debugContext?: DebugContextLike): Tensor {
    const index = this.addConstant(UNSIGNED_INT, [], 0, debugContext ?? "replicationIndex");
    this.state.replicaIndices.push(this.state.initialValues.length - 1);
    return index;
  }

  /** A new tensor of the same shape, with each element on the same tile. */
  clone(tensor: Tensor, debugContext?: DebugContextLike, method?: TensorCloneMethod): Tensor;
  clone(type: Type, tensor: Tensor, debugContext?: DebugContextLike, method?: TensorCloneMethod): Tensor;
  clone(...args: unknown[]): Tensor {
    const given = args[0] instanceof Type ? checkDeviceType("clone's type", args.shift()) : undefined;
    const tensor = this.state.ownTensor("clone's tensor", args[0]);
    const [, debugContext, method = TensorCloneMethod.PRESERVE_ORDER_UNLESS_ALIASES] = args as [
      Tensor,
      DebugContextLike?,
      TensorCloneMethod?,
    ];
    checkCloneMethod("clone", method);
    const type = given ?? tensor.type;
    return this.#tensor(
      cloneView(this.state, type, tensor, debugContext, method),
      tensor.sizes,
      type,
      undefined,
      debugContext,
    );
  }

  /** `n` clones, along a new outermost dimension. */
  cloneN(tensor: Tensor, n: number, debugContext?: DebugContextLike, method?: TensorCloneMethod): Tensor;
  cloneN(
    type: Type,
    tensor: Tensor,
    n: number,
    debugContext?: DebugContextLike,
    method?: TensorCloneMethod,
  ): Tensor;
  cloneN(...args: unknown[]): Tensor {
    const [n] = args.splice(args[0] instanceof Type ? 2 : 1, 1);
    const count = checkInteger("cloneN's count", n, 1, 2 ** 20);
    return concat(range(count).map(() => this.clone(...(args as [Tensor])).expand([0])));
  }

  /** Puts a tensor or a vertex on a tile, or spreads a tensor as `getTileMapping` describes one. */
  setTileMapping(target: Tensor | VertexRef, tile: number): void;
  setTileMapping(tensor: Tensor, mapping: readonly (readonly IntervalLike[])[]): void;
  setTileMapping(target: Tensor | VertexRef, where: number | readonly (readonly IntervalLike[])[]): void {
    if (target instanceof VertexRef) {
      this.#ownVertex(target).table.setTile(target.index, this.#window.realTile(where as number));
      return;
    }
    const tensor = this.state.ownTensor("setTileMapping's tensor", target);
    if (Array.isArray(where)) this.#window.mapIntervals(tensor, where);
    else mapView(tensor.view, this.#window.realTile(where as number));
  }

  /** @internal Puts `length` consecutive elements of a tensor on a tile. Only the tile is checked. */
  mapRun({ view }: Tensor, begin: number, length: number, tile: number): void {
    mapView(subView(view, begin, length), this.#window.realTile(tile));
  }

  /** For each tile, the intervals of the flattened tensor that it holds. */
  getTileMapping(tensor: Tensor, requireComplete = true): TileToTensorMapping {
    return this.#window.intervalsOf(this.state.ownTensor("getTileMapping's tensor", tensor), requireComplete);
  }

  /**
   * Sorts some regions of the flattened tensor into sequences of intervals, each sequence contiguous in memory.
   * `aliases` is filled with an index for each interval in turn: where the regions first have the same elements.
   */
  getSortedContiguousRegions(
    tensor: Tensor,
    regions: readonly IntervalLike[],
    removeAliasedIntervals = false,
    aliases: number[] = [],
  ): Interval[][] {
    const api = "getSortedContiguousRegions";
    const { view } = this.state.ownTensor(`${api}' tensor`, tensor);
    const intervals = checkArray(api, regions).map(toInterval);
    for (const interval of intervals)
      checkInteger(`${api}: the end of a region`, interval.end(), 0, view.length, "invalid-index");
    checkArray(api, aliases);
    const sorted = sortedRegionsOf(view, intervals, removeAliasedIntervals);
    aliases.length = 0;
    for (const alias of sorted.aliases) aliases.push(alias);
    return sorted.sequences;
  }

  /**
   * Flattens `tensor` into the order of memory, and permutes each of `others` in the same way. Returns them all,
   * `tensor` first. Without `requireSimplestOrder` it is quicker, and may leave more contiguous regions.
   */
  reorderToSimplify(tensor: Tensor, others: readonly Tensor[] = [], requireSimplestOrder = true): Tensor[] {
    const tensors = [tensor, ...checkArray("reorderToSimplify", others)];
    for (const each of tensors) {
      if (this.state.ownTensor("reorderToSimplify's tensor", each).numElements() !== tensor.numElements())
        throw new PoplarError(
          "shape-mismatch",
          `reorderToSimplify: ${tensor} and ${each} must have the same number of elements.`,
        );
    }
    const views = tensors.map(({ view }) => view);
    return reorderViews(views, requireSimplestOrder).map(
      (view, i) => new Tensor(this.state, view, [view.length], tensors[i].type, tensors[i].metadata),
    );
  }

  /** @internal For a virtual graph, the top-level graph's number for each tile. */
  getTopLevelTiles(): readonly number[] | undefined {
    return this.#window.tiles;
  }

  /** Writes the compute sets of `programs`, and the variables that they read and write, in Graphviz's language. */
  outputComputeGraph(sink: TextSink, programs: readonly Program[]): void {
    writerOf("outputComputeGraph", sink)(drawGraph(this.state, programs, "compute-sets"));
  }

  /** `outputComputeGraph`, with a node for each vertex. */
  outputVertexGraph(sink: TextSink, programs: readonly Program[]): void {
    writerOf("outputVertexGraph", sink)(drawGraph(this.state, programs, "vertices"));
  }

  /** Writes a description of the top-level graph: its variables, their tiles, and its compute sets with their vertices. */
  serialize(sink: TextSink, format: "JSON"): void;
  serialize(sink: ByteSink, format: "Binary"): void;
  serialize(sink: TextSink & ByteSink, format: SerializationFormat): void;
  serialize(sink: TextSink | ByteSink, format: SerializationFormat): void {
    serializeGraph(this.state, sink, format);
  }

  /** Lets `addVertex` find vertex types by name. */
  addCodelets(...codelets: Codelets[]): void {
    this.state.codelets.add(codelets);
  }

  /** Whether `addVertex` knows this name. */
  hasCodelet(name: string): boolean {
    return this.state.codelets.find(name) !== undefined;
  }

  /** The most entries in one dimension of a vertex's field. A list's rows are dimension 0. */
  getMaxFieldDim(vertex: VertexType | string, field: string, dimension: number): number {
    return maxFieldDim(this.#vertexType("getMaxFieldDim", vertex).field(field), dimension);
  }

  /** The greatest value that an element of a vertex's field can hold; for 64 bits, the greatest safe integer. */
  getMaxVertexFieldValue(vertex: VertexType | string, field: string): number {
    return maxFieldValue(this.#vertexType("getMaxVertexFieldValue", vertex).field(field));
  }

  addComputeSet(debugContext?: DebugContextLike): ComputeSet {
    const computeSet = new ComputeSet(
      this.state,
      this.state.computeSets.length,
      new DebugInfo(debugContext, "poplar"),
    );
    this.state.computeSets.push(computeSet);
    return computeSet;
  }

  /** Adds a vertex, with tensors and values for any of its fields. It must then be mapped to a tile. */
  addVertex<F extends Fields>(
    computeSet: ComputeSet,
    type: VertexType<F> | string,
    connections?: { readonly [K in keyof F]?: Connection },
  ): VertexRef {
    this.state.own("The compute set", checkInstance("addVertex's compute set", computeSet, ComputeSet));
    return addConnectedVertex(computeSet, this.#vertexType("addVertex", type), connections);
  }

  /** Connects an edge to a tensor. A list takes an array of tensors, or the rows of one; a scalar input, a value too. */
  connect(field: FieldRef, tensor: Connection): void {
    connectRef(this.#ownField(field), tensor);
  }

  /** Says how many rows a list has, so that each can be connected on its own. */
  setFieldSize(field: FieldRef, size: number): void {
    setFieldSize(this.#ownField(field), size);
  }

  /** Sets a vertex's state, or what a variable holds when the engine starts: one value for all, or one each. */
  setInitialValue(target: FieldRef | Tensor, values: HostValue | HostData): void {
    if (target instanceof FieldRef) {
      setStateRef(this.#ownField(target), values);
      return;
    }
    const tensor = this.#initialisable(target);
    this.state.addInitialValue(tensor, copyValues("The tensor", tensor.type, tensor.numElements(), values));
  }

  /** @internal `setInitialValue` from the bytes of one element or of all. They are not copied, and must not change. */
  setInitialBytes(target: Tensor, bytes: Uint8Array): void {
    const tensor = this.#initialisable(target);
    const { size } = tensor.type;
    if (bytes.length !== size && bytes.length !== size * tensor.numElements())
      throw new PoplarError(
        "shape-mismatch",
        `The tensor ${tensor} has ${size * tensor.numElements()} bytes, but was given ${bytes.length}.`,
      );
    this.state.addInitialValue(tensor, bytes);
  }

  /** @internal Whether part of `tensor` is a variable that has an initial value, and so may carry state between runs. */
  holdsState(tensor: Tensor): boolean {
    return this.state.initialValues.some(
      (value) => value.tensor.intersectsWith(tensor) && !value.tensor.containsConstant(),
    );
  }

  /** @internal Returns `tensor`, which must be a tensor of this graph. `what` is the tensor's name in the error. */
  ownTensor(what: string, tensor: unknown): Tensor {
    return this.state.ownTensor(what, tensor);
  }

  /** @internal The same, for a compute set. */
  ownComputeSet(what: string, computeSet: unknown): ComputeSet {
    return this.state.own(what, checkInstance(what, computeSet, ComputeSet));
  }

  /** @internal Puts a call in the profile even if the call makes no variable and no step. */
  addDebugInfo(info: DebugInfo): void {
    this.state.debugInfos.push(info);
  }

  /** @internal How much the graph holds, which shows whether a call added anything. */
  getCounts(): { variables: number; computeSets: number; debugInfos: number } {
    const { variables, computeSets, debugInfos } = this.state;
    return { variables: variables.length, computeSets: computeSets.length, debugInfos: debugInfos.length };
  }

  /** @internal Gives no memory to variables that no program uses. For frameworks, whose users did not add them. */
  dropUnusedVariables(): void {
    this.state.keepsUnused = false;
  }

  /** Overrides a vertex's estimate: worker cycles for a plain vertex, tile cycles for the other kinds. */
  setPerfEstimate(vertex: VertexRef, cycles: number, flops?: number): void {
    for (const value of [cycles, flops ?? 0]) {
      if (!Number.isFinite(value) || value < 0)
        throw new PoplarError(
          "invalid-argument",
          `An estimate must be a number of at least 0, but is ${show(value)}.`,
        );
    }
    this.#ownVertex(vertex).table.cycles[vertex.index] = Math.ceil(cycles);
    if (flops !== undefined) vertex.table.flops[vertex.index] = flops;
  }

  /** The old name of `setPerfEstimate`. */
  setCycleEstimate(vertex: VertexRef, cycles: number): void {
    this.setPerfEstimate(vertex, cycles);
  }

  /** Makes a program, as it is now, into a function that `Call` runs. It is compiled once. */
  addFunction(program: Program): GraphFunction {
    return new GraphFunction(snapshot("addFunction's program", program));
  }

  /** Lets `engine.readTensor(handle)` read a tensor. */
  createHostRead(handle: string, tensor: Tensor): void {
    register(
      this.state.hostReads,
      "host read",
      handle,
      this.state.ownTensor("createHostRead's tensor", tensor),
    );
  }

  /** Lets `engine.writeTensor(handle, values)` write a tensor. */
  createHostWrite(handle: string, tensor: Tensor): void {
    register(
      this.state.hostWrites,
      "host write",
      handle,
      this.state.ownTensor("createHostWrite's tensor", tensor),
    );
  }

  /** `numElements` is for one replica. */
  addHostToDeviceFIFO(handle: string, type: Type, numElements: number, options?: StreamOptions): DataStream;
  addHostToDeviceFIFO(
    handle: string,
    type: Type,
    numElements: number,
    mode?: ReplicatedStreamMode,
    options?: StreamOptions,
  ): DataStream;
  addHostToDeviceFIFO(
    handle: string,
    type: Type,
    numElements: number,
    fourth?: ReplicatedStreamMode | StreamOptions,
    fifth?: StreamOptions,
  ): DataStream {
    const [mode, options] = typeof fourth === "string" ? [fourth, fifth] : [undefined, fourth ?? fifth];
    return this.#addStream(
      new DataStream(this.state, handle, type, numElements, "host-to-device", mode),
      options,
    );
  }

  addDeviceToHostFIFO(handle: string, type: Type, numElements: number, options?: StreamOptions): DataStream {
    return this.#addStream(new DataStream(this.state, handle, type, numElements, "device-to-host"), options);
  }

  /** Adds memory outside the tiles, for `repeats` rows of `numElements`. */
  addRemoteBuffer(handle: string, type: Type, numElements: number, repeats = 1): RemoteBuffer {
    return register(
      this.state.remoteBuffers,
      "remote buffer",
      handle,
      new RemoteBuffer(this.state, handle, type, numElements, repeats),
    );
  }

  /** Declares a callback that `Call` runs, and that `engine.connectHostFunction` supplies. */
  addHostFunction(
    handle: string,
    inputs: readonly HostFunctionArgument[],
    outputs: readonly HostFunctionArgument[],
  ): HostFunction {
    return register(
      this.state.hostFunctions,
      "host function",
      handle,
      new HostFunction(this.state, handle, inputs, outputs),
    );
  }

  #addStream(stream: DataStream, options: StreamOptions | undefined): DataStream {
    parseOptions(`The stream ${show(stream.handle())}`, options, {}, STREAM_OPTIONS);
    return register(this.state.streams, "stream", stream.handle(), stream);
  }

  #vertexType(api: string, type: VertexType | string): VertexType {
    if (type instanceof VertexType) return type;
    return typeof type === "string"
      ? this.state.codelets.get(type)
      : checkInstance(`${api}'s vertex type`, type, VertexType);
  }

  #through(window: TileWindow): Graph {
    const graph = new Graph(window.target);
    graph.state = this.state;
    graph.#window = window;
    graph.#topLevel = this.#topLevel;
    return graph;
  }

  #takeMetadata(what: string, type: Type, args: unknown[]): Tensor | undefined {
    checkDeviceType(`${what}'s type`, type);
    return args[0] instanceof Tensor
      ? this.state.own("The metadata", checkMetadata(what, args.shift()))
      : undefined;
  }

  /** A quarter tensor that was given no metadata gets its own. */
  #tensor(
    view: View,
    shape: readonly number[],
    type: Type,
    given: Tensor | undefined,
    debugContext: DebugContextLike | undefined,
  ): Tensor {
    if (!type.requiresMetadata()) return new Tensor(this.state, view, shape, type, undefined);
    const metadata =
      given ?? this.addVariable(QUARTER_METADATA, [], VariableMappingMethod.LINEAR, debugContext);
    if (!given) this.setInitialValue(metadata, DEFAULT_QUARTER_METADATA);
    return new Tensor(this.state, view, shape, type, metadata);
  }

  #initialisable(target: Tensor): Tensor {
    const tensor = this.state.ownTensor("setInitialValue's tensor", target);
    if (!tensor.containsConstant()) return tensor;
    throw new PoplarError(
      "not-writable",
      `setInitialValue: ${show(tensor.getDebugStr())} holds a constant, which has its value already.`,
    );
  }

  #ownVertex(vertex: VertexRef): VertexRef {
    this.state.own("The vertex", checkInstance("The vertex", vertex, VertexRef).computeSet);
    return vertex;
  }

  #ownField(field: FieldRef): FieldRef {
    this.#ownVertex(checkInstance("The field", field, FieldRef).vertex);
    return field;
  }
}

/** A private copy of one value, or of exactly `count`. */
function copyValues(what: string, type: Type, count: number, values: HostValue | HostData): Uint8Array {
  if (!isHostData(values)) return toBytes(what, type, [values]);
  if (values.length !== count)
    throw new PoplarError(
      "shape-mismatch",
      `${what} has ${count} elements, but was given ${values.length} values.`,
    );
  const bytes = toBytes(what, type, values);
  return Array.isArray(values) ? bytes : new Uint8Array(bytes);
}
