/** The one way to a tensor's elements while compiling: for a shape, a branch, a folded node or a weight. */
import { PoplarError } from "@emu/poplar";
import { largest, show, suspectWarning } from "@emu/poplar/internal";
import { describeNode } from "../ir/model.js";
import {
  constantTensor,
  Dependence,
  outputsOf,
  substitute,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../ir/typed.js";
import type { Literal } from "../tensors/literal.js";
import { computeArithmetic, isHostArithmetic } from "./host-arithmetic.js";
import { followView, type OutputView } from "./host-views.js";
import { type FoldingOptions, runOnEngine } from "./run-on-engine.js";

/** The host may store this many elements for a node, or as many as the node's largest input has. */
export const FREE_ELEMENTS = 2 ** 16;

export type OutputViews = readonly (OutputView | undefined)[];

interface Recipe {
  readonly node: TypedNode;
  /** Where the outputs are only views. */
  readonly views: OutputViews | undefined;
}

export class Constants {
  readonly #recipes = new WeakMap<TypedTensor, Recipe>();
  readonly #given = new WeakMap<TypedTensor, () => Literal>();
  readonly #known = new WeakMap<TypedTensor, Literal>();
  readonly #beyondHost = new WeakSet<TypedTensor>();

  constructor(private readonly options: FoldingOptions) {}

  /** Says where the elements of a feed or a parameter come from. `elements` is called only if they are needed. */
  give(tensor: TypedTensor, elements: () => Literal): void {
    this.#given.set(tensor, elements);
  }

  addNode(node: TypedNode, views: OutputViews | undefined): void {
    for (const output of node.outputs)
      if (output && output.dependence !== Dependence.data) this.#recipes.set(output, { node, views });
  }

  /** The tensor's elements, whatever that takes: an engine, or tying the program to a feed's value. */
  valueOf(tensor: TypedTensor): Literal {
    this.#computeAncestors(
      tensor,
      (each) => this.#lookUp(each),
      (next, recipe) => {
        if (!recipe)
          throw new PoplarError(
            "data-dependent-shape",
            `A shape depends on the data in ${show(next.name)}, but an IPU program has fixed shapes. Make it a constant, or an input of the model.`,
          );
        if (!this.#computeOnHost(recipe)) this.#computeOnEngine(recipe.node);
      },
    );
    return this.#lookUp(tensor) as Literal;
  }

  /** The tensor's elements if only constants decide them, and the host can compute every node on the way. */
  hostValueOf(tensor: TypedTensor): Literal | undefined {
    if (tensor.dependence !== Dependence.constants) return undefined;
    const isSettled = (each: TypedTensor): unknown => this.#beyondHost.has(each) || this.#lookUp(each);
    this.#computeAncestors(tensor, isSettled, (next, recipe) => {
      const isReady = recipe && !tensorsReadBy(recipe.node).some((input) => this.#beyondHost.has(input));
      if (!isReady || !this.#computeOnHost(recipe)) this.#beyondHost.add(next);
    });
    return this.#beyondHost.has(tensor) ? undefined : this.#lookUp(tensor);
  }

  /** Has `settle` settle `tensor`, after the tensors that its node reads. A chain can be longer than the call stack. */
  #computeAncestors(
    tensor: TypedTensor,
    isSettled: (tensor: TypedTensor) => unknown,
    settle: (tensor: TypedTensor, recipe: Recipe | undefined) => void,
  ): void {
    const waiting = [tensor];
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      if (isSettled(next)) continue;
      const recipe = this.#recipes.get(next);
      const missing = recipe ? tensorsReadBy(recipe.node).filter((input) => !isSettled(input)) : [];
      if (missing.length === 0) settle(next, recipe);
      else for (const each of [next, ...missing]) waiting.push(each);
    }
  }

  #lookUp(tensor: TypedTensor): Literal | undefined {
    const known = tensor.literal ?? this.#known.get(tensor);
    if (known) return known;
    const given = this.#given.get(tensor)?.();
    if (given) this.#known.set(tensor, given);
    return given;
  }

  #computeOnHost({ node, views }: Recipe): boolean {
    if (!views && !isHostArithmetic(node.op)) return false;
    const inputs = node.inputs.map((input) => (input?.read ? this.#lookUp(input.tensor) : undefined));
    const stored = inputs.map((input) => (!input || input.isUniform ? 0 : input.length));
    const maxLength = Math.max(FREE_ELEMENTS, largest(stored));
    const onOverflow = (): void =>
      this.options.onWarning(suspectWarning("halfOverflow", `the node ${describeNode(node.op)}`));
    const results = node.outputs.map((output, i) => {
      if (!output) return undefined;
      if (views) return followView(views[i] as OutputView, output, inputs, maxLength);
      if (inputs.includes(undefined)) return undefined;
      const result = computeArithmetic(node.op, inputs as Literal[], output, maxLength, onOverflow);
      return result && this.#overflowsUnlikeTheTiles(result) ? undefined : result;
    });
    if (node.outputs.some((output, i) => output && !results[i])) return false;
    this.#remember(node, results);
    return true;
  }

  /** The host rounds too large a half to infinity, which an engine option can change for the tiles. */
  #overflowsUnlikeTheTiles(result: Literal): boolean {
    if (result.type !== "float16" || this.options.halfOverflow === "infinity") return false;
    return !(result.values() as Float32Array).every(Number.isFinite);
  }

  #computeOnEngine(node: TypedNode): void {
    const constants = new Map(
      tensorsReadBy(node).map((input) => [input, constantTensor(input.name, this.#lookUp(input) as Literal)]),
    );
    const closed = substitute(node, (tensor) => constants.get(tensor) ?? tensor);
    this.#remember(node, runOnEngine(closed, this.options));
    for (const output of outputsOf(node)) this.#beyondHost.add(output);
  }

  #remember({ outputs }: TypedNode, results: readonly (Literal | undefined)[]): void {
    for (const [i, output] of outputs.entries()) if (output) this.#known.set(output, results[i] as Literal);
  }
}
