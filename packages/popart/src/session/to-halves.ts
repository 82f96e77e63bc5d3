/** Converts a float32 model to float16. Shapes and types are not known yet, so this goes by names alone. */
import { PoplarError } from "@emu/poplar";
import { getOrCreate, HALF_MAX, numberToHalf } from "@emu/poplar/internal";
import {
  type Attribute,
  describeNode,
  type ModelGraph,
  type Node,
  ONNX_DOMAIN,
  type ValueInfo,
} from "../ir/model.js";
import { prune } from "../ir/prune.js";
import { allNames, allNodes, freshName, mapSubgraphs, readsOf, subgraphsOf } from "../ir/walk.js";
import { OUTPUT_TYPE_ATTRIBUTES } from "../opx/write-attribute.js";
import { isRandomOp } from "../registry.js";
import { onnxCode } from "../tensors/data-type.js";
import { bytesOf, Literal } from "../tensors/literal.js";

const [FLOAT, HALF] = [onnxCode("float32"), onnxCode("float16")];
const SMALLEST_HALF = 2 ** -24;
const CAST_OPSET = 19;

const typeAttribute = (code: number): Attribute => ({ kind: "int", value: BigInt(code) });

/** The attributes that make an output float32 by default. */
const DEFAULTS: readonly (readonly [RegExp, string, Attribute])[] = [
  [/^ConstantOfShape$/, "value", { kind: "tensor", value: Literal.of("float32", [1], [0]) }],
  [/^(RandomNormal|RandomUniform|SequenceEmpty)$/, "dtype", typeAttribute(FLOAT)],
  [/^(\w+Window|MelWeightMatrix)$/, "output_datatype", typeAttribute(FLOAT)],
];

/** The inputs that must be float32. */
const FLOAT_INPUTS = new Map([
  ["Resize", [1, 2]],
  ["Upsample", [1]],
  ["NonMaxSuppression", [0, 1, 3, 4]],
]);

/** Operators whose scales, sums or bits would not survive. Weights that are only dequantised do. */
const UNCONVERTIBLE = /^(DynamicQuantize|QuantizeLinear$|QLinear|QGemm$|BitCast$)|Integer/;

/** What is known of a tensor that follows from constants and shapes alone. */
interface Static {
  readonly source: Node | Literal;
  /** Whether float32 values go into it. */
  readonly hasFloats: boolean;
}

export interface Halved {
  readonly graph: ModelGraph;
  /** The weights and constants with values that had to be brought into a half's range. */
  readonly clamped: readonly string[];
}

function readsOnlyShape({ type }: Node): boolean {
  return type === "Shape" || type === "Size";
}

function isFloatCode(attribute: Attribute | undefined): boolean {
  return attribute?.value === BigInt(FLOAT) || attribute?.value === "FLOAT";
}

/** Whether all the inputs of a node may decide a size, which a half holds exactly only up to 2048. */
function countsWithInputs({ type, attributes }: Node): boolean {
  const to = attributes.get("to");
  return type === "Range" || (type === "Cast" && !isFloatCode(to) && to?.value !== BigInt(HALF));
}

function castNode(
  type: "Cast" | "CastLike",
  inputs: string[],
  output: string,
  like: Node,
  to?: number,
): Node {
  const attributes = new Map(to === undefined ? [] : [["to", typeAttribute(to)]]);
  return { ...like, domain: ONNX_DOMAIN, opset: CAST_OPSET, type, inputs, outputs: [output], attributes };
}

class Converter {
  readonly clamped = new Set<string>();
  readonly #taken: Set<string>;

  constructor(
    model: ModelGraph,
    /** The model's inputs that stay float32. */
    private readonly floatFeeds: ReadonlySet<string>,
  ) {
    this.#taken = allNames(model);
  }

  convert(graph: ModelGraph, outer: ReadonlyMap<string, Static>): ModelGraph {
    const statics = new Map(outer);
    const initializers = new Map<string, Literal>();
    const nodes: Node[] = [];
    for (const { name } of graph.inputs) statics.delete(name);
    for (const [name, literal] of graph.initializers) {
      statics.set(name, { source: literal, hasFloats: literal.type === "float32" });
      initializers.set(name, this.#literal(name, literal));
    }

    const twins = new Map<string, string>();
    const twinOf = (name: string): string => name && getOrCreate(twins, name, () => this.#fresh(name));
    /** A static tensor as the float32 model computes it, under a name of its own. Pruning drops the unused form. */
    const original = (name: string): string => {
      const known = statics.get(name);
      if (!known?.hasFloats) return name;
      const { source } = known;
      if (source instanceof Literal) initializers.set(twinOf(name), source);
      else if (!twins.has(name))
        nodes.push({ ...source, inputs: source.inputs.map(original), outputs: source.outputs.map(twinOf) });
      return twinOf(name);
    };
    const asFloat = (name: string, reader: Node): string => {
      if (name === "" || statics.has(name) || this.floatFeeds.has(name)) return original(name);
      const wide = this.#fresh(name);
      nodes.push(castNode("Cast", [name], wide, reader, FLOAT));
      return wide;
    };

    for (const node of graph.nodes) {
      const attributes = this.#attributes(node);
      const counts = countsWithInputs(node) && node.inputs.every((name) => statics.has(name));
      const inputs = node.inputs.map((name, i) =>
        counts || FLOAT_INPUTS.get(node.type)?.includes(i) ? asFloat(name, node) : name,
      );
      // These outputs are still float32, and take the type of the first input.
      const isWide = (i: number): boolean =>
        node.type === "Range" ? inputs[0] !== node.inputs[0] : node.type === "LayerNormalization" && i > 0;
      const outputs = node.outputs.map((name, i) => (name && isWide(i) ? this.#fresh(name) : name));
      const converted = { ...node, inputs, outputs, attributes: attributes ?? node.attributes };
      nodes.push(mapSubgraphs(converted, (body) => this.convert(body, statics)));
      for (const [i, name] of node.outputs.entries())
        if (outputs[i] !== name) nodes.push(castNode("CastLike", [outputs[i], node.inputs[0]], name, node));

      const read = readsOnlyShape(node) ? [] : readsOf(node).map((name) => statics.get(name));
      const isStatic = !read.includes(undefined) && subgraphsOf(node).length === 0 && !isRandomOp(node);
      const hasFloats = attributes !== undefined || read.some((each) => each?.hasFloats);
      for (const name of node.outputs) {
        if (isStatic && name !== "") statics.set(name, { source: node, hasFloats });
        else statics.delete(name);
      }
    }
    const declare = (info: ValueInfo): ValueInfo =>
      info.typeCode === FLOAT && !this.floatFeeds.has(info.name) ? { ...info, typeCode: HALF } : info;
    return {
      ...graph,
      inputs: graph.inputs.map(declare),
      outputs: graph.outputs.map(declare),
      initializers,
      nodes,
    };
  }

  #fresh(name: string): string {
    return freshName(`${name}/float32`, this.#taken);
  }

  /** The node's attributes, if any had to change. */
  #attributes({ type, attributes: given, outputs: [output] }: Node): Map<string, Attribute> | undefined {
    const attributes = new Map(given);
    for (const [types, name, fallback] of DEFAULTS)
      if (types.test(type) && !given.has(name)) attributes.set(name, fallback);
    let isChanged = false;
    const replace = (name: string, newName: string, attribute: Attribute): void => {
      attributes.delete(name);
      attributes.set(newName, attribute);
      isChanged = true;
    };
    for (const [name, attribute] of [...attributes]) {
      const { kind, value } = attribute;
      if (OUTPUT_TYPE_ATTRIBUTES.includes(name) && isFloatCode(attribute))
        replace(name, name, typeAttribute(HALF));
      else if (kind === "tensor" && value.type === "float32")
        replace(name, name, { kind, value: this.#literal(output, value) });
      else if (type === "Constant" && (kind === "float" || kind === "floats")) {
        const literal = Literal.of("float32", kind === "float" ? [] : [value.length], [value].flat());
        replace(name, "value", { kind: "tensor", value: this.#literal(output, literal) });
      }
    }
    return isChanged ? attributes : undefined;
  }

  #literal(name: string, literal: Literal): Literal {
    if (literal.type !== "float32") return literal;
    const values = (literal.isUniform ? literal.reshape([]) : literal).storage() as Float32Array;
    // A lone tiny value is most likely an epsilon, which is there so that something is not 0.
    const least = values.length === 1 ? SMALLEST_HALF : 0;
    const bits = new Uint16Array(values.length);
    for (let i = 0; i < values.length; i++) {
      const size = Math.abs(values[i]);
      const limit = size > HALF_MAX && size < Infinity ? HALF_MAX : size > 0 && size < least ? least : 0;
      if (limit) this.clamped.add(name);
      bits[i] = numberToHalf(limit ? Math.sign(values[i]) * limit : values[i]);
    }
    return new Literal("float16", literal.dims, bytesOf(bits));
  }
}

/** The inputs that are read only where float32 is required, such as a Resize's scales. */
function floatFeedsOf(model: ModelGraph, nodes: readonly Node[]): Set<string> {
  const [floats, others] = [new Set<string>(), new Set(model.outputs.map(({ name }) => name))];
  for (const { type, inputs } of nodes)
    for (const [i, name] of inputs.entries())
      (FLOAT_INPUTS.get(type)?.includes(i) ? floats : others).add(name);
  const feeds = model.inputs.map(({ name }) => name).filter((name) => !model.initializers.has(name));
  return new Set(feeds.filter((name) => floats.has(name) && !others.has(name)));
}

/** Every float32 tensor becomes float16 and keeps its name, but for those that decide sizes or must be float32. */
export function toHalves(model: ModelGraph): Halved {
  const nodes = allNodes(model);
  const obstacle = nodes.find(({ type }) => UNCONVERTIBLE.test(type));
  if (obstacle)
    throw new PoplarError(
      "unsupported-operator",
      `The model cannot be converted to float16, since ${describeNode(obstacle)} depends on float32's range or bits. Run it as it is, or convert the model that it was made from.`,
    );
  const converter = new Converter(model, floatFeedsOf(model, nodes));
  const graph = converter.convert(model, new Map());
  const live = new Set([
    ...allNodes(prune(graph)).flatMap(readsOf),
    ...graph.outputs.map(({ name }) => name),
  ]);
  return { graph, clamped: [...converter.clamped].filter((name) => live.has(name)) };
}
