/** Types and shapes of a model while it is built. Each node is analysed when it is first needed, and only then. */
import { PoplarError } from "@emu/poplar";
import { getOrCreate, product, range, show } from "@emu/poplar/internal";
import { Analysis } from "../../analyse/analysis.js";
import { boundedAxesOf, checkIsTensor, isContainer } from "../../ir/compound.js";
import type { Node, ValueInfo } from "../../ir/model.js";
import { markPopartRules } from "../../ir/popart-rules.js";
import { prune } from "../../ir/prune.js";
import { constantTensor, type TypedTensor } from "../../ir/typed.js";
import { mapSubgraphs, readsOf } from "../../ir/walk.js";
import { checkSupported } from "../../registry.js";
import { type DataType, fromOnnxCode } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";
import { FIXED, type Freedom, isFree, type Sample } from "./freedom.js";
import { judge } from "./judge.js";
import { variationsOf } from "./variations.js";

/** What defines a tensor of the model. */
export type Definition =
  { readonly input: ValueInfo } | { readonly literal: Literal } | { readonly node: Node };

/** Element `index` of a feed that decides a shape, where only types are wanted. */
export type StandIn = (index: number) => number;

export interface Inferred {
  readonly type: DataType;
  /** `undefined` for a size that follows a symbolic dim, or the data. */
  readonly dims: readonly (number | undefined)[];
  /** Whether some sizes give another rank, as in a Squeeze with no axes. */
  readonly isRankFree: boolean;
}

/** The size of the model's nth symbolic dim in each trial: all equal, since dims often must be, and then unequal. */
const TRIALS: readonly ((n: number) => number)[] = [
  () => 64,
  () => 96,
  () => 2,
  () => 67,
  (n) => 128 + 32 * (n % 5),
  (n) => 256 - 32 * (n % 5),
];
const MAX_STAND_IN = 2 ** 16;

/** A model need not take every size, so a trial may fail. */
type Outcome<T> =
  { readonly value: T; readonly error?: never } | { readonly value?: never; readonly error: unknown };

/** One node in one trial. */
type Run = Outcome<ReturnType<Analysis["analyseNode"]>>;

interface Facts {
  readonly trials: readonly Outcome<TypedTensor>[];
  readonly freedom: Freedom;
}

function attempt<T>(action: () => T): Outcome<T> {
  try {
    return { value: action() };
  } catch (error) {
    return { error };
  }
}

function survivorsOf({ trials }: Pick<Facts, "trials">): TypedTensor[] {
  return trials.flatMap(({ value }) => value ?? []);
}

export class Inference {
  /** The type of each tensor that has been reached, in any graph. */
  readonly types = new Map<string, DataType>();
  readonly #analysis = new Analysis({
    onTensor: (name, { type }) => this.types.set(name, type),
    countReplicas: (suitable) => suitable ?? this.#guessReplicas(),
  });
  readonly #facts = new Map<string, Facts>();
  readonly #symbols = new Map<string, number>();

  constructor(
    private readonly popartRules: boolean,
    private readonly standIn?: StandIn,
  ) {}

  /** Analyses all that `names` need. A node is grown for just the outputs that are needed. */
  prepare(names: readonly string[], definitionOf: (name: string) => Definition): void {
    const wanted = new Map<Node, Set<string>>();
    const order: Node[] = [];
    // A stack of its own: a chain of nodes can be longer than the call stack.
    const waiting: (string | Node)[] = names.toReversed();
    const entered = new Map<Node, Node>();
    for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
      if (typeof next !== "string") order.push(next);
      else if (!this.#facts.has(next)) {
        const definition = definitionOf(next);
        if ("literal" in definition)
          this.#define(next, [attempt(() => constantTensor(next as string, definition.literal))], FIXED);
        else if ("input" in definition) this.#addInput(definition.input);
        else {
          const { node } = definition;
          getOrCreate(wanted, node, () => new Set<string>()).add(next);
          if (entered.has(node)) continue;
          const pruned = mapSubgraphs(node, prune);
          entered.set(node, this.popartRules ? markPopartRules(pruned) : pruned);
          waiting.push(node);
          for (const name of readsOf(entered.get(node) as Node).reverse()) waiting.push(name);
        }
      }
    }
    const nodes = order.map((node) => ({
      ...(entered.get(node) as Node),
      outputs: node.outputs.map((name) => (wanted.get(node)?.has(name) ? name : "")),
    }));
    checkSupported({ nodes });
    for (const node of nodes) this.#addNode(node);
  }

  /** A tensor that is prepared. If no trial reached it, this throws the first trial's error. */
  resultOf(name: string): Inferred {
    const facts = this.#facts.get(name) as Facts;
    const [tensor] = survivorsOf(facts);
    if (!tensor) throw facts.trials[0].error;
    checkIsTensor(name, tensor);
    const { axes, rank } = facts.freedom;
    const bounded = survivorsOf(facts).flatMap(boundedAxesOf);
    const dims = tensor.dims.map((size, axis) => (axes[axis] || bounded.includes(axis) ? undefined : size));
    return { type: tensor.type, dims, isRankFree: rank };
  }

  /** A tensor in which nothing is free is one object in all the trials, so its readers are analysed once. */
  #define(name: string, outcomes: readonly Outcome<TypedTensor>[], freedom: Freedom): void {
    const [first] = survivorsOf({ trials: outcomes });
    if (first && !isContainer(first)) this.types.set(name, first.type);
    const shared = first && !isFree(freedom) ? [{ value: first }] : outcomes;
    this.#facts.set(name, { trials: TRIALS.map((_, trial) => shared[trial] ?? shared[0]), freedom });
  }

  #guessReplicas(): number {
    if (this.standIn) return 1;
    throw new PoplarError(
      "needs-feed",
      "Its shape depends on the number of replicas, so only a session knows it. Give it a group that has a size.",
    );
  }

  #addInput({ name, typeCode, dims: declared }: ValueInfo): void {
    const needsFeed = (): never => {
      throw new PoplarError(
        "needs-feed",
        `A shape depends on the input ${show(name)}, so it is known only once that is fed.`,
      );
    };
    const symbolOf = (dim: string | undefined, axis: number): number =>
      getOrCreate(this.#symbols, JSON.stringify(dim ?? [name, axis]), () => this.#symbols.size);
    const declare = (sizeOf: (n: number) => number): TypedTensor => {
      const type = fromOnnxCode(`The input ${show(name)}`, typeCode);
      const dims =
        declared?.map((dim, axis) => (typeof dim === "number" ? dim : sizeOf(symbolOf(dim, axis)))) ??
        needsFeed();
      const { standIn } = this;
      const elements = (): Literal =>
        standIn && product(dims) <= MAX_STAND_IN
          ? Literal.of(type, dims, range(product(dims)).map(standIn))
          : needsFeed();
      return this.#analysis.declare({ name, type, dims, elements });
    };
    const axes = declared?.map((dim) => typeof dim !== "number") ?? [];
    this.#define(
      name,
      TRIALS.map((sizeOf) => attempt(() => declare(sizeOf))),
      { ...FIXED, axes },
    );
  }

  #addNode(op: Node): void {
    const reads = new Map(readsOf(op).map((name) => [name, this.#facts.get(name) as Facts]));
    const anyFree = [...reads.values()].some(({ freedom }) => isFree(freedom));
    const runs = range(anyFree ? TRIALS.length : 1).map((trial) => this.#run(op, reads, trial));
    const freedomOf = anyFree && runs.some((run) => run.value) ? this.#examine(op, reads, runs) : () => FIXED;
    for (const [i, name] of op.outputs.entries()) {
      if (name === "") continue;
      const trials = runs.map((run) =>
        run.value ? { value: run.value.outputs[i] as TypedTensor } : { error: run.error },
      );
      this.#define(name, trials, freedomOf(i));
    }
  }

  #run(op: Node, reads: ReadonlyMap<string, Facts>, trial: number): Run {
    const failed = [...reads.values()].find(({ trials }) => !trials[trial].value);
    if (failed) return { error: failed.trials[trial].error };
    const scope = (name: string): TypedTensor | undefined => reads.get(name)?.trials[trial].value;
    return attempt(() => this.#analysis.analyseNode(op, op.inputs.map(scope), scope));
  }

  /** Gathers the evidence on a node that accepted some trial. The result gives the freedom of each output. */
  #examine(op: Node, facts: ReadonlyMap<string, Facts>, runs: readonly Run[]): (output: number) => Freedom {
    const accepted = runs.flatMap(({ value }) => value ?? []);
    const reads = new Map(
      [...facts].map(([name, { trials, freedom }]): [string, Sample] => [
        name,
        { trials: survivorsOf({ trials: trials.filter((_, trial) => runs[trial].value) }), freedom },
      ]),
    );
    const lostTrial = runs.some(
      (run, trial) => !run.value && [...facts.values()].every(({ trials }) => trials[trial].value),
    );
    const variations = variationsOf(op, reads, accepted[0].nodes, this.#analysis);
    return (index) => {
      const [trials, varied] = [accepted, variations].map((all) =>
        all.map(({ outputs }) => outputs[index] as TypedTensor),
      );
      return judge({ op, reads, trials, lostTrial, variations, varied }, this.#analysis.constants);
    };
  }
}
