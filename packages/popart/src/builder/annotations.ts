/** The Builder's methods that set and read the attributes of nodes: of one that exists, or of all that a body adds. */
import { PoplarError } from "@emu/poplar";
import { checkInstance, checkInteger, show } from "@emu/poplar/internal";
import {
  type Attribute,
  type AttributeKind,
  type AttributeValues,
  describeNode,
  type Node,
} from "../ir/model.js";
import { allAttributesOf, fromAllAttributes, IPU_ATTRIBUTE, STAGE_ATTRIBUTE } from "../ir/placing.js";
import { attr, invalidAttribute, unknownAttribute } from "../opx/attributes.js";
import { NODE_OPTIONS, type NodeOption } from "../opx/plan-options.js";
import {
  RECOMPUTE_ATTRIBUTE,
  RECOMPUTE_TYPES,
  type RecomputeType,
  recomputeMarkOf,
} from "../opx/recompute-mark.js";
import { toAttribute } from "../opx/write-attribute.js";
import { findDefinition } from "../registry.js";
import { saturate } from "../tensors/literal.js";
import type { GraphDraft } from "./draft.js";
import { Inference } from "./infer/inference.js";

/** A node, by one or more of the ids that it makes. */
export type NodeOutputs = string | readonly string[];

/** What `addNodeAttribute` takes. Where the operator declares no kind, a whole number is an int. */
export type NodeAttributeValue =
  number | bigint | boolean | string | ArrayLike<number | bigint> | readonly string[];

const PHASE_ATTRIBUTE = "__execution_phase";
const SERIALIZE_MODES = ["none", "input_channels", "reducing_dim", "output_channels"] as const;

const int = (value: number): Attribute => ({ kind: "int", value: BigInt(value) });

function indexOf(api: string, index: unknown): Attribute {
  return int(checkInteger(`${api}'s index`, index as number, 0, 2 ** 31 - 1));
}

function choiceOf(api: string, choices: readonly string[], value: unknown): number {
  const number = choices.indexOf(value as string);
  if (number >= 0) return number;
  throw new PoplarError("invalid-argument", `${api} takes one of ${choices.join(", ")}, not ${show(value)}.`);
}

/** What a node reads for an attribute: its own, or else its operator's default. */
function attributeOf(node: Node, name: string): Attribute | undefined {
  const schema = findDefinition(node)?.attributes ?? {};
  const spec = Object.hasOwn(schema, name) ? schema[name] : undefined;
  const own = allAttributesOf(node).get(name);
  return own ?? (spec?.fallback === undefined ? undefined : toAttribute(name, spec.fallback, spec));
}

export abstract class Annotations {
  /** @internal */
  protected graph: GraphDraft;

  /** @internal */
  protected constructor(graph: GraphDraft) {
    this.graph = graph;
  }

  /** Runs `body`, putting the operators that it adds on IPU `index`. */
  virtualGraph<T>(index: number, body: () => T): T;
  /** Puts the operator that makes `id` on IPU `index`. */
  virtualGraph(id: NodeOutputs, index: number): void;
  virtualGraph(first: unknown, second: unknown): unknown {
    return this.#mark("virtualGraph", IPU_ATTRIBUTE, first, second);
  }

  /** The IPU of the operator that makes `id`, or with no id that of the open scope. */
  getVirtualGraph(id?: NodeOutputs): number {
    return id === undefined
      ? this.#inScope("virtualGraph", IPU_ATTRIBUTE)
      : this.getInt64NodeAttribute(IPU_ATTRIBUTE, id);
  }

  hasVirtualGraph(): boolean {
    return this.graph.model.scopedAttributes.has(IPU_ATTRIBUTE);
  }

  /** Runs `body`, putting the operators that it adds in the pipeline's stage `index`. */
  pipelineStage<T>(index: number, body: () => T): T;
  /** Puts the operator that makes `id` in the pipeline's stage `index`. */
  pipelineStage(id: NodeOutputs, index: number): void;
  pipelineStage(first: unknown, second: unknown): unknown {
    return this.#mark("pipelineStage", STAGE_ATTRIBUTE, first, second);
  }

  getPipelineStage(): number {
    return this.#inScope("pipelineStage", STAGE_ATTRIBUTE);
  }

  hasPipelineStage(): boolean {
    return this.graph.model.scopedAttributes.has(STAGE_ATTRIBUTE);
  }

  /** Saves a phase in the operators that `body` adds, or in the maker of `id`. A session has no use for it. */
  executionPhase<T>(index: number, body: () => T): T;
  executionPhase(id: NodeOutputs, index: number): void;
  executionPhase(first: unknown, second: unknown): unknown {
    return this.#mark("executionPhase", PHASE_ATTRIBUTE, first, second);
  }

  getExecutionPhase(): number {
    return this.#inScope("executionPhase", PHASE_ATTRIBUTE);
  }

  hasExecutionPhase(): boolean {
    return this.graph.model.scopedAttributes.has(PHASE_ATTRIBUTE);
  }

  /** Runs `body`, giving its collectives this group. `type` is 0 to 3: All, Consecutive, Orthogonal or None. */
  commGroup<T>(type: number, groupSize: number, body: () => T): T {
    const value = [
      checkInteger("commGroup's type", type, 0, 3),
      checkInteger("commGroup's size", groupSize, 0, 2 ** 31 - 1),
    ];
    return this.#scope(
      "commGroup",
      "__collectiveCommGroup",
      { kind: "ints", value: value.map(BigInt) },
      body,
    );
  }

  /** Sets the type, `"FLOAT"` or `"HALF"`, in which the product or convolution that makes `id` holds its sums. */
  setPartialsType(id: NodeOutputs, partialsType: string): void {
    this.#setOption("setPartialsType", id, "__partials_type", partialsType);
  }

  /** What `setPartialsType` was given; by default, `"FLOAT"`. */
  getPartialsType(id: NodeOutputs): string {
    return String(this.#nodeOf("getPartialsType", id).attributes.get("__partials_type")?.value ?? "FLOAT");
  }

  /** Sets the part of a tile, up to 1, that the operator that makes `id` may take for temporary data. */
  setAvailableMemoryProportion(id: NodeOutputs, availableMemoryProportion: number): void {
    this.#setOption("setAvailableMemoryProportion", id, "__available_memory", availableMemoryProportion);
  }

  /** Has the backward pass compute the outputs of the operator that makes `id` again, so that they need not be kept. */
  recomputeOutputInBackwardPass(id: NodeOutputs, value: RecomputeType = "Recompute"): void {
    const api = "recomputeOutputInBackwardPass";
    this.#set(api, id, { [RECOMPUTE_ATTRIBUTE]: int(choiceOf(api, RECOMPUTE_TYPES, value)) });
  }

  /** `recomputeOutputInBackwardPass` for the operators that `body` adds, or for the maker of `id`. */
  recomputeOutput<T>(value: RecomputeType, body: () => T): T;
  recomputeOutput(id: NodeOutputs, value: RecomputeType): void;
  recomputeOutput(first: unknown, second: unknown): unknown {
    const api = "recomputeOutput";
    return this.#mark(api, RECOMPUTE_ATTRIBUTE, first, second, (_, value) =>
      int(choiceOf(api, RECOMPUTE_TYPES, value)),
    );
  }

  getRecomputeOutputInBackwardPass(id: NodeOutputs): boolean {
    return recomputeMarkOf(this.#nodeOf("getRecomputeOutputInBackwardPass", id)) === "Recompute";
  }

  /** Saves a hint for PopART's scheduler in the operators that `body` adds. */
  schedulePriority<T>(priority: number, body: () => T): T {
    const name = "__schedule_priority";
    return this.#scope("schedulePriority", name, toAttribute(name, priority, attr.float()), body);
  }

  /** Saves a hint for PopART's outlining in the operators that `body` adds. */
  outlineAttributes<T>(attributes: Readonly<Record<string, string>>, body: () => T): T {
    const outer = this.graph.model.scopedAttributes.get("__outline");
    const value = [
      ...(outer?.kind === "strings" ? outer.value : []),
      ...Object.entries(Object(attributes)).flat().map(String),
    ];
    return this.#scope("outlineAttributes", "__outline", { kind: "strings", value }, body);
  }

  /** Saves hints for PopART's choice of in-place operators. */
  setInplacePreferences(id: NodeOutputs, preferences: Readonly<Record<string, number>>): void {
    const name = "__inplace_op_priorities";
    this.#set("setInplacePreferences", id, {
      __inplace_op_names: { kind: "strings", value: Object.keys(Object(preferences)) },
      [name]: toAttribute(name, Object.values(Object(preferences)), attr.floats()),
    });
  }

  /** Saves the names of PopART's patterns that must leave the operator alone. */
  excludePatterns(id: NodeOutputs, patternNames: readonly string[]): void {
    const name = "__exclude_patterns";
    this.#set("excludePatterns", id, { [name]: toAttribute(name, patternNames, attr.strings()) });
  }

  /** Saves how PopART should cut a product into parts. Here poplin decides that. */
  setSerializeMatMul(
    id: NodeOutputs,
    mode: (typeof SERIALIZE_MODES)[number],
    factor = 0,
    keepPrecision = false,
  ): void {
    const api = "setSerializeMatMul";
    if (choiceOf(api, SERIALIZE_MODES, mode) === 0) return;
    this.#set(api, id, {
      __serialize_matmul_mode: { kind: "string", value: mode },
      __serialize_matmul_factor: int(checkInteger(`${api}'s factor`, factor, 0, 2 ** 31 - 1)),
      __serialize_matmul_precision: int(keepPrecision ? 1 : 0),
    });
  }

  /** Saves a hint for PopART's layout of a convolution. */
  setEnableConvDithering(id: NodeOutputs, enable: boolean | number): void {
    this.#set("setEnableConvDithering", id, { __enable_conv_dithering: int(enable ? 1 : 0) });
  }

  /** Gives the operator that makes `id` an attribute that it was not given. */
  addNodeAttribute(name: string, value: NodeAttributeValue, id: NodeOutputs): void {
    const node = this.#nodeOf("addNodeAttribute", id);
    const schema = findDefinition(node)?.attributes;
    const spec = schema && Object.hasOwn(schema, name) ? schema[name] : undefined;
    const isFree = this.graph.model.popartRules || String(name).startsWith("__");
    if (schema && !spec && !isFree) throw unknownAttribute(name, schema);
    if (allAttributesOf(node).has(name))
      throw invalidAttribute(
        name,
        `is set already in ${describeNode(node)}. Call removeNodeAttribute first.`,
      );
    this.#set("addNodeAttribute", id, { [name]: toAttribute(name, value, spec) });
    this.#forgetShapes();
  }

  /** An attribute that has a default goes back to that. */
  removeNodeAttribute(name: string, id: NodeOutputs): void {
    this.#get("removeNodeAttribute", name, id);
    this.#set("removeNodeAttribute", id, { [name]: undefined });
    this.#forgetShapes();
  }

  /** Whether the attribute was given. The getters also give defaults. */
  nodeHasAttribute(name: string, id: NodeOutputs): boolean {
    return this.getAllNodeAttributeNames(id).includes(name);
  }

  getAllNodeAttributeNames(id: NodeOutputs): string[] {
    return [...allAttributesOf(this.#nodeOf("getAllNodeAttributeNames", id)).keys()];
  }

  getInt64NodeAttribute(name: string, id: NodeOutputs): number {
    return saturate(this.#get("getInt64NodeAttribute", name, id, "int"));
  }

  getInt64VectorNodeAttribute(name: string, id: NodeOutputs): number[] {
    return this.#get("getInt64VectorNodeAttribute", name, id, "ints").map(saturate);
  }

  getFloatNodeAttribute(name: string, id: NodeOutputs): number {
    return this.#get("getFloatNodeAttribute", name, id, "float");
  }

  getFloatVectorNodeAttribute(name: string, id: NodeOutputs): number[] {
    return [...this.#get("getFloatVectorNodeAttribute", name, id, "floats")];
  }

  getStringNodeAttribute(name: string, id: NodeOutputs): string {
    return this.#get("getStringNodeAttribute", name, id, "string");
  }

  getStringVectorNodeAttribute(name: string, id: NodeOutputs): string[] {
    return [...this.#get("getStringVectorNodeAttribute", name, id, "strings")];
  }

  #nodeOf(api: string, id: NodeOutputs): Node {
    const places = new Set([id].flat().map((each) => this.graph.indexOfMaker(api, each)));
    if (places.size === 1) return this.graph.nodes[[...places][0]];
    throw new PoplarError("invalid-argument", `${api} takes the outputs of one operator, not ${show(id)}.`);
  }

  #get<K extends AttributeKind>(api: string, name: string, id: NodeOutputs, kind?: K): AttributeValues[K] {
    const node = this.#nodeOf(api, id);
    const attribute = attributeOf(node, name);
    if (!attribute) throw invalidAttribute(name, `is not set in ${describeNode(node)}.`);
    if (kind && attribute.kind !== kind)
      throw invalidAttribute(name, `is of the kind ${attribute.kind}, and ${api} reads only ${kind}.`);
    return attribute.value as AttributeValues[K];
  }

  /** Changes the makers of all the ids, or after an error none. */
  #set(api: string, id: NodeOutputs, changes: Readonly<Record<string, Attribute | undefined>>): void {
    for (const at of [id].flat().map((each) => this.graph.indexOfMaker(api, each))) {
      const node = this.graph.nodes[at];
      const all = allAttributesOf(node);
      for (const [name, attribute] of Object.entries(changes))
        if (attribute) all.set(name, attribute);
        else all.delete(name);
      this.graph.replaceNode(at, { ...node, ...fromAllAttributes(all) });
    }
  }

  #setOption(api: string, id: NodeOutputs, name: NodeOption, value: string | number): void {
    const { option } = NODE_OPTIONS[name];
    const parsed = option.parse(value);
    if (parsed === undefined)
      throw new PoplarError("invalid-argument", `${api} takes ${option.expected}, not ${show(value)}.`);
    const attribute: Attribute =
      typeof parsed === "number"
        ? { kind: "float", value: Math.fround(parsed) }
        : { kind: "string", value: String(value) };
    this.#set(api, id, { [name]: attribute });
  }

  #forgetShapes(): void {
    const { model } = this.graph;
    model.inference = new Inference(model.popartRules);
  }

  /** Takes `(value, body)` or `(id, value)`. */
  #mark(api: string, name: string, first: unknown, second: unknown, convert = indexOf): unknown {
    const isScope = typeof second === "function" || (typeof first !== "string" && !Array.isArray(first));
    return isScope
      ? this.#scope(api, name, convert(api, first), second as () => unknown)
      : this.#set(api, first as NodeOutputs, { [name]: convert(api, second) });
  }

  #scope<T>(api: string, name: string, attribute: Attribute, body: () => T): T {
    const { model } = this.graph;
    const outer = model.scopedAttributes;
    checkInstance(`${api}'s body`, body, Function);
    model.scopedAttributes = new Map(outer).set(name, attribute);
    try {
      return body();
    } finally {
      model.scopedAttributes = outer;
    }
  }

  #inScope(scope: string, name: string): number {
    const attribute = this.graph.model.scopedAttributes.get(name);
    if (attribute) return Number(attribute.value);
    throw new PoplarError("invalid-argument", `No ${scope} scope is open, so it has no index to give.`);
  }
}
