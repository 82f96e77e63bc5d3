/** Puts weights, feeds and new variables on the tiles. */
import {
  Copy,
  type DebugContextLike,
  type DebugInfo,
  type Graph,
  PoplarError,
  type Tensor,
} from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import { broadcastToMatch } from "@emu/poputil";
import { mapOnNextTiles } from "@emu/poputil/internal";
import type { InputCreator } from "../opx/devicex.js";
import { deviceType } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { isStoredNarrow } from "../tensors/stored-size.js";
import type { DebugTrail } from "./debug-trail.js";
import { storeNarrow } from "./narrow-constant.js";
import type { Maker, Value, Widened } from "./value.js";

/** The handle of a feed's stream. A feed that the tiles never read has no stream. */
export function feedHandle(name: string): string {
  return `input/${name}`;
}

export function variableHandle(name: string): string {
  return `variable/${name}`;
}

/** The graph of one IPU; or, without one, of them all. */
export function graphOfIpu(graph: Graph, ipu: number | undefined): Graph {
  const tiles = graph.getTarget().getTilesPerIPU();
  return ipu === undefined ? graph : graph.createVirtualGraph(ipu * tiles, (ipu + 1) * tiles);
}

export class Placement {
  /** The constants and variables that are placed so far. No micro-batch has these to itself. */
  readonly weights: Tensor[] = [];
  readonly #graphs = new Map<number | undefined, Graph>();

  constructor(
    readonly graph: Graph,
    private readonly trail: DebugTrail,
  ) {}

  graphOf(ipu: number | undefined): Graph {
    return getOrCreate(this.#graphs, ipu, () => graphOfIpu(this.graph, ipu));
  }

  addVariable(ipu: number | undefined, info: ModelTensor, debug: DebugContextLike): Tensor {
    checkFits(info);
    return this.#spread(ipu, this.graph.addVariable(deviceType(info.type), info.dims, debug));
  }

  /** A stored value on the tiles of `ipu`. If the value is not there yet, `create` may give it a layout. */
  tensorOf(value: Value, ipu: number | undefined, create?: InputCreator): Tensor {
    return getOrCreate(value.placed, ipu, () => {
      const tensor = this.#place(value, ipu, create);
      if (value.source.literal || value.source.variable) this.weights.push(tensor);
      return tensor;
    });
  }

  /** `tensorOf`, for the steps that `reader` adds next. A constant that is stored narrow is widened for each reader. */
  tensorFor(reader: Maker, value: Value, create?: InputCreator): Tensor {
    const { literal } = value.source;
    const isFirstUse = !reader.used.has(value);
    reader.used.add(value);
    if (!literal || !isStoredNarrow(literal)) {
      const tensor = this.tensorOf(value, reader.ipu, create);
      if (isFirstUse && value.isAssigned && reader.ipu !== value.home)
        reader.prog.add(new Copy(value.tensor as Tensor, tensor, reader.debug.child()));
      return tensor;
    }
    const { tensor, fill } = this.#widened(value, literal, reader.ipu, create);
    if (isFirstUse) reader.prog.add(fill);
    return tensor;
  }

  /** Adds a feed's stream, and returns the step that fills `tensor` from the stream. */
  streamIn(name: string, tensor: Tensor, debug: DebugContextLike): Copy {
    const stream = this.graph.addHostToDeviceFIFO(
      feedHandle(name),
      tensor.elementType(),
      tensor.numElements(),
    );
    return new Copy(stream, tensor, debug);
  }

  #widened(value: Value, literal: Literal, ipu: number | undefined, create?: InputCreator): Widened {
    return getOrCreate(value.widened, ipu, () => {
      const debug = value.source.maker?.debug ?? this.trail.forTensor(value.name ?? "", value);
      const tensor = create
        ? this.#create(value, create, debug)
        : this.addVariable(ipu, value, debug.child());
      return { tensor, fill: storeNarrow(this.graph, literal, tensor, debug) };
    });
  }

  /** Makes `value` exist on `ipu`: a weight as an initial value, a feed by its stream, and the rest as a copy. */
  #place(value: Value, ipu: number | undefined, wanted: InputCreator | undefined): Tensor {
    const { literal, isFeed, variable, maker, prog } = value.source;
    const like = variable?.like;
    const create: InputCreator | undefined = like
      ? (debug) => this.graphOf(ipu).clone(deviceType(value.type), this.tensorOf(like, ipu), debug)
      : wanted;
    const { name = "" } = value;
    const debug = maker?.debug ?? this.trail.forTensor(name, value);
    const context = debug.child();
    if (literal && !create) return this.#addConstant(ipu, literal, debug);
    const tensor = create ? this.#create(value, create, debug) : this.addVariable(ipu, value, context);
    if (tensor.numElements() === 0) return tensor;
    // Not setInitialValue, which would copy every weight once more.
    if (literal) this.graph.setInitialBytes(tensor, literal.deviceBytes());
    else if (variable && !value.tensor) {
      this.graph.createHostWrite(variableHandle(name), tensor);
      this.graph.createHostRead(variableHandle(name), tensor);
    } else if (!value.isCarried)
      prog?.add(
        isFeed && !value.tensor
          ? this.streamIn(name, tensor, context)
          : new Copy(value.tensor as Tensor, tensor, context),
      );
    return tensor;
  }

  #create(value: Value, create: InputCreator, debug: DebugInfo): Tensor {
    const tensor = create(debug);
    if (tensor.elementType() === deviceType(value.type)) return tensor.reshape(value.dims);
    throw new PoplarError(
      "type-mismatch",
      `An input of ${value.type} is given where ${tensor.elementType()} is needed.`,
    );
  }

  #addConstant(ipu: number | undefined, literal: Literal, debug: DebugInfo): Tensor {
    const stored = this.graph.addConstant(
      deviceType(literal.type),
      literal.isUniform ? [] : literal.dims,
      literal.deviceArray(),
      debug.child(),
    );
    return broadcastToMatch(this.#spread(ipu, stored), literal.dims);
  }

  #spread(ipu: number | undefined, tensor: Tensor): Tensor {
    mapOnNextTiles(this.graphOf(ipu), tensor);
    return tensor;
  }
}
