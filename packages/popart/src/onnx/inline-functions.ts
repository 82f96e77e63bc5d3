import { PoplarError } from "@emu/poplar";
import { getOrCreate, sum } from "@emu/poplar/internal";
import {
  type Attribute,
  describeNode,
  MAX_NODES,
  type ModelFunction,
  type ModelGraph,
  type Node,
  ONNX_DOMAIN,
  type ValueInfo,
} from "../ir/model.js";
import { allNames, allNodes, freshName, mapSubgraphs } from "../ir/walk.js";

const MAX_CALL_DEPTH = 32;

type Functions = ReadonlyMap<string, ModelFunction>;

export function functionKey(domain: string, name: string, overload = ""): string {
  return JSON.stringify([domain, name, overload]);
}

function calleeOf(node: Node, functions: Functions): ModelFunction | undefined {
  return functions.get(functionKey(node.domain, node.type, node.overload));
}

/** Counts before anything is copied, since a few small functions can stand for billions of nodes. */
function checkSize(graph: ModelGraph, functions: Functions): void {
  const sizes = new Map<ModelFunction, number>();
  const sizeOf = (body: ModelGraph, depth: number): number =>
    sum(
      allNodes(body).map((node) => {
        const callee = calleeOf(node, functions);
        if (!callee) return 1;
        if (depth >= MAX_CALL_DEPTH)
          throw new PoplarError(
            "limit-exceeded",
            `${describeNode(node)}: functions call themselves, or nest past the limit of ${MAX_CALL_DEPTH} deep.`,
          );
        return 1 + getOrCreate(sizes, callee, () => sizeOf(callee.body, depth + 1));
      }),
    );
  if (sizeOf(graph, 0) > MAX_NODES)
    throw new PoplarError(
      "limit-exceeded",
      `The model, with its functions inlined, is past the limit of ${MAX_NODES} nodes.`,
    );
}

/** The body's nodes as `call` runs them: with its tensors, its attributes, and new names for the rest. */
function instantiate(call: Node, { body, defaults }: ModelFunction, taken: Set<string>): Node[] {
  const prefix = call.name || call.type;
  const names = new Map([
    ["", ""],
    ...body.inputs.map(({ name }, i): [string, string] => [name, call.inputs[i] ?? ""]),
  ]);
  const copies: Node[] = [];
  for (const [i, { name }] of body.outputs.entries()) {
    if (!call.outputs[i]) continue;
    const earlier = names.get(name);
    if (earlier === undefined) names.set(name, call.outputs[i]);
    else
      copies.push({
        ...call,
        domain: ONNX_DOMAIN,
        type: "Identity",
        overload: "",
        inputs: [earlier],
        outputs: [call.outputs[i]],
        attributes: new Map(),
      });
  }
  const rename = (name: string): string =>
    getOrCreate(names, name, () => freshName(`${prefix}/${name}`, taken));
  const renameInfo = (info: ValueInfo): ValueInfo => ({ ...info, name: rename(info.name) });
  const bind = ([name, attribute]: [string, Attribute]): [string, Attribute][] => {
    if (attribute.kind !== "reference") return [[name, attribute]];
    const given = call.attributes.get(attribute.value) ?? defaults.get(attribute.value);
    return given ? [[name, given]] : [];
  };
  const copyGraph = (graph: ModelGraph): ModelGraph => ({
    name: graph.name,
    inputs: graph.inputs.map(renameInfo),
    outputs: graph.outputs.map(renameInfo),
    initializers: new Map([...graph.initializers].map(([name, literal]) => [rename(name), literal])),
    nodes: graph.nodes.map(copyNode),
  });
  const copyNode = (node: Node): Node => ({
    ...node,
    name: `${prefix}/${node.name || node.type}`,
    inputs: node.inputs.map(rename),
    outputs: node.outputs.map(rename),
    attributes: new Map([...mapSubgraphs(node, copyGraph).attributes].flatMap(bind)),
    ipu: call.ipu,
    stageMark: call.stageMark,
    origin: call.origin,
    unreadable: node.unreadable ?? call.unreadable,
  });
  return [...body.nodes.map(copyNode), ...copies];
}

/** Replaces each call of a model-local function by the function's nodes. */
export function inlineFunctions(graph: ModelGraph, functions: Functions): ModelGraph {
  checkSize(graph, functions);
  if (functions.size === 0) return graph;
  const taken = allNames(graph);
  const expand = (node: Node): Node[] => {
    const callee = calleeOf(node, functions);
    return callee ? instantiate(node, callee, taken).flatMap(expand) : [mapSubgraphs(node, expandGraph)];
  };
  const expandGraph = (each: ModelGraph): ModelGraph => ({ ...each, nodes: each.nodes.flatMap(expand) });
  return expandGraph(graph);
}
