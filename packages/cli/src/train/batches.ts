/** Cuts the samples into each step's feeds. */
import { Literal } from "@emu/popart";
import { bytesOf } from "@emu/popart/internal";
import { scramble } from "@emu/poplar/internal/kernel";
import type { Samples } from "./read-samples.js";

export class Batches {
  readonly samplesPerStep: number;
  readonly stepsPerEpoch: number;
  /** How many samples each epoch has no whole step for. */
  readonly leftOut: number;

  /** With no `seed`, the samples are taken in order. */
  constructor(
    readonly samples: Samples,
    readonly accumulationFactor: number,
    readonly replicas: number,
    private readonly seed: number | undefined,
  ) {
    this.samplesPerStep = samples.batchSize * accumulationFactor * replicas;
    this.stepsPerEpoch = Math.floor(samples.count / this.samplesPerStep);
    this.leftOut = samples.count % this.samplesPerStep;
  }

  /** The indices of each step's samples. */
  *inEpoch(epoch: number): Generator<Uint32Array> {
    const order = new Uint32Array(this.samples.count).map((_, i) => i);
    if (this.seed !== undefined) {
      const key = [this.seed % 2 ** 32, this.seed / 2 ** 32, epoch].reduce(
        (hash, word) => scramble(hash ^ word),
        1,
      );
      for (let i = order.length - 1; i > 0; i--) {
        const other = Math.floor((scramble(scramble(i) ^ key) / 2 ** 32) * (i + 1));
        [order[i], order[other]] = [order[other], order[i]];
      }
    }
    for (let step = 0; step < this.stepsPerEpoch; step++)
      yield order.subarray(step * this.samplesPerStep, (step + 1) * this.samplesPerStep);
  }

  feedsOf(indices: Uint32Array): Map<string, Literal> {
    const { arrays, count, batchSize } = this.samples;
    const lead = [this.accumulationFactor, this.replicas].filter((size) => size > 1);
    const gather = ({ type, dims, bytes }: Literal): Literal => {
      if (dims.length === 0)
        return new Literal(type, lead, bytesOf(new Literal(type, lead, bytes).storage()));
      const width = bytes.length / count;
      const rows = new Uint8Array(indices.length * width);
      for (const [row, index] of indices.entries())
        rows.set(bytes.subarray(index * width, (index + 1) * width), row * width);
      return new Literal(type, [...lead, batchSize, ...dims.slice(1)], rows);
    };
    return new Map(Array.from(arrays, ([name, array]) => [name, gather(array)]));
  }
}
