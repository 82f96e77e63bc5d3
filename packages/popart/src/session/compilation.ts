import type { Engine } from "@emu/poplar";
import { product, storageOf } from "@emu/poplar/internal";
import { feedHandle } from "../lower/placement.js";
import { deviceType } from "../tensors/data-type.js";
import { bytesOf, Literal, sameBytes } from "../tensors/literal.js";
import { type ModelTensor, sameType } from "../tensors/model-tensor.js";
import type { TrainingStep } from "../training/step.js";
import { type Anchor, anchorHandle, trimmed } from "./io/anchors.js";
import type { Signature } from "./io/feeds.js";
import type { StepCallbacks } from "./io/step-callbacks.js";

/** A model that is compiled and loaded, for one signature. */
export class Compilation {
  /** What a step returns. A tensor whose size is known only at run time has its bounds for `dims`. */
  readonly anchors: readonly Anchor[];

  constructor(
    readonly engine: Engine,
    private readonly sent: readonly Anchor[],
    private readonly signature: Signature,
    /** The feeds that the tiles read. */
    private readonly streamed: readonly string[],
    readonly variables: TrainingStep["variables"],
  ) {
    this.anchors = sent.filter(({ shapeOf }) => shapeOf === undefined);
  }

  /** Whether the program is right for these feeds. */
  matches(feeds: ReadonlyMap<string, Literal>): boolean {
    const { inputs, decisive } = this.signature;
    return (
      feeds.size === inputs.size &&
      [...feeds].every(([name, feed]) => {
        const [compiled, elements] = [inputs.get(name), decisive.get(name)];
        return compiled && sameType(compiled, feed) && (!elements || sameBytes(elements.bytes, feed.bytes));
      })
    );
  }

  /** Runs one step, whose streams call `callbacks`. A tensor whose size is known only at run time comes padded. */
  runWith(callbacks: StepCallbacks, replicas: number): void {
    for (let replica = 0; replica < replicas; replica++) {
      for (const name of this.streamed) {
        const feeder = callbacks.feeder(name, this.signature.inputs.get(name) as ModelTensor);
        this.engine.connectStreamToCallback(feedHandle(name), replica, feeder);
      }
      for (const anchor of this.sent.filter(({ dims, isWithheld }) => product(dims) > 0 && !isWithheld)) {
        const receiver = anchor.shapeOf === undefined ? callbacks.receiver(anchor) : () => {};
        this.engine.connectStreamToCallback(anchorHandle(anchor), replica, receiver);
      }
    }
    this.engine.run();
  }

  /** Runs one step. The feeds are streamed from where they lie, and each anchor into a new array. `arrays` get their anchors too, with any padding. */
  run(feeds: ReadonlyMap<string, Literal>, arrays: readonly [string, Uint8Array][]): Map<string, Literal> {
    for (const name of this.streamed)
      this.engine.connectStream(feedHandle(name), (feeds.get(name) as Literal).deviceArray());
    const buffers = this.sent.map((anchor) => {
      const { type, dims, period, microBatches, replicas } = anchor;
      const buffer = new (storageOf(deviceType(type)))(product(dims));
      if (buffer.length === 0 || anchor.isWithheld) return buffer;
      if (period === 1) this.engine.connectStream(anchorHandle(anchor), buffer);
      else
        for (let replica = 0; replica < replicas; replica++) {
          let transfers = 0;
          this.engine.connectStreamToCallback(anchorHandle(anchor), replica, (data) => {
            const bytes = bytesOf(data as Uint8Array);
            const kept = Math.floor(transfers / microBatches / period);
            const batch = kept * microBatches + (transfers++ % microBatches);
            bytesOf(buffer).set(bytes, (batch * replicas + replica) * bytes.length);
          });
        }
      return buffer;
    });
    this.engine.run();
    const received = this.sent.map(({ type, dims }, i) =>
      Literal.fromDevice(type, dims, bytesOf(buffers[i])),
    );
    const results = new Map(this.anchors.map(({ name }, i) => [name, received[i]]));
    for (const [name, bytes] of arrays) bytes.set((results.get(name) as Literal).bytes);
    for (const [i, { shapeOf }] of this.sent.entries())
      if (shapeOf !== undefined)
        results.set(shapeOf, trimmed(shapeOf, results.get(shapeOf) as Literal, received[i]));
    return results;
  }
}
