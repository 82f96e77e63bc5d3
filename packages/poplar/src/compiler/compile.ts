import type { ExecutableParts, HostElements, HostEnds } from "../compiled/compiled-graph.js";
import { recordContexts } from "../debug/records.js";
import type { ProgramNode } from "../program/node.js";
import type { GraphState } from "../state/graph-state.js";
import type { HostEndpoint, HostFunctionArgument } from "../state/host-io.js";
import { allocate } from "./allocate/allocate.js";
import { estimateCosts } from "./cost/cost.js";
import { costGroup } from "./cost/vertices.js";
import { planExchange } from "./exchange/plan.js";
import { lower } from "./lower/lower.js";
import { planWholes } from "./whole/plan.js";

/** Told how far compiling has come: `done` rises to `total`. */
export type ProgressCallback = (done: number, total: number) => void;

/** Roughly the share of the time that has passed when each stage ends. */
const PERCENT = { lowered: 15, planned: 75, allocated: 90, total: 100 };

function hostEndsOf({ streams, remoteBuffers, hostFunctions }: GraphState): HostEnds {
  const mapValues = <T, U>(map: ReadonlyMap<string, T>, convert: (value: T) => U): Map<string, U> =>
    new Map(Array.from(map, ([handle, value]) => [handle, convert(value)]));
  const elementsOf = (end: HostEndpoint): HostElements => ({
    type: end.elementType().name,
    numElements: end.numElements(),
  });
  const argumentOf = ({ type, numElements }: HostFunctionArgument): HostElements => ({
    type: type.name,
    numElements,
  });
  return {
    streams: mapValues(streams, (stream) => ({
      ...elementsOf(stream),
      isBroadcast: stream.replicatedMode() === "BROADCAST",
    })),
    remoteBuffers: mapValues(remoteBuffers, (buffer) => ({
      ...elementsOf(buffer),
      repeats: buffer.getRepeats(),
    })),
    functions: mapValues(hostFunctions, ({ inputs, outputs }) => ({
      inputs: inputs.map(argumentOf),
      outputs: outputs.map(argumentOf),
    })),
  };
}

/** Later changes to the graph don't reach the result. */
export function compile(
  graph: GraphState,
  programs: readonly ProgramNode[],
  onProgress: ProgressCallback | undefined,
): Omit<ExecutableParts, "options"> {
  let reported = -1;
  const report = (percent: number): void => {
    if (percent > reported) onProgress?.(percent, PERCENT.total);
    reported = percent;
  };
  const { machine } = graph.target;
  report(0);
  const lowered = lower(graph, programs);
  const perSet = (PERCENT.planned - PERCENT.lowered) / lowered.computeSets.length;
  const planned = planExchange(graph, lowered, (done) => report(Math.floor(PERCENT.lowered + done * perSet)));
  const { plan } = planned;
  const initialValues = plan.initialValues.map(({ bytes }, i) =>
    bytes > 0 ? graph.initialValues[i].bytes : new Uint8Array(0),
  );
  report(PERCENT.planned);
  const allocation = allocate(machine, lowered, planned);
  report(PERCENT.allocated);
  const costs = estimateCosts(
    machine,
    plan,
    lowered.computeSets.map(({ groups }) => groups.map(costGroup)),
  );
  const compiled = {
    machine,
    replication: {
      factor: graph.replication.value,
      isDistributed: graph.replication.isDistributed,
      indices: [...graph.replicaIndices],
    },
    plan,
    allocation,
    costs,
    host: hostEndsOf(graph),
    debug: recordContexts(lowered.debugIds),
  };
  const wholes = planWholes(graph, lowered, planned);
  report(PERCENT.total);
  return { compiled, vertexTypes: [...lowered.vertexTypes.keys()], wholes, initialValues };
}
