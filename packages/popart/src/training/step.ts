/** Makes a training step of a model: one typed graph, whose nodes are the forward pass, the backward pass and the update. */
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import type { AnalysedModel, Analysis, Feed } from "../analyse/analysis.js";
import { type ModelGraph, undeclared } from "../ir/model.js";
import { isAssign, prune } from "../ir/prune.js";
import { allTypedNodes, capturedBy, type TypedGraph, type TypedTensor, tensorsReadBy } from "../ir/typed.js";
import { allNodes, definedNames } from "../ir/walk.js";
import { arithmeticOf } from "../opx/arithmetic.js";
import { recomputeMarkOf } from "../opx/recompute-mark.js";
import { castTo, reshaped } from "../opx/shorthands.js";
import { isFloat } from "../tensors/data-type.js";
import { Literal } from "../tensors/literal.js";
import { withDrawsOutsideBranches } from "../transforms/autodiff/branches.js";
import { Differentiation, zerosLike } from "../transforms/autodiff/differentiate.js";
import { type RecomputationType, recompute } from "../transforms/autodiff/recompute.js";
import { rewrite, type Transform, withoutDeadNodes } from "../transforms/patch.js";
import { checkLoss, checkRules, checkWeightTypes, warnOfLostStatistics } from "./checks.js";
import type { OptimizerSettings } from "./optimizers/optimizer.js";
import type { Replicas } from "./replicas.js";
import { seeded } from "./seeding.js";
import { type Accumulation, stepNode, type TrainedWeight, UpdateWriter } from "./update.js";
import { type Variable, VariableList } from "./variables.js";

/** What comes before a tensor's id to make the id of its gradient, which can be anchored. */
export function reservedGradientPrefix(): string {
  return "Gradient___";
}

/** The tensor whose gradient `name` is, if `graph` has no tensor of that name itself. */
export function differentiatedBy(name: string, defined: ReadonlySet<string>): string | undefined {
  const prefix = reservedGradientPrefix();
  return name.startsWith(prefix) && !defined.has(name) ? name.slice(prefix.length) : undefined;
}

/** PyTorch's dynamo exporter saves a program's numbers, such as exponents and epsilons, as initializers of these names. */
function isExportersScalar(name: string, { dims }: Literal): boolean {
  return dims.length === 0 && /^(val_\d+|scalar_tensor_default(_\d+)?)$/.test(name);
}

/** Such an initializer is a mask or a bound, of which any weight decay would make NaN. */
function hasInfinity(literal: Literal): boolean {
  const elements = literal.storage() as ArrayLike<unknown> & { includes(element: unknown): boolean };
  return [-Infinity, Infinity].some((value) => {
    const encoded = Literal.of(literal.type, [], [value]);
    return encoded.first() === value && elements.includes(encoded.storage()[0]);
  });
}

/** All that decides a step, beside the model and its feeds. */
export interface StepSettings {
  readonly loss: string;
  readonly optimizer: OptimizerSettings;
  readonly accumulation: Accumulation;
  readonly replicas: Replicas;
  readonly recomputation: RecomputationType;
  readonly roundsStochastically: boolean;
  /** Whether an integer initializer in the loss is a constant, and not a mistake. */
  readonly keepsIntegers: boolean;
}

export interface TrainingStep {
  readonly graph: AnalysedModel;
  /** Those that the graph reads on the tiles. */
  readonly variables: readonly (Variable & { readonly isAssigned: boolean })[];
}

/** One model's steps, for any shapes. */
export class StepBuilder {
  /** The model that gives, for each anchored gradient, its tensor; and the loss last. */
  readonly forward: ModelGraph;
  /** The places of those gradients among the outputs. */
  readonly #anchored: ReadonlySet<number>;
  /** The floating-point initializers, but for those that have been found to decide a shape or the like. */
  readonly weightIds: Set<string>;
  /** Those of them that are not trained. */
  readonly #fixed: ReadonlySet<string>;

  constructor(
    model: ModelGraph,
    private readonly settings: StepSettings,
  ) {
    const defined = definedNames(model);
    const sources = model.outputs.map(({ name }) => differentiatedBy(name, defined));
    this.#anchored = new Set(sources.flatMap((source, i) => (source === undefined ? [] : [i])));
    const outputs = model.outputs.map(({ name }, i) => undeclared(sources[i] ?? name));
    this.forward = prune({ ...model, outputs: [...outputs, undeclared(settings.loss)] });
    const weights = [...this.forward.initializers].filter(
      ([, { type, length }]) => isFloat(type) && length > 0,
    );
    this.weightIds = new Set(weights.map(([name]) => name));
    const fixed = weights.filter(
      ([name, literal]) => isExportersScalar(name, literal) || hasInfinity(literal),
    );
    this.#fixed = new Set(
      fixed.map(([name]) => name).filter((name) => !settings.optimizer.specific.has(name)),
    );
  }

  /** `model` is `forward` with `feeds` for its inputs. */
  build(
    analysis: Analysis,
    model: ModelGraph,
    feeds: readonly Feed[],
    shard: Transform,
    warn: (message: string) => void,
  ): TrainingStep {
    const analysed = this.#analyse(analysis, model, feeds);
    const { inputs, outputs, nodes } = rewrite(withoutDeadNodes(analysed), shard, analysis);
    const lossAt = model.outputs.length - 1;
    const loss = outputs[lossAt];
    if (!this.settings.keepsIntegers) checkWeightTypes(model, nodes, loss);
    checkLoss(this.settings.loss, loss, analysed.bounded.includes(lossAt));
    warnOfLostStatistics(model, { inputs, outputs, nodes }, warn);
    for (const at of this.#anchored)
      this.#checkAnchored(model.outputs[at].name, outputs[at], analysed.bounded.includes(at));

    const variables = new VariableList();
    const weights = inputs.slice(feeds.length);
    for (const weight of weights) {
      const { name, type, dims } = weight;
      variables.all.set(weight, {
        name,
        type,
        dims,
        role: "weight",
        start: ({ currentOf }) => currentOf(name),
      });
    }
    const { optimizer, accumulation, replicas, recomputation, roundsStochastically } = this.settings;
    const { forward, beforeUpdate } = seeded(
      withDrawsOutsideBranches(nodes),
      roundsStochastically,
      replicas.count > 1,
      analysis,
      variables,
    );
    const update = new UpdateWriter(analysis, variables, optimizer, accumulation, replicas);
    const trainable = weights.filter(({ name }) => !this.#fixed.has(name));
    const anchored = [...this.#anchored].map((at) => outputs[at]);
    const backward = new Differentiation(analysis, forward, [...trainable, ...anchored]);
    const start = stepNode(
      this.settings.loss,
      "backward",
      forward.find((node) => node.outputs.includes(loss))?.op.ipu,
    );
    const scale = analysis.write(start, [], backward.nodes, (writer) => {
      const factor = update.coefficient("lossScaling", (value) => value("lossScaling"));
      return reshaped(
        writer,
        castTo(writer, arithmeticOf(writer, "float32").times(factor), loss.type),
        loss.dims,
      );
    });
    backward.contribute(loss, scale as TypedTensor, start);
    backward.run();
    checkRules(model, backward.lacking);

    const homes = new Map(
      forward.toReversed().flatMap((node) => tensorsReadBy(node).map((t) => [t, node.op.ipu])),
    );
    const trained = trainable.flatMap((weight): TrainedWeight[] => {
      const gradient = backward.gradients.get(weight);
      return gradient ? [{ weight, gradient, ipu: homes.get(weight) }] : [];
    });
    if (trained.length > 0) update.write(trained, beforeUpdate);
    else if (anchored.length === 0)
      warn(
        `No gradient of the loss ${show(this.settings.loss)} reaches a weight, so nothing is learnt. Weights are floating-point initializers.`,
      );
    const results = outputs.map((t, at) =>
      this.#anchored.has(at) ? (backward.gradients.get(t) ?? zerosLike(t)) : t,
    );
    const whole = withoutDeadNodes({
      inputs: [],
      outputs: results.toSpliced(lossAt, 1),
      nodes: [...forward, ...backward.nodes, ...update.nodes],
    });
    const marks = new Map(allNodes(model).map((node) => [node.origin, recomputeMarkOf(node)]));
    const graph = withoutDeadNodes(recompute(whole, recomputation, ({ origin }) => marks.get(origin)));
    return withVariables({ ...graph, bounded: analysed.bounded }, inputs.slice(0, feeds.length), variables);
  }

  /** Takes each weight for an input, until the analysis asks for none of their values. */
  #analyse(analysis: Analysis, model: ModelGraph, feeds: readonly Feed[]): AnalysedModel {
    const ids = new Set(this.weightIds);
    const weights = [...model.initializers].flatMap(([name, literal]): Feed[] => {
      const elements = () => {
        this.weightIds.delete(name);
        return literal;
      };
      return ids.has(name)
        ? [{ name, type: literal.type, dims: literal.dims, elements, isVariable: true }]
        : [];
    });
    const graph = {
      ...model,
      inputs: [...model.inputs, ...weights.map(({ name }) => undeclared(name))],
      initializers: new Map([...model.initializers].filter(([name]) => !ids.has(name))),
    };
    const analysed = analysis.analyseModel(graph, [...feeds, ...weights]);
    return this.weightIds.size < ids.size ? this.#analyse(analysis, model, feeds) : analysed;
  }

  #checkAnchored(name: string, { type }: TypedTensor, isBounded: boolean): void {
    const what = `The anchor ${show(reservedGradientPrefix() + name)}`;
    if (!isFloat(type))
      throw new PoplarError(
        "no-gradient",
        `${what} is the gradient of a tensor of ${type}, which has none. Anchor a float's.`,
      );
    if (isBounded)
      throw new PoplarError(
        "data-dependent-shape",
        `${what} has a size that is known only at run time. Anchor the gradient of a tensor of a fixed shape.`,
      );
  }
}

/** Gives the graph its inputs: the feeds, and the variables that it reads. */
function withVariables(
  graph: AnalysedModel,
  feeds: TypedGraph["inputs"],
  { all }: VariableList,
): TrainingStep {
  const read = new Set(capturedBy(graph));
  const assigned = new Set(
    allTypedNodes(graph.nodes).flatMap(({ op, inputs }) => (isAssign(op) ? inputs[0]?.tensor : [])),
  );
  const used = [...all].filter(([tensor]) => read.has(tensor));
  return {
    graph: { ...graph, inputs: [...feeds, ...used.map(([tensor]) => tensor)] },
    variables: used.map(([tensor, variable]) => ({ ...variable, isAssigned: assigned.has(tensor) })),
  };
}
