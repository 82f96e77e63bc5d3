/** Recomputation: the backward pass makes some of the forward pass's tensors again, so that they need not be kept. */
import { largest, range, sum } from "@emu/poplar/internal";
import type { Node } from "../../ir/model.js";
import { hasEffect } from "../../ir/prune.js";
import {
  allTypedNodes,
  isConstant,
  outputsOf,
  substitute,
  type TypedGraph,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../../ir/typed.js";
import { STREAM } from "../../ops/random.js";
import type { recomputeMarkOf } from "../../opx/recompute-mark.js";
import { findDefinition, isCollective, isRandomOp } from "../../registry.js";
import { wideBytes } from "../../tensors/stored-size.js";

export const RECOMPUTATION_TYPES = ["None", "Standard", "NormOnly", "Pipeline", "RecomputeAll"] as const;

/** Which tensors are recomputed, beside those that are marked by hand. */
export type RecomputationType = (typeof RECOMPUTATION_TYPES)[number];

/** What the Builder has said of a node's outputs. */
export type Marks = typeof recomputeMarkOf;

/** The least memory needs about the root of the number of layers, and each count that is tried costs a pass over the nodes. */
const MAX_SEGMENTS = 24;

/** A tensor that the backward pass reads anyway is the better checkpoint: another might have been fused or overwritten. */
const NEW_CHECKPOINT_COST = 4;

/** The most bytes that are live at once, if no expression is fused. */
function peakOf({ nodes, outputs }: TypedGraph): number {
  const ends = new Map(outputs.map((output) => [output, nodes.length]));
  const changes = new Array<number>(nodes.length + 2).fill(0);
  for (let at = nodes.length - 1; at >= 0; at--) {
    const node = nodes[at];
    const lasts = outputsOf(node).map((output) => ends.get(output) ?? at);
    const isView = node.form === "view";
    for (const input of tensorsReadBy(node))
      ends.set(input, Math.max(ends.get(input) ?? at, isView ? largest(lasts) : at));
    for (const [i, output] of isView ? [] : outputsOf(node).entries()) {
      changes[at] += wideBytes(output);
      changes[lasts[i] + 1] -= wideBytes(output);
    }
  }
  let live = 0;
  return largest(changes.map((change) => (live += change)));
}

/** In a pipeline, a stage computes only its own tensors again. The rest of what it reads are its inputs. */
function inOneStage(maker: TypedNode | undefined, reader: TypedNode): boolean {
  return maker?.op.stage === reader.op.stage;
}

class Recomputation {
  readonly forward: readonly TypedNode[];
  readonly #later: readonly TypedNode[];
  /** The forward nodes that the backward pass reads. */
  readonly #kept: ReadonlySet<TypedNode>;
  /** Those that a later stage reads, whose copies must be stored too. */
  readonly #leaving: ReadonlySet<TypedNode>;
  readonly #makers = new Map<TypedTensor, TypedNode>();
  /** For each forward node, the place of the last forward node that reads it; or else its own. */
  readonly #lastReads: number[];

  constructor(
    private readonly graph: TypedGraph,
    private readonly marks: Marks,
    /** Whether random numbers are drawn again from their seed. */
    private readonly redraws: boolean,
  ) {
    this.forward = graph.nodes.filter(({ op }) => !op.pass);
    this.#later = graph.nodes.filter(({ op }) => op.pass);
    const places = new Map(this.forward.map((node, at) => [node, at]));
    this.#lastReads = range(this.forward.length);
    for (const [at, node] of this.forward.entries()) {
      for (const output of outputsOf(node)) this.#makers.set(output, node);
      for (const maker of this.makersOf(node)) this.#lastReads[places.get(maker) as number] = at;
    }
    this.#kept = new Set(this.#later.flatMap((node) => this.makersOf(node)));
    this.#leaving = new Set(
      this.forward.flatMap((node) => this.makersOf(node).filter((maker) => !inOneStage(maker, node))),
    );
  }

  makersOf(node: TypedNode): TypedNode[] {
    return tensorsReadBy(node).flatMap((tensor) => this.#makers.get(tensor) ?? []);
  }

  /** The graph in which the nodes that are `chosen` or marked run again, just before the backward pass needs them. */
  repeating(chosen: (node: TypedNode, at: number) => boolean): TypedGraph {
    const repeated = new Set<TypedNode | undefined>();
    for (const [at, node] of this.forward.entries()) {
      // A view that was kept would keep its source too.
      const follows = node.form === "view" && this.makersOf(node).some((maker) => repeated.has(maker));
      const mark = this.marks(node.op);
      if (mark !== "Checkpoint" && (mark || follows || chosen(node, at)) && this.#canRepeat(node))
        repeated.add(node);
    }
    const copies = new Map<TypedTensor, TypedTensor>();
    const copyOf = (tensor: TypedTensor): TypedTensor => copies.get(tensor) ?? tensor;
    const readingCopies = (node: TypedNode): TypedNode =>
      substitute(node, (tensor) => (inOneStage(this.#makers.get(tensor), node) ? copyOf(tensor) : tensor));
    const pinned = (node: TypedNode): Node =>
      this.#kept.has(node) ? { ...node.op, isPinned: true } : node.op;
    const nodes = this.forward.map((node) => (repeated.has(node) ? { ...node, op: pinned(node) } : node));
    for (const reader of this.#later) {
      const needed = new Set([reader]);
      for (const node of needed)
        for (const maker of this.makersOf(node))
          if (inOneStage(maker, node) && repeated.delete(maker)) needed.add(maker);
      for (const node of needed.size > 1 ? this.forward.filter((each) => needed.has(each)) : []) {
        for (const output of outputsOf(node)) copies.set(output, { ...output });
        const isPinned = this.#kept.has(node) || this.#leaving.has(node);
        const op: Node = { ...node.op, ...(isPinned && { isPinned }), pass: "backward", isRecomputed: true };
        const outputs = node.outputs.map((output) => output && copyOf(output));
        nodes.push({ ...readingCopies(node), op, outputs });
      }
      nodes.push(readingCopies(reader));
    }
    return { ...this.graph, nodes };
  }

  /** Keeps what crosses the `cuts`, and what follows the last. A cut is the place of the first node after it. */
  between(cuts: readonly number[]): TypedGraph {
    return this.repeating((_, at) => this.#lastReads[at] < (cuts.find((cut) => cut > at) ?? 0));
  }

  /** Cuts into `count` segments that keep about as much each, where the fewest bytes cross. */
  *cutsOf(counts: readonly number[]): Generator<number[]> {
    const bytes = this.forward.map((node) => sum(outputsOf(node).map(wideBytes)));
    const [kept, crossing] = [[0], [0]];
    const ending = new Array<number>(bytes.length).fill(0);
    for (const [at, node] of this.forward.entries()) {
      const isKept = this.#kept.has(node);
      const cost = bytes[at] * (isKept ? 1 : NEW_CHECKPOINT_COST);
      ending[this.#lastReads[at]] += cost;
      kept.push(kept[at] + (isKept ? bytes[at] : 0));
      crossing.push(crossing[at] + cost - ending[at]);
    }
    for (const count of counts) {
      const share = kept[bytes.length] / count;
      yield range(count - 1).flatMap((i) => {
        const distance = (at: number): number => Math.abs(kept[at] - (i + 1) * share);
        const near = range(bytes.length).filter((at) => distance(at) <= share / 2);
        return near
          .sort((a, b) => crossing[a] - crossing[b] || distance(a) - distance(b) || b - a)
          .slice(0, 1);
      });
    }
  }

  /** A user's operator may be random too. What reads a draw is kept in the draw's place: a mask is smaller. */
  #canRepeat(node: TypedNode): boolean {
    // A constant may be folded later, which the analysis can do only for the original.
    if (outputsOf(node).every(isConstant)) return false;
    const drawsOnce = ({ op }: TypedNode): boolean =>
      isRandomOp(op) && !(this.redraws && op.attributes.get(STREAM)?.value);
    const isPure = (each: TypedNode): boolean =>
      !drawsOnce(each) && !isCollective(each.op) && !findDefinition(each.op)?.custom && !hasEffect(each.op);
    return allTypedNodes([node]).every(isPure) && !this.makersOf(node).some(drawsOnce);
  }
}

/** `graph` has its forward nodes first, and no dead nodes. */
export function recompute(graph: TypedGraph, type: RecomputationType, marks: Marks): TypedGraph {
  const stages = type === "Pipeline" ? graph.nodes.flatMap(({ op }) => op.stage ?? []) : [];
  const recomputation = new Recomputation(graph, marks, stages.length > 0);
  const { forward } = recomputation;
  // The last stage goes back at once, so nothing of that stage waits.
  const last = largest(stages);
  if (stages.length > 0) return recomputation.repeating(({ op }) => (op.stage ?? last) < last);
  if (type === "None") return recomputation.repeating(() => false);
  if (type === "NormOnly") {
    const isNorm = ({ op }: TypedNode): boolean => op.type.endsWith("Normalization");
    const followsNorm = (node: TypedNode): boolean =>
      isNorm(node) || (node.form === "view" && recomputation.makersOf(node).some(followsNorm));
    return recomputation.repeating(
      (node) =>
        isNorm(node) || (node.form === "expression" && recomputation.makersOf(node).some(followsNorm)),
    );
  }
  // With no checkpoint, all would be computed again at once, and nothing would be saved.
  if (type !== "Standard" && forward.some(({ op }) => marks(op) === "Checkpoint"))
    return recomputation.repeating(() => true);
  const counts = range(Math.min(forward.length, MAX_SEGMENTS)).map((i) => i + 1);
  let best = { graph, peak: Infinity };
  for (const cuts of recomputation.cutsOf(counts)) {
    const candidate = recomputation.between(cuts);
    const peak = peakOf(candidate);
    if (peak < best.peak) best = { graph: candidate, peak };
  }
  return best.graph;
}
