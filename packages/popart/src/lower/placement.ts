/** Puts weights, feeds and new variables on the tiles. */
import {
  Copy,
  type DataStream,
  type DebugContextLike,
  type DebugInfo,
  type Graph,
  PoplarError,
  type Tensor,
} from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import { broadcastToMatch } from "@emu/poputil";
import { mapOnNextTiles } from "@emu/poputil/internal";
import type { InputCreator, ModelTensor } from "../opx/devicex.js";
import { deviceType } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import type { Literal } from "../tensors/literal.js";
import type { Value } from "./value.js";

export class Placement {
  /** The stream of each feed that the tiles read. */
  readonly streams = new Map<string, DataStream>();
  readonly #graphs = new Map<number, Graph>();

  constructor(readonly graph: Graph) {}

  /** The graph of one IPU; or, without one, of them all. */
  graphOf(ipu: number | undefined): Graph {
    if (ipu === undefined) return this.graph;
    const tiles = this.graph.getTarget().getTilesPerIPU();
    return getOrCreate(this.#graphs, ipu, () =>
      this.graph.createVirtualGraph(ipu * tiles, (ipu + 1) * tiles),
    );
  }

  addVariable(ipu: number | undefined, info: ModelTensor, debug: DebugContextLike): Tensor {
    checkFits(info);
    return this.#spread(ipu, this.graph.addVariable(deviceType(info.type), info.dims, debug));
  }

  /** Makes `value` exist on `ipu`: a weight as an initial value, a feed by its stream, and the rest as a copy. */
  place(value: Value, ipu: number | undefined, debug: DebugInfo, create: InputCreator | undefined): Tensor {
    const { literal, feed, fragment } = value.source;
    const context = debug.child();
    if (literal && !create) return this.#addConstant(ipu, literal, debug);
    const tensor = create ? this.#create(value, create, debug) : this.addVariable(ipu, value, context);
    if (tensor.numElements() === 0) return tensor;
    // Not setInitialValue, which would copy every weight once more.
    if (literal) this.graph.setInitialBytes(tensor, literal.deviceBytes());
    else if (feed && !value.tensor) {
      const stream = this.graph.addHostToDeviceFIFO(
        `input/${feed.name}`,
        tensor.elementType(),
        tensor.numElements(),
      );
      this.streams.set(feed.name, stream);
      fragment?.prog.add(new Copy(stream, tensor, context));
    } else fragment?.prog.add(new Copy(value.tensor as Tensor, tensor, context));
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
