import { Input, Output, Vector, VectorList, type VertexType } from "@emu/poplar";
import {
  cachedKernel,
  forRange,
  type I32,
  i32,
  i32x4,
  mutable,
  whileLoop,
} from "@emu/poplar/internal/kernel";
import { reduceCycles } from "../plan/cycles.js";
import type { Types } from "../plan/problem.js";
import {
  type Epilogue,
  type EpilogueEdges,
  epilogueEstimate,
  epilogueFields,
  epilogueKey,
  storeSums,
} from "./epilogue.js";
import { lanesOf, vectorsOf } from "./lanes.js";

/** Adds up rows of partial sums, in their order, and finishes the totals. The bias repeats along the output. */
export function reduceKernel({ partials, output }: Types, epilogue: Epilogue): VertexType {
  const lanes = lanesOf(partials);
  return cachedKernel(`poplin::Reduce ${partials} ${output} ${epilogueKey(epilogue)}`, () => ({
    name: `poplin::Reduce<${partials},${output}>`,
    fields: {
      partials: Input(VectorList(partials)),
      out: Output(Vector(output)),
      ...epilogueFields(epilogue, output),
    },
    emit(v) {
      const edges: EpilogueEdges = v;
      const period = (edges.bias ?? v.out).length;
      const total = (index: I32, chan: I32, width: number): void => {
        const vectors = vectorsOf(lanes, width);
        const sums = vectors.map(() => mutable(i32x4.const(0)));
        forRange(0, v.partials.length, 1, (i) => {
          const row = v.partials.row(i).plus(index);
          for (const [j, { at, count }] of vectors.entries())
            sums[j].set(lanes.add(sums[j], row.loadLanes(count, at)));
        });
        storeSums(epilogue, edges, sums, width, index, chan);
      };
      forRange(0, v.out.length, period, (first) => {
        const chan = mutable(i32.const(0));
        for (const width of [8 * lanes.count, 4 * lanes.count, 2 * lanes.count, 1]) {
          whileLoop(
            () => i32.le_s(i32.add(chan, width), period),
            () => {
              total(i32.add(first, chan), chan, width);
              chan.set(i32.add(chan, width));
            },
          );
        }
      });
    },
    cycles: (v) =>
      reduceCycles(partials, v.partials.length, v.out.length) +
      epilogueEstimate(epilogue, output, v.out.length),
    flops: (v) => (partials.isFloatingPoint() ? (v.partials.length - 1) * v.out.length : 0),
  }));
}
