/** The one walk from a model's graph to a typed graph. */
import { type Graph, type HalfOverflow, PoplarError } from "@emu/poplar";
import { product, show, withoutStreaming } from "@emu/poplar/internal";
import { blame, type Locate, NOWHERE } from "../ir/blame.js";
import { checkIsTensor, isBounded, isContainer, needsRules } from "../ir/compound.js";
import { ContentMap } from "../ir/contents.js";
import { MAX_NODES, type ModelGraph, type Node } from "../ir/model.js";
import {
  constantTensor,
  Dependence,
  type TypedGraph,
  type TypedNode,
  type TypedTensor,
} from "../ir/typed.js";
import { capturesOf } from "../ir/walk.js";
import { checkOutputsSet, withoutTrailingGaps } from "../opx/base-devicex.js";
import { checkCounts, createOpx } from "../opx/create.js";
import type { OpDefinition } from "../opx/definition.js";
import type { NodeWriter } from "../opx/node-writer.js";
import type { Opx } from "../opx/opx.js";
import { findDefinition, isOnnxOp } from "../registry.js";
import { checkFits } from "../tensors/limits.js";
import { Literal } from "../tensors/literal.js";
import { type ModelTensor, showType } from "../tensors/model-tensor.js";
import { releaseNode, withBoundedBranches } from "./bounded/branches.js";
import { applyRule } from "./bounded/index.js";
import { BoundedNode } from "./bounded/rule.js";
import { Constants } from "./constants.js";
import { ControlFlow, checkOrdinary } from "./control.js";
import { dependenceOfFeed, dependenceOfOutputs } from "./dependence.js";
import { ExpansionWriter } from "./expansion.js";
import { Probe, type ProbeContext, type ProbeResult } from "./probe.js";

/** Finds the tensor that a name means. */
export type Scope = (name: string) => TypedTensor | undefined;

type Tensors = readonly (TypedTensor | undefined)[];

/** One of the model's inputs. */
export interface Feed extends ModelTensor {
  readonly name: string;
  /** The elements in the run that is being compiled. Asking ties the program to those elements. */
  elements(): Literal;
  /** A weight that is trained is analysed as an input. */
  readonly isVariable?: boolean;
}

export interface AnalysedModel extends TypedGraph {
  /** The indices of the model's outputs that are padded to a bound. Their int32 shapes follow the model's outputs. */
  readonly bounded: readonly number[];
}

export interface AnalysisOptions {
  /** A new graph of the tiles that a user's operator will run on; by default, one tile. */
  readonly newCustomGraph?: () => Graph;
  /** By default, whatever suits a collective. */
  readonly countReplicas?: ProbeContext["countReplicas"];
  readonly halfOverflow?: HalfOverflow;
  readonly isTraining?: boolean;
  /** Hears of suspect numbers among the constants that are computed. */
  readonly onWarning?: (message: string) => void;
  readonly locate?: Locate;
  /** Hears of each named tensor, in every graph that is analysed. */
  readonly onTensor?: (name: string, tensor: ModelTensor) => void;
}

/** Where analysed nodes go. */
interface Destination {
  readonly nodes: TypedNode[];
  readonly scope: Scope;
}

/** What a node of constant inputs counts towards the limit. Folding removes most such nodes, but analysing them takes time. */
const CONSTANT_NODE_SHARE = 1 / 16;

const NO_NAMES: Scope = () => undefined;

export class Analysis {
  readonly constants: Constants;
  readonly #control: ControlFlow;
  readonly #probes = new ContentMap<ProbeResult>();
  #count = 0;

  constructor(private readonly options: AnalysisOptions = {}) {
    const { halfOverflow = "infinity", onWarning = () => {} } = options;
    this.constants = new Constants({ halfOverflow, onWarning });
    this.#control = new ControlFlow(this.constants);
  }

  /** A tensor that no node makes. */
  declare(feed: Feed, dependence = dependenceOfFeed(feed)): TypedTensor {
    checkFits(feed);
    const { name, type, dims, isVariable } = feed;
    const tensor = { name, type, dims, dependence, ...(isVariable && { variable: {} }) };
    this.constants.give(tensor, () => feed.elements());
    return tensor;
  }

  analyseModel(graph: ModelGraph, feeds: readonly Feed[]): AnalysedModel {
    const inputs = feeds.map((feed) => this.declare(feed));
    return this.#collect(NO_NAMES, (to) => {
      const bounded: number[] = [];
      const shapes: TypedTensor[] = [];
      const outputs = this.#inline(graph, inputs, to).map((output, i) => {
        const { name } = graph.outputs[i];
        checkIsTensor(name, output);
        if (!isBounded(output)) return output;
        const maker = graph.nodes.find((node) => node.outputs.includes(name));
        const [padded, shape] = this.#add(
          releaseNode(name, output.dims, maker),
          [output],
          to,
        ) as TypedTensor[];
        bounded.push(i);
        shapes.push(shape);
        return padded;
      });
      return { inputs, outputs: [...outputs, ...shapes], bounded };
    });
  }

  /** The nodes that `op` becomes, and its outputs. Only subgraphs need `scope`. */
  analyseNode(op: Node, inputs: Tensors, scope = NO_NAMES): { nodes: TypedNode[]; outputs: Tensors } {
    return this.#collect(scope, (to) => ({ outputs: this.#add(op, inputs, to) }));
  }

  /** Adds to `into` the nodes that `write` writes in the name of `op`. `opx` reads the attributes of `op`. */
  write<T>(op: Node, given: Tensors, into: TypedNode[], write: (nodes: NodeWriter, opx: () => Opx) => T): T {
    const inputs = withoutTrailingGaps(given);
    const opx = (): Opx => this.#newOpx(op, findDefinition(op) as OpDefinition, inputs, NO_NAMES);
    const { nodes, result } = this.#collect(NO_NAMES, (to) => ({
      result: this.#blame(op, () => write(this.#newWriter(op, inputs, to), opx)),
    }));
    for (const node of nodes) into.push(node);
    return result;
  }

  #blame<T>(op: Node, action: () => T): T {
    return blame(op, this.options.locate ?? (() => NOWHERE), action);
  }

  #collect<T>(scope: Scope, analyse: (to: Destination) => T): T & { nodes: TypedNode[] } {
    const nodes: TypedNode[] = [];
    this.#count = 0;
    return { ...withoutStreaming(() => analyse({ nodes, scope })), nodes };
  }

  /** Adds a graph's nodes. The nodes of a subgraph run where their `parent` does. */
  #inline(
    graph: ModelGraph,
    inputs: readonly TypedTensor[],
    to: Destination,
    parent?: Pick<Node, "ipu" | "stageMark">,
  ): TypedTensor[] {
    if (inputs.length !== graph.inputs.length)
      throw new PoplarError(
        "argument-count",
        `The graph ${show(graph.name)} has ${graph.inputs.length} inputs, but is given ${inputs.length}.`,
      );
    const own = new Map<string, TypedTensor>();
    const inner: Destination = { nodes: to.nodes, scope: (name) => own.get(name) ?? to.scope(name) };
    const define = (name: string, tensor: TypedTensor): void => {
      own.set(name, tensor);
      if (!isContainer(tensor)) this.options.onTensor?.(name, tensor);
    };
    for (const [name, literal] of graph.initializers) define(name, constantTensor(name, literal));
    for (const [i, { name }] of graph.inputs.entries()) define(name, inputs[i]);
    for (const op of graph.nodes) {
      const placed = parent ? { ...op, ipu: parent.ipu, stageMark: parent.stageMark } : op;
      const outputs = this.#add(placed, op.inputs.map(inner.scope), inner);
      for (const [i, name] of op.outputs.entries()) if (name !== "") define(name, outputs[i] as TypedTensor);
    }
    return graph.outputs.map(({ name }) => inner.scope(name) as TypedTensor);
  }

  #add(op: Node, given: Tensors, to: Destination): Tensors {
    const isConstant = given.every((input) => !input || input.dependence === Dependence.constants);
    this.#count += isConstant ? CONSTANT_NODE_SHARE : 1;
    if (this.#count > MAX_NODES)
      throw new PoplarError(
        "limit-exceeded",
        `The model, with its calls and loops unrolled, is past the limit of ${MAX_NODES} nodes.`,
      );
    const definition = findDefinition(op) as OpDefinition;
    const inputs = withoutTrailingGaps(given);
    return this.#blame(op, () => {
      if (!inputs.some(needsRules)) return this.#addAsItIs(op, definition, inputs, to);
      checkCounts(op, definition);
      if (op.type === "Identity" && isOnnxOp(op)) return inputs;
      if (definition.takes !== "containers")
        for (const input of inputs) if (input) checkIsTensor(input.name, input);
      if (definition.takes) return this.#addAsItIs(op, definition, inputs, to);
      const node = new BoundedNode(this.#newWriter(op, inputs, to), op, definition, (operands) =>
        this.#addAsItIs(op, definition, withoutTrailingGaps(operands) as Tensors, to),
      );
      return applyRule(node, definition) as Tensors;
    });
  }

  #addAsItIs(op: Node, definition: OpDefinition, inputs: Tensors, to: Destination): Tensors {
    const onTiles = (): Tensors => {
      checkOrdinary(inputs);
      return this.#keep(op, inputs, this.#probe(op, definition, inputs, to.scope), to);
    };
    const trained = this.options.isTraining && this.#expand(op, definition, "inTraining", inputs, to);
    if (trained) return trained;
    if (!definition.expand) return onTiles();
    return this.#control.decide(definition, {
      op,
      inputs,
      onTiles,
      expanded: () => this.#expand(op, definition, "expand", inputs, to) as Tensors,
      padded: () => withBoundedBranches(op, this.#newWriter(op, inputs, to)) as Tensors | undefined,
    });
  }

  #expand(
    op: Node,
    definition: OpDefinition,
    form: "expand" | "inTraining",
    inputs: Tensors,
    to: Destination,
  ): Tensors | undefined {
    const outputs = definition[form]?.(
      this.#newOpx(op, definition, inputs, to.scope),
      this.#newWriter(op, inputs, to),
    );
    if (outputs)
      checkOutputsSet(
        op,
        op.outputs.map((name) => name !== ""),
        outputs,
      );
    return outputs as Tensors | undefined;
  }

  #newOpx(op: Node, definition: OpDefinition, inputs: Tensors, scope: Scope): Opx {
    return createOpx(op, definition, this.#newProbe(op, definition, inputs, scope));
  }

  #newWriter(op: Node, inputs: Tensors, to: Destination): ExpansionWriter {
    return new ExpansionWriter(op, inputs, {
      add: (inner, operands) => this.#add(inner, operands, to),
      inline: (graph, operands, isKept) =>
        this.#inline(graph, operands, isKept ? to : { ...to, nodes: [] }, op),
      valueOf: (tensor) => this.constants.valueOf(tensor),
    });
  }

  /** Equal layers are probed once. Views and expressions are quicker to probe than to look up. */
  #probe(op: Node, definition: OpDefinition, inputs: Tensors, scope: Scope): ProbeResult {
    const run = (): ProbeResult => this.#newProbe(op, definition, inputs, scope).run();
    if (definition.custom || definition.view || definition.elementwise || capturesOf(op).length > 0)
      return run();
    const types = inputs.map((input) => input && showType(input));
    const key = [op.domain, op.type, op.opset, op.attributes, types, op.outputs.map((name) => name !== "")];
    return this.#probes.getOrCreate(key, run, ({ sawElements }) => !sawElements);
  }

  #newProbe(op: Node, definition: OpDefinition, inputs: Tensors, scope: Scope): Probe {
    return new Probe(op, definition, inputs, {
      newCustomGraph: this.options.newCustomGraph,
      countReplicas: this.options.countReplicas ?? ((suitable = 1) => suitable),
      valueOf: (tensor) => this.constants.valueOf(tensor),
      analyseBody: (graph, operands) => this.#analyseBody(graph, operands, scope),
    });
  }

  #analyseBody(
    graph: ModelGraph,
    operands: readonly (TypedTensor | ModelTensor)[],
    scope: Scope,
  ): TypedGraph {
    const inputs = operands.map((operand, i): TypedTensor => {
      const { type, dims } = operand;
      const name = graph.inputs[i]?.name ?? "";
      if (operand instanceof Literal) return constantTensor(name, operand);
      if (!("dependence" in operand)) return { name, type, dims, dependence: Dependence.data };
      return this.declare(
        { name, type, dims, elements: () => this.constants.valueOf(operand) },
        operand.dependence,
      );
    });
    const nodes: TypedNode[] = [];
    // Loop asks whether its body's condition is a constant, and must get the same answer after the transforms.
    const outputs = this.#inline(graph, inputs, { nodes, scope }, {}).map((output) => {
      const literal =
        output.type === "bool" && product(output.dims) === 1 && this.constants.hostValueOf(output);
      return literal ? constantTensor(output.name, literal) : output;
    });
    checkOrdinary(outputs);
    return { inputs, outputs, nodes };
  }

  /** Adds `op` as it was probed. An output that the operator gives as a constant needs no node. */
  #keep(
    op: Node,
    tensors: Tensors,
    { outputs, reads, values, bodies, form, views }: ProbeResult,
    to: Destination,
  ): Tensors {
    const inputs = tensors.map((tensor, i) => tensor && { tensor, read: reads[i], value: values[i] });
    const dependence = dependenceOfOutputs({ op, inputs, bodies });
    const results = op.outputs.map((name, i): TypedTensor | undefined => {
      const output = outputs[i];
      if (!output) return undefined;
      const { type, dims, literal } = output;
      if (!literal) return { name, type, dims, dependence };
      // A user's constant may follow from an input's tile mapping, so only the lowering's value may reach the tiles.
      const mayFollowMapping = findDefinition(op)?.custom && reads.some((read) => read);
      return mayFollowMapping
        ? this.declare({ name, type, dims, elements: () => literal }, dependence)
        : constantTensor(name, literal);
    });
    const computed = results.map((result) => (result?.literal ? undefined : result));
    if (computed.some((output) => output)) {
      const node = { op, inputs, outputs: computed, bodies, form };
      to.nodes.push(node);
      this.constants.addNode(node, views);
    }
    return results;
  }
}
