/** A graph's nodes in order, as the search for repeats sees them. */
import { product, range, sum } from "@emu/poplar/internal";
import { ContentMap } from "../../ir/contents.js";
import { placeOf, runTogether } from "../../ir/model.js";
import { isAssign } from "../../ir/prune.js";
import {
  isConstant,
  outputsOf,
  type TypedGraph,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../../ir/typed.js";
import { findDefinition } from "../../registry.js";
import { showType } from "../../tensors/model-tensor.js";
import { wideBytes } from "../../tensors/stored-size.js";

/** Consecutive nodes. */
export interface Stretch {
  readonly begin: number;
  readonly length: number;
}

/** A node's place in the schedule, and one of the node's outputs. */
interface Source {
  readonly at: number;
  readonly output: number;
}

/** PopART's measure of what sharing a node's code is worth. */
const VALUE = { product: 10, other: 0.1 };

function sharingValue({ form, inputs, outputs }: TypedNode): number {
  if (inputs.some((input) => input?.read === "weight")) return VALUE.product;
  return form === "view" || outputs[0]?.storage === "fused" ? 0 : VALUE.other;
}

/** All that decides a node's code. */
function describe({ op, inputs, outputs }: TypedNode): unknown {
  const { domain, type, opset, attributes, pass } = op;
  return [
    [domain, type, opset, attributes, placeOf(op), pass],
    inputs.map(
      (input) => input && [showType(input.tensor), input.read, input.value, isConstant(input.tensor)],
    ),
    outputs.map((output) => output && [showType(output), output.storage]),
  ];
}

/**
 * A random operator keeps state of its own, as a user's may; a body may read outer tensors; a parameter is no variable;
 * and replicas tell collectives apart by their steps.
 */
function canShareCode({ op, bodies }: TypedNode): boolean {
  const { collective, custom, random } = findDefinition(op) ?? {};
  return bodies.length === 0 && !custom && !random && !collective && !isAssign(op);
}

export class Schedule {
  readonly nodes: readonly TypedNode[];
  /** Equal for nodes that could share their code. */
  readonly kinds: readonly number[];
  readonly values: readonly number[];
  /** Before each node, and after the last: the bytes that pass there, or infinity where a tensor is not stored. */
  readonly cuts: readonly number[];
  readonly #sources = new Map<TypedTensor, Source>();
  /** For each node, the place of the last reader of a broadcast that the node makes; or else its own. */
  readonly #broadcastEnds: number[];

  constructor({ nodes, outputs }: TypedGraph) {
    this.nodes = nodes;
    const firsts = new ContentMap<number>();
    this.kinds = nodes.map((node, at) =>
      canShareCode(node) ? firsts.getOrCreate(describe(node), () => at) : at,
    );
    this.values = nodes.map(sharingValue);
    for (const [at, node] of nodes.entries())
      for (const [output, tensor] of node.outputs.entries())
        if (tensor) this.#sources.set(tensor, { at, output });
    this.cuts = this.#measureCuts();
    this.#broadcastEnds = this.#followBroadcasts(outputs);
  }

  /** A function runs in one stage of one IPU, takes and returns only stored tensors, and would write out a broadcast that it returned. */
  canBeFunction({ begin, length }: Stretch): boolean {
    const end = begin + length;
    const suits = ({ op }: TypedNode, i: number): boolean =>
      runTogether(op, this.nodes[begin].op) && this.#broadcastEnds[begin + i] < end;
    return this.cuts[begin] + this.cuts[end] < Infinity && this.nodes.slice(begin, end).every(suits);
  }

  /** Where `tensor` is made, counted from the start of `stretch`, if the stretch makes it. */
  #sourceIn({ begin, length }: Stretch, tensor: TypedTensor): Source | undefined {
    const source = this.#sources.get(tensor);
    return source && source.at >= begin && source.at < begin + length
      ? { ...source, at: source.at - begin }
      : undefined;
  }

  /** Whether two stretches of one length have equal nodes, which are connected alike. */
  areEqual(a: Stretch, b: Stretch): boolean {
    return this.nodes.slice(a.begin, a.begin + a.length).every(
      ({ inputs }, i) =>
        this.kinds[a.begin + i] === this.kinds[b.begin + i] &&
        inputs.every((input, index) => {
          if (!input?.read) return true;
          const other = this.nodes[b.begin + i].inputs[index] as typeof input;
          const [inA, inB] = [this.#sourceIn(a, input.tensor), this.#sourceIn(b, other.tensor)];
          return inA?.at === inB?.at && inA?.output === inB?.output;
        }),
    );
  }

  #followBroadcasts(results: readonly TypedTensor[]): number[] {
    const ends = range(this.nodes.length);
    const makers = new Map<TypedTensor, number>();
    const extend = (tensors: readonly TypedTensor[], at: number): void => {
      for (const tensor of tensors) if (makers.has(tensor)) ends[makers.get(tensor) as number] = at;
    };
    const elementsOf = (tensors: readonly TypedTensor[]): number =>
      sum(tensors.map(({ dims }) => product(dims)));
    for (const [at, node] of this.nodes.entries()) {
      const [inputs, outputs] = [tensorsReadBy(node), outputsOf(node)];
      extend(inputs, at);
      const repeats = elementsOf(outputs) > elementsOf(inputs) || inputs.some((input) => makers.has(input));
      if (node.form === "view" && repeats) for (const output of outputs) makers.set(output, at);
    }
    extend(results, this.nodes.length);
    return ends;
  }

  #measureCuts(): number[] {
    const read = new Set<TypedTensor>();
    const live = { bytes: 0, unstored: 0 };
    const count = (tensor: TypedTensor, sign: number): void => {
      if (tensor.storage === "fused" || tensor.storage === "deferred") live.unstored += sign;
      else live.bytes += sign * wideBytes(tensor);
    };
    const cuts = [0];
    for (let at = this.nodes.length - 1; at >= 0; at--) {
      for (const output of outputsOf(this.nodes[at])) if (read.has(output)) count(output, -1);
      for (const tensor of tensorsReadBy(this.nodes[at]))
        if (this.#sources.has(tensor) && !read.has(tensor)) {
          read.add(tensor);
          count(tensor, 1);
        }
      cuts.push(live.unstored > 0 ? Infinity : live.bytes);
    }
    return cuts.reverse();
  }
}
