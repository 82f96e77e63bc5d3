import { PoplarError } from "@emu/poplar";
import { writeCheckpoint } from "../onnx/checkpoint.js";
import { readModel } from "../onnx/read.js";
import type { ModelSource, OpenModel } from "../onnx/source.js";
import { type HostTensor, type HostTensorLike, toHostTensor } from "../tensors/host-tensor.js";
import type { Literal } from "../tensors/literal.js";
import { checkWeightIds } from "../training/checks.js";
import { PyWeightsIO } from "./io/data-flow.js";
import { readSessionModel } from "./model.js";
import type { InferenceSessionOptions } from "./options.js";
import { Session } from "./session.js";
import { parseSettings } from "./settings.js";
import { HostWeights } from "./weights/host-weights.js";
import { checkLike, copyOf, fillWeights, readGivenWeights, saveModel, stateIn } from "./weights/weights.js";

/** Runs an ONNX model on the emulated IPU. A session compiles for each set of shapes that it is fed. */
export class InferenceSession extends Session {
  /** @internal */
  protected readonly host: HostWeights;
  readonly #file: OpenModel;
  readonly #isConstant: boolean;

  /** Reads and checks the model. One error lists every operator that an output needs, and that is not supported. */
  constructor(options: InferenceSessionOptions) {
    const settings = parseSettings("InferenceSession", options);
    const model = readSessionModel(settings);
    super(settings, model);
    this.#file = model.file;
    this.#isConstant = settings.constantWeights;
    this.host = new HostWeights(
      {
        ids: () => this.#ids(),
        get: (id) => this.compiler.initializers.get(id) as Literal,
        set: (values) => this.setInitializers(values),
      },
      settings.popartRules,
    );
  }

  /** A copy of each initializer. With a `PyWeightsIO`, those that it names are read into its arrays. */
  readWeights(io?: PyWeightsIO): Record<string, HostTensor> {
    const ids = io === undefined ? [...this.#ids()] : fillWeights(io, this.#ids(), this.host.get);
    return Object.fromEntries(ids.map((id) => [id, toHostTensor(copyOf(this.host.get(id)))]));
  }

  /** Gives some initializers new values: all of them, or after an error none. The next run compiles. */
  writeWeights(weights: Readonly<Record<string, HostTensorLike>> | PyWeightsIO): void {
    this.#checkChangeable("writeWeights");
    const given = weights instanceof PyWeightsIO ? weights.weights : weights;
    const values = readGivenWeights("writeWeights", given, this.#ids(), this.host.get);
    this.host.set(new Map(Array.from(values, ([id, value]) => [id, copyOf(value)])));
  }

  /** Takes the weights of a model that differs from the session's only in those, such as a checkpoint. The next run compiles. */
  resetHostWeights(fnModel: ModelSource, ignoreWeightsInModelWithoutCorrespondingHostWeight = false): void {
    this.#checkChangeable("resetHostWeights");
    const { graph } = readModel(fnModel);
    const [ids, state] = [this.#ids(), stateIn(graph)];
    const weights = [...graph.initializers].filter(([id]) => !state.has(id));
    if (!ignoreWeightsInModelWithoutCorrespondingHostWeight)
      checkWeightIds("resetHostWeights", new Map(weights).keys(), ids);
    const known = weights.filter(([id]) => ids.has(id));
    for (const [id, value] of known) checkLike("resetHostWeights", id, value, this.host.get(id));
    this.host.set(new Map(known));
  }

  /** Writes the model to a file, with its weights as they now are. */
  modelToHost(path: string): void {
    saveModel(path, () => writeCheckpoint(this.#file, this.compiler.initializers, new Set()));
  }

  #ids(): ReadonlySet<string> {
    return new Set(this.compiler.initializers.keys());
  }

  #checkChangeable(api: string): void {
    if (this.#isConstant)
      throw new PoplarError(
        "invalid-option",
        `${api} cannot change the weights, since constantWeights is on. Turn that off.`,
      );
  }
}
