/** The transforms, in the order that they run. */
import type { Analysis } from "../analyse/analysis.js";
import type { TypedGraph } from "../ir/typed.js";
import { broadcastBlocks, gatherNarrow, splitWideProducts } from "./dequantize-late.js";
import { foldBatchNorm } from "./fold-batch-norm.js";
import { foldConstants, foldWeights } from "./fold-constants.js";
import { fuseConv } from "./fuse-conv.js";
import { fuseElementwise } from "./fuse-elementwise.js";
import { markInPlace } from "./in-place.js";
import { deferWidenings, widenAtReaders } from "./narrow-weights.js";
import { outline } from "./outline/index.js";
import { rewrite, type Transform } from "./patch.js";
import { verify } from "./verify.js";

/** For the project's own tests. */
export interface TransformSwitches {
  /** Whether the transforms that only make a program better run. By default, yes. */
  readonly optimises?: boolean;
  /** Whether the graph is checked after each transform. By default, no. */
  readonly verifies?: boolean;
}

/** Every rewrite drops dead nodes, so an empty one does only that. */
const dropDeadNodes: Transform = () => {};

/**
 * The graphs to compile, best first: try the next if one does not fit. Each is made only when it is asked for.
 * `shard` gives the nodes their IPUs.
 */
export function* transformed(
  analysed: TypedGraph,
  analysis: Analysis,
  shard: Transform,
  outlineThreshold: number,
  { optimises = true, verifies = false }: TransformSwitches,
): Generator<TypedGraph> {
  const run = (start: TypedGraph, transforms: Readonly<Record<string, Transform>>): TypedGraph =>
    Object.entries(transforms).reduce((before, [name, transform]) => {
      const after = rewrite(before, transform, analysis);
      if (verifies) verify(name, after, before);
      return after;
    }, start);
  if (verifies) verify("the analysis", analysed);
  if (!optimises) return yield run(analysed, { shard });

  const sharded = run(analysed, {
    dropDeadNodes,
    gatherNarrow,
    splitWideProducts,
    broadcastBlocks,
    widenAtReaders,
    foldConstants,
    foldBatchNorm,
    fuseConv,
    shard,
  });
  for (const graph of new Set([run(sharded, { foldWeights }), sharded])) {
    const fused = run(graph, { deferWidenings, fuseElementwise });
    // A function's parameters and results take room too, which may be more than its calls save.
    for (const form of new Set([run(fused, { outline: outline(outlineThreshold) }), fused]))
      yield run(form, { markInPlace });
  }
}
