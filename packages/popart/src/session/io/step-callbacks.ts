/** A step whose inputs and anchors cross one micro-batch at a time, as the tiles ask for them. */
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { type HostTensor, type HostTensorLike, toHostTensor, toLiteral } from "../../tensors/host-tensor.js";
import { bytesOf, Literal } from "../../tensors/literal.js";
import { type ModelTensor, showType } from "../../tensors/model-tensor.js";
import type { Anchor } from "./anchors.js";
import { withWidthOf } from "./feeds.js";

type Transfer = (buffer: ArrayBufferView) => void;

const toBytes = (buffer: ArrayBufferView): Uint8Array => bytesOf(buffer as Uint8Array);

/** PopART's four callbacks. Each is called for every micro-batch of every replica. */
export class StepCallbacks {
  constructor(
    /** Gives an input's elements. Nothing is fetched ahead, so `prefetch` is never true. */
    private readonly input: (id: string, prefetch: boolean) => HostTensorLike,
    private readonly inputComplete: (id: string) => void,
    /** Takes an anchor's elements, which are lent for the call. */
    private readonly output: (id: string, tensor: HostTensor) => void,
    private readonly outputComplete: (id: string) => void,
  ) {}

  /** The callback of the stream of an input, which has the type `type`. */
  feeder(id: string, { type }: ModelTensor): Transfer {
    return (buffer) => {
      const what = `The input callback's array for ${show(id)}`;
      const given = withWidthOf(what, toLiteral(what, this.input(id, false)), type);
      const { length } = buffer as Uint8Array;
      if (given.type !== type || given.length !== length)
        throw new PoplarError(
          given.type === type ? "shape-mismatch" : "type-mismatch",
          `${what} is ${showType(given)}, but one micro-batch is ${length} ${type}.`,
        );
      toBytes(buffer).set(bytesOf(given.deviceArray()));
      this.inputComplete(id);
    };
  }

  /** The callback of one replica's stream of an anchor. */
  receiver({ name, type, dims, rank, period, microBatches }: Anchor): Transfer {
    const own = dims.slice(dims.length - rank);
    let transfers = 0;
    return (buffer) => {
      if ((Math.floor(transfers++ / microBatches) + 1) % period !== 0) return;
      this.output(name, toHostTensor(Literal.fromDevice(type, own, toBytes(buffer))));
      this.outputComplete(name);
    };
  }
}
