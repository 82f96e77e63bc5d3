/** The tensors of a training step that outlive it. */
import { Dependence, type TypedTensor } from "../ir/typed.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { OptimizerSettings } from "./optimizers/optimizer.js";

/** What a variable's first value may follow from. */
export interface Origins {
  readonly optimizer: OptimizerSettings;
  readonly seed: number;
  currentOf(weightId: string): Literal;
}

export interface Variable extends ModelTensor {
  readonly name: string;
  /**
   * `weight`: an initializer of the model. `state`: what a checkpoint must hold too. `scratch`: what is the same
   * between all steps. `coefficient`: a number of the optimiser's that the host can change.
   */
  readonly role: "weight" | "state" | "scratch" | "coefficient";
  start(origins: Origins): Literal;
}

/** Where a step's variables are declared as it is written. */
export class VariableList {
  readonly all = new Map<TypedTensor, Variable>();

  /** `like` is the weight whose layout the variable takes. */
  declare(variable: Variable, like?: TypedTensor): TypedTensor {
    const { name, type, dims } = variable;
    const tensor = { name, type, dims, dependence: Dependence.data, variable: { like } };
    this.all.set(tensor, variable);
    return tensor;
  }
}
