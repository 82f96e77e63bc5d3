/** Learns what a node makes and reads by growing the node alone, on a scratch graph. So no operator has a shape rule. */
import { DebugContext, DebugInfo, Graph, PoplarError, Sequence, Target, type Tensor } from "@emu/poplar";
import { distributedFactor, getOrCreate, product } from "@emu/poplar/internal";
import { forEachBox, type Variable, variableOf } from "@emu/poplar/internal/layout";
import { expr } from "@emu/popops";
import { mapTensorLinearly } from "@emu/poputil";
import { NOWHERE } from "../ir/blame.js";
import type { ModelGraph, Node } from "../ir/model.js";
import { Dependence, type Form, type Read, type TypedGraph, type TypedTensor } from "../ir/typed.js";
import { readAttributes } from "../opx/attributes.js";
import { BaseDevicex, type Made } from "../opx/base-devicex.js";
import type { OpDefinition } from "../opx/definition.js";
import type { GrownGraph, InputCreator } from "../opx/devicex.js";
import { type DataType, deviceType } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { OutputViews } from "./constants.js";
import type { OutputView } from "./host-views.js";

/** One of the node's inputs, by its index, or what the operator made. */
interface Probed extends ModelTensor {
  readonly origin: { readonly index: number } | Made<Probed>;
}

export interface ProbeResult {
  readonly outputs: readonly ((ModelTensor & { readonly literal?: Literal }) | undefined)[];
  /** For each input. */
  readonly reads: readonly (Read | undefined)[];
  readonly values: readonly (Literal | undefined)[];
  readonly bodies: readonly TypedGraph[];
  readonly form: Form;
  readonly views: OutputViews | undefined;
  /** Whether the operator asked about elements. If not, the result holds for any inputs of these types. */
  readonly sawElements: boolean;
}

/** What a probe needs of the analysis. */
export interface ProbeContext {
  /** For a user's operator, which may count on its tiles. Our own operators need only one tile. */
  readonly newCustomGraph: (() => Graph) | undefined;
  /** For a collective: the number of replicas. `suitable` is one that gives the same shapes, if there is such. */
  countReplicas(suitable: number | undefined): number;
  valueOf(tensor: TypedTensor): Literal;
  /** An input that is no typed tensor is the operator's own, and may hold anything. */
  analyseBody(graph: ModelGraph, inputs: readonly (TypedTensor | ModelTensor)[]): TypedGraph;
}

const ONE_TILE = Target.createCPUTarget();
const STRENGTHS: readonly (Read | undefined)[] = [undefined, "operand", "tensor", "weight"];

/** The index of the parameter that a body returns as its `output` of one element, or −1. */
function parameterBehind(body: TypedGraph, output: TypedTensor): number {
  let tensor = output;
  for (const { form, inputs, outputs } of body.nodes.toReversed()) {
    const read = inputs.filter((input) => input?.read);
    const source = form === "view" && read.length === 1 && outputs.includes(tensor) && read[0]?.tensor;
    if (source && product(source.dims) === 1) tensor = source;
  }
  return product(output.dims) === 1 ? body.inputs.indexOf(tensor) : -1;
}

export class Probe extends BaseDevicex<Probed> {
  readonly inputs: readonly (Probed | undefined)[];
  readonly #reads: (Read | undefined)[] = [];
  readonly #values: (Literal | undefined)[] = [];
  readonly #bodies: TypedGraph[] = [];
  readonly #tensors = new Map<Probed, Tensor>();
  readonly #sources = new Map<Variable | undefined, number | Literal>();
  #sawElements = false;
  #graph: Graph | undefined;
  #debug: DebugInfo | undefined;

  constructor(
    op: Node,
    definition: OpDefinition,
    private readonly given: readonly (TypedTensor | undefined)[],
    private readonly context: ProbeContext,
  ) {
    super(
      op,
      definition,
      op.outputs.map((name) => name !== ""),
    );
    this.inputs = given.map(
      (input, index) => input && { type: input.type, dims: input.dims, origin: { index } },
    );
  }

  /** Made on first use, since an element-wise operator needs no graph. */
  get graph(): Graph {
    this.#graph ??= (this.definition.custom && this.context.newCustomGraph?.()) || this.#newGraph();
    return this.#graph;
  }

  #newGraph(): Graph {
    const { collective, attributes } = this.definition;
    if (!collective) return new Graph(ONE_TILE);
    const replicas = this.context.countReplicas(
      collective(readAttributes(this.node, attributes, () => undefined)),
    );
    return new Graph(ONE_TILE, distributedFactor(replicas));
  }

  get debug(): DebugInfo {
    this.#debug ??= new DebugInfo(new DebugContext("", "", NOWHERE), "popart");
    return this.#debug;
  }

  run(): ProbeResult {
    this.growOperator(false);
    // An expression may ask for inputs, or be wrong, only as it is built.
    for (const { origin } of this.outputs.filter((output) => output !== undefined))
      if ("operands" in origin) origin.build(origin.operands.map((_, i) => expr.PlaceHolder(i + 1)));
    const overwritten = this.definition.inplace && this.inputs[this.definition.inplace.input];
    if (overwritten) this.#noteRead(overwritten, "tensor");
    const computed = this.outputs.filter((output) => output && !("literal" in output.origin)) as Probed[];
    const isExpression = computed.length === 1 && "operands" in computed[0].origin;
    for (const output of computed) this.#noteRead(output, isExpression ? "operand" : "tensor");
    const isView =
      this.definition.view && this.prog.isEmpty() && computed.every(({ origin }) => "tensor" in origin);
    return {
      outputs: this.outputs.map(
        (output) =>
          output && {
            type: output.type,
            dims: output.dims,
            literal: "literal" in output.origin ? output.origin.literal : undefined,
          },
      ),
      reads: this.#reads,
      values: this.#values,
      bodies: this.#bodies,
      form: isView ? "view" : isExpression ? "expression" : "program",
      views: isView ? this.#followViews() : undefined,
      sawElements: this.#sawElements,
    };
  }

  read(value: Probed, create?: InputCreator): Tensor {
    this.#noteRead(value, create ? "weight" : "tensor");
    const { type, dims, origin } = value;
    if ("tensor" in origin) return origin.tensor;
    return getOrCreate(this.#tensors, value, () => {
      // A user's `create` may read other inputs, or keep what it makes.
      if (create && this.definition.custom) create(this.debug);
      const tensor = this.addVariable(type, dims, "input");
      if (!("operands" in origin))
        this.#sources.set(variableOf(tensor), "index" in origin ? origin.index : origin.literal);
      return tensor;
    });
  }

  mayOverwrite(value: Probed): boolean {
    this.#noteRead(value, "tensor");
    return true;
  }

  constantOf(value: Probed): Literal | undefined {
    this.#sawElements = true;
    const { origin } = value;
    const isConstant =
      "index" in origin ? this.given[origin.index]?.dependence === Dependence.constants : "literal" in origin;
    return isConstant ? this.evaluate(value) : undefined;
  }

  evaluate({ origin }: Probed): Literal {
    this.#sawElements = true;
    if ("literal" in origin) return origin.literal;
    if (!("index" in origin))
      throw new PoplarError(
        "data-dependent-shape",
        "A shape depends on a tensor that it computes on the tiles.",
      );
    const value = this.context.valueOf(this.given[origin.index] as TypedTensor);
    this.#values[origin.index] = value;
    return value;
  }

  addVariable(type: DataType, dims: readonly number[], name: string): Tensor {
    checkFits({ type, dims });
    const tensor = this.graph.addVariable(deviceType(type), dims, this.debug.child(name));
    mapTensorLinearly(this.graph, tensor);
    return tensor;
  }

  growGraph(graph: ModelGraph, inputs: readonly Probed[]): GrownGraph {
    const tensors = inputs.map((input) => this.read(input));
    const body = this.context.analyseBody(
      graph,
      inputs.map(({ type, dims, origin }) => {
        if ("index" in origin) return this.given[origin.index] as TypedTensor;
        return "literal" in origin ? origin.literal : { type, dims };
      }),
    );
    this.#bodies.push(body);
    const outputs = body.outputs.map((output) => {
      const { type, dims, literal } = output;
      // Loop tells whether its body can change the condition by comparing the two tensors.
      const passedOn = tensors[parameterBehind(body, output)]?.reshape(dims);
      return { tensor: passedOn ?? this.addVariable(type, dims, "result"), type, constant: literal };
    });
    return { program: new Sequence(), outputs };
  }

  protected newValue({ type, dims }: ModelTensor, origin: Made<Probed>): Probed {
    return { type, dims, origin };
  }

  #noteRead({ origin }: Probed, read: Read): void {
    if ("operands" in origin)
      for (const operand of origin.operands) this.#noteRead(operand, read === "weight" ? "tensor" : read);
    else if ("index" in origin && STRENGTHS.indexOf(read) > STRENGTHS.indexOf(this.#reads[origin.index]))
      this.#reads[origin.index] = read;
  }

  /** Only for a node whose elements could be wanted while compiling. */
  #followViews(): OutputViews | undefined {
    if (this.#reads.some((read, i) => read && this.given[i]?.dependence === Dependence.data))
      return undefined;
    let isFollowed = true;
    const views = this.outputs.map((output): OutputView | undefined => {
      if (!output || !("tensor" in output.origin)) return undefined;
      const parts: OutputView["parts"][number][] = [];
      forEachBox(output.origin.tensor, (variable, box) => {
        const source = this.#sources.get(variable);
        if (source === undefined) isFollowed = false;
        else parts.push({ source, box });
      });
      return { parts, isContiguous: output.origin.tensor.isContiguous() };
    });
    return isFollowed ? views : undefined;
  }
}
