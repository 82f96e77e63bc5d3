/** Writes what follows the backward pass: accumulating, combining the replicas' gradients, clipping, and each weight's update. */
import { getOrCreate } from "@emu/poplar/internal";
import type { Analysis } from "../analyse/analysis.js";
import type { Node } from "../ir/model.js";
import type { TypedNode, TypedTensor } from "../ir/typed.js";
import { emuOperator } from "../ops/emu-operator.js";
import { assign } from "../ops/variables.js";
import { arithmeticOf, type Term } from "../opx/arithmetic.js";
import type { NodeWriter } from "../opx/node-writer.js";
import { castTo } from "../opx/shorthands.js";
import type { DataType } from "../tensors/data-type.js";
import { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { ClipNormSettings } from "./optimizers/clip-norm.js";
import { type OptimizerSettings, valuesFor } from "./optimizers/optimizer.js";
import type { Formula, Slot, Update } from "./optimizers/update.js";
import { inBuckets, type Replicas } from "./replicas.js";
import type { Origins, Variable, VariableList } from "./variables.js";

/** How the gradients of a batch's micro-batches become one. */
export interface Accumulation {
  readonly factor: number;
  /** `Running` keeps a mean all along, so that halves cannot overflow. */
  readonly reduction: "Sum" | "Mean" | "Running";
}

export interface TrainedWeight {
  readonly weight: TypedTensor;
  /** Of one micro-batch, times the loss scale. */
  readonly gradient: TypedTensor;
  readonly ipu: number | undefined;
}

/** What nodes that stand for none of the model's are known by. */
export function stepNode(name: string, pass: Node["pass"], ipu?: number): Node {
  const operator = emuOperator("Update");
  return { name, ...operator, inputs: [], outputs: [], attributes: new Map(), origin: name, pass, ipu };
}

function evaluate(
  formula: Formula<string>,
  optimizer: OptimizerSettings,
  weightId: string | undefined,
): number {
  const values = valuesFor(optimizer, weightId);
  return formula((key) => values[key].value);
}

function slotOf(nodes: NodeWriter, variable: ModelTensor): Slot {
  let current = variable;
  // Each reader has its own Cast, which is then fused and never stored.
  const get = (): ModelTensor => castTo(nodes, current, "float32");
  return {
    get,
    set(value) {
      current = assign(nodes, variable, value);
      return get();
    },
  };
}

export class UpdateWriter {
  readonly nodes: TypedNode[] = [];
  readonly #coefficients = new Map<string, TypedTensor>();

  constructor(
    private readonly analysis: Analysis,
    private readonly variables: VariableList,
    private readonly optimizer: OptimizerSettings,
    private readonly accumulation: Accumulation,
    private readonly replicas: Replicas,
  ) {}

  /** The value of `formula` for a weight. Weights with no values of their own share one variable for it. */
  coefficient(name: string, formula: Formula<string>, weightId?: string): Term {
    const id = weightId !== undefined && this.optimizer.specific.has(weightId) ? weightId : undefined;
    const values = valuesFor(this.optimizer, id);
    let isConst = true;
    const value = formula((key) => {
      isConst &&= values[key].isConst;
      return values[key].value;
    });
    if (isConst) return value;
    const label = `${name}___${id ?? ""}`;
    const start = ({ optimizer }: Origins): Literal =>
      Literal.of("float32", [], [evaluate(formula, optimizer, id)]);
    return getOrCreate(this.#coefficients, label, () =>
      this.variables.declare({ name: label, type: "float32", dims: [], role: "coefficient", start }),
    );
  }

  /** `first` are the nodes that start the update. */
  write(given: readonly TrainedWeight[], first: readonly TypedNode[]): void {
    const { factor } = this.accumulation;
    const own = factor > 1 ? this.#accumulate(given) : given;
    this.nodes.push(...first);
    const weights = this.replicas.count > 1 ? this.#allReduce(own) : own;
    const factors = new Map<TrainedWeight, ModelTensor>();
    for (const settings of this.optimizer.method.options.clipNormSettings) {
      const group = weights.filter(({ weight }) => settings.weightIds?.includes(weight.name) ?? true);
      const scale = group.length > 0 && this.#clipping(group, settings);
      if (scale) for (const each of group) factors.set(each, scale);
    }
    for (const [i, each] of weights.entries())
      this.#for(each, "update", (nodes) => {
        this.optimizer.method.update(this.#updateOf(nodes, each, factors.get(each)));
        if (factor > 1) assign(nodes, own[i].gradient, nodes.scalar("float32", 0));
      });
  }

  #for<T>({ weight, ipu }: TrainedWeight, pass: Node["pass"], write: (nodes: NodeWriter) => T): T {
    return this.analysis.write(stepNode(weight.name, pass, ipu), [], this.nodes, write);
  }

  #zeroed(name: string, role: Variable["role"], type: DataType, like?: TypedTensor): TypedTensor {
    const dims = like?.dims ?? [];
    return this.variables.declare({ name, type, dims, role, start: () => Literal.of(type, dims, [0]) }, like);
  }

  /** The weights, with their accumulators for gradients. */
  #accumulate(weights: readonly TrainedWeight[]): TrainedWeight[] {
    const counter =
      this.accumulation.reduction === "Running" && this.#zeroed("Counter___", "scratch", "float32");
    const count =
      counter &&
      this.analysis.write(stepNode(counter.name, "backward", weights[0].ipu), [], this.nodes, (nodes) =>
        assign(nodes, counter, arithmeticOf(nodes, "float32").plus(counter, 1)),
      );
    const accumulated = weights.map((each) => {
      const { weight, gradient } = each;
      const type = this.optimizer.method.options.accumType ?? weight.type;
      const total = this.#zeroed(`Accum___${weight.name}`, "scratch", type, weight);
      this.#for(each, "backward", (nodes) => {
        const { plus, minus, over } = arithmeticOf(nodes, "float32");
        const [{ get, set }, next] = [slotOf(nodes, total), castTo(nodes, gradient, "float32")];
        set(plus(get(), count ? over(minus(next, get()), count) : next));
      });
      return { ...each, gradient: total };
    });
    if (counter)
      this.analysis.write(stepNode(counter.name, "update", weights[0].ipu), [], this.nodes, (nodes) =>
        assign(nodes, counter, nodes.scalar("float32", 0)),
      );
    return accumulated;
  }

  /** The weights, with the sum or the mean of all the replicas' gradients. */
  #allReduce(given: readonly TrainedWeight[]): TrainedWeight[] {
    const { factor, reduction } = this.accumulation;
    const widens = this.optimizer.method.options.accumType === "float32";
    const widened = (each: TrainedWeight): TypedTensor =>
      this.#for(each, "update", (nodes) => castTo(nodes, each.gradient, "float32") as TypedTensor);
    const weights = given.map((each) => ({ ...each, gradient: widens ? widened(each) : each.gradient }));
    const attributes = { operator: reduction === "Running" ? "MEAN" : "ADD", overwrites: factor > 1 };
    for (const bucket of inBuckets(weights, this.replicas)) {
      const gradients = bucket.map(({ gradient }) => gradient);
      const reduced = this.analysis.write(
        stepNode("AllReduce___", "update", bucket[0].ipu),
        [],
        this.nodes,
        (nodes) => nodes.addMany(bucket.length, emuOperator("AllReduceGradients"), gradients, attributes),
      );
      for (const [i, each] of bucket.entries()) each.gradient = reduced[i] as TypedTensor;
    }
    return weights;
  }

  /** The factor that brings the joint norm of a group's gradients within its limit. */
  #clipping(group: readonly TrainedWeight[], { maxNorm }: ClipNormSettings): ModelTensor {
    const squares = group.map((each) =>
      this.#for(each, "update", (nodes) =>
        nodes.add("ReduceSumSquare", [this.#updateOf(nodes, each).gradient()], { keepdims: 0 }),
      ),
    );
    return this.analysis.write(stepNode("ClipByNorm___", "update", group[0].ipu), [], this.nodes, (nodes) => {
      const { apply, over } = arithmeticOf(nodes, "float32");
      return over(maxNorm, apply("Max", apply("Sqrt", apply("Sum", ...squares)), maxNorm));
    });
  }

  #updateOf(nodes: NodeWriter, { weight, gradient }: TrainedWeight, clipping: Term = 1): Update<string> {
    const arithmetic = arithmeticOf(nodes, "float32");
    const { plus, times } = arithmetic;
    const coefficient: Update<string>["coefficient"] = (name, formula) =>
      this.coefficient(name, formula, weight.name);
    const combine: Update<string>["combine"] = (...terms) =>
      plus(...terms.flatMap(([factor, term]) => (factor === 0 ? [] : [times(term(), factor)])));
    const { factor, reduction } = this.accumulation;
    const { regularisation = () => 0 } = this.optimizer.method;
    const unscale: Formula<string> = (value) =>
      1 / value("lossScaling") / (reduction === "Mean" ? factor * this.replicas.count : 1);
    const slot = slotOf(nodes, weight);
    return {
      ...arithmetic,
      nodes,
      weight: slot,
      coefficient,
      combine,
      gradient: () =>
        times(
          combine(
            [coefficient("unscale", unscale), () => castTo(nodes, gradient, "float32")],
            [coefficient("regularisation", regularisation), slot.get],
          ),
          clipping,
        ),
      counter: (prefix) => slotOf(nodes, this.#zeroed(prefix + weight.name, "state", "float32")),
      accumulator: (prefix, asked, multiple = () => 0) => {
        const { name, dims } = weight;
        const type = asked ?? weight.type;
        const start = ({ optimizer, currentOf }: Origins): Literal => {
          const by = evaluate(multiple, optimizer, name);
          return Literal.of(
            type,
            dims,
            by === 0 ? [0] : Float32Array.from(currentOf(name).values(), (w) => by * Number(w)),
          );
        };
        return slotOf(
          nodes,
          this.variables.declare({ name: prefix + name, type, dims, role: "state", start }, weight),
        );
      },
    };
  }
}
