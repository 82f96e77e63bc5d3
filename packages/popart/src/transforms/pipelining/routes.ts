/** Finds what passes between a pipeline's stages. This comes after the other transforms, which decide what is stored. */
import { getOrCreate, show } from "@emu/poplar/internal";
import { hasEffect, isAssign } from "../../ir/prune.js";
import {
  allTypedNodes,
  outputsOf,
  type Route,
  type Stop,
  type TypedGraph,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../../ir/typed.js";
import { findDefinition, isRandomOp } from "../../registry.js";
import { PipelineRefusal } from "./refusal.js";
import { ipusOfStages } from "./stages.js";

/** How many micro-batches pass through a pipeline, and the option that says so. */
export interface Depth {
  readonly count: number;
  readonly option: string;
}

/** For each tensor, the stages that read the tensor, in order. */
type Reads = ReadonlyMap<TypedTensor, readonly number[]>;

function stageOf({ op }: TypedNode): number {
  return op.stage as number;
}

function readsOf(nodes: readonly TypedNode[]): Reads {
  const reads = new Map<TypedTensor, Set<number>>();
  // Batch norm reads its running statistics only to update them, which a recomputed one does not do.
  for (const node of nodes)
    for (const tensor of tensorsReadBy(node))
      if (!(tensor.variable && node.op.isRecomputed))
        getOrCreate(reads, tensor, () => new Set()).add(stageOf(node));
  return new Map(Array.from(reads, ([tensor, stages]) => [tensor, [...stages].sort((a, b) => a - b)]));
}

function assignedBy(nodes: readonly TypedNode[]): Set<TypedTensor | undefined> {
  return new Set(allTypedNodes(nodes).flatMap(({ op, inputs }) => (isAssign(op) ? inputs[0]?.tensor : [])));
}

/** `changing` are the variables that each micro-batch changes. */
function checkVariables(
  graph: TypedGraph,
  reads: Reads,
  changing: ReadonlySet<unknown>,
  ipus: readonly (number | undefined)[],
): void {
  const assigned = assignedBy(graph.nodes);
  for (const variable of graph.inputs.filter((input) => assigned.has(input))) {
    const stages = reads.get(variable) ?? [];
    const [first, second] = new Set(stages.map((stage) => ipus[stage]));
    if (second !== undefined)
      throw new PipelineRefusal(
        `the weight ${show(variable.name)} is used on IPUs ${first} and ${second}`,
        "Put its readers on one IPU with virtualGraph: with pipelineStage, an IPU may hold several stages",
      );
    if (changing.has(variable) && stages.length > 1)
      throw new PipelineRefusal(
        `every micro-batch changes ${show(variable.name)}, which stages ${stages[0]} and ${stages[1]} both use`,
        "Put its readers in one stage",
      );
  }
}

/** The tensors that follow from the weights alone, and that no later stage overwrites. */
function steadyTensors(
  nodes: readonly TypedNode[],
  reads: Reads,
  changing: ReadonlySet<unknown>,
): Set<TypedTensor> {
  const steady = new Set<TypedTensor>();
  const isSteady = (tensor: TypedTensor): boolean =>
    tensor.variable ? !changing.has(tensor) : tensor.literal !== undefined || steady.has(tensor);
  const isPure = ({ op }: TypedNode): boolean =>
    !isRandomOp(op) && !findDefinition(op)?.custom && !hasEffect(op);
  for (const node of nodes)
    if (tensorsReadBy(node).every(isSteady) && allTypedNodes([node]).every(isPure))
      for (const output of outputsOf(node))
        if (output.storage !== "readOnce" || reads.get(output)?.[0] === stageOf(node)) steady.add(output);
  return steady;
}

function stopsOf(readers: readonly number[], ipus: readonly (number | undefined)[]): Stop[] {
  const stops = new Map<number, number[]>();
  for (const stage of readers) getOrCreate(stops, ipus[stage] as number, (): number[] => []).push(stage);
  return Array.from(stops, ([ipu, own]) => ({ ipu, readers: own }));
}

/** `graph`, whose nodes have their stages, with the plan of its pipeline. */
export function withPipeline(graph: TypedGraph, depth: Depth): TypedGraph {
  const nodes = graph.nodes.filter(({ op }) => op.stage !== undefined);
  const ipus = ipusOfStages(nodes);
  const reads = readsOf(nodes);
  const changing = assignedBy(nodes);
  checkVariables(graph, reads, changing, ipus);
  if (depth.count < ipus.length)
    throw new PipelineRefusal(
      `there are ${ipus.length} stages, but ${depth.option} is ${depth.count}`,
      `Raise that to at least ${ipus.length}`,
    );

  const firstRead = (tensor: TypedTensor): number =>
    reads.get(tensor)?.[0] ?? ipus.findIndex((ipu) => ipu !== undefined);
  const feeds = graph.inputs.filter(
    (input) => !input.variable && (reads.has(input) || graph.outputs.includes(input)),
  );
  const sources = new Map([
    ...feeds.map((feed) => [feed, firstRead(feed)] as const),
    ...nodes.flatMap((node) => outputsOf(node).map((output) => [output, stageOf(node)] as const)),
  ]);
  const steady = steadyTensors(nodes, reads, changing);
  const routes = [...sources].flatMap(([tensor, from]): Route[] => {
    const stops = stopsOf(reads.get(tensor)?.filter((stage) => stage > from) ?? [], ipus);
    return stops.length > 0 || feeds.includes(tensor)
      ? [{ tensor, from, stops, isSteady: steady.has(tensor) }]
      : [];
  });
  const outputStages = graph.outputs.map((output) => sources.get(output) ?? firstRead(output));
  return { ...graph, pipeline: { depth: depth.count, ipus, routes, outputStages } };
}
