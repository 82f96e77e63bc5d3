/** The first stage: checks the programs, and flattens them into a list. */
import { largest } from "../../base/arithmetic.js";
import { PoplarError, show, unreachable } from "../../base/errors.js";
import { getOrCreate } from "../../base/memo.js";
import type { HostAction } from "../../compiled/steps.js";
import { describeProgram } from "../../debug/debug-info.js";
import { numberContexts } from "../../debug/streamer.js";
import type { ReplicaAction } from "../../program/host-action.js";
import {
  type Accesses,
  accessesOf,
  childrenOf,
  type HostRequest,
  type ProgramNode,
} from "../../program/node.js";
import { EMPTY_NODE } from "../../program/program.js";
import type { ComputeSet } from "../../state/compute-set.js";
import type { GraphState } from "../../state/graph-state.js";
import type { HostEndpoint, HostFunction } from "../../state/host-io.js";
import { equalViews } from "../../tensor/compare-views.js";
import {
  countElements,
  type Footprint,
  footprintOf,
  hasAliases,
  viewsOverlap,
} from "../../tensor/footprint.js";
import type { Tensor } from "../../tensor/tensor.js";
import { concatView } from "../../tensor/view.js";
import { checkConflicts } from "./conflicts.js";
import { lowerTable } from "./groups.js";
import type { Lowered, LoweredComputeSet, LoweredProgram, Writes } from "./lowered.js";
import { addTwins } from "./stand-ins.js";

const NO_WRITES: Writes = new Map();

function writesOf(footprint: Footprint): Writes {
  return new Map(
    [...footprint].map(([variable, runs]) => [
      variable,
      countElements(runs) === variable.numElements ? "whole" : "part",
    ]),
  );
}

function checkWritable(describe: () => string, tensors: readonly Tensor[]): Writes {
  const view = concatView(
    tensors.map((tensor) => tensor.view),
    1,
  );
  const footprint = footprintOf(view);
  const constant = [...footprint.keys()].find((variable) => variable.isConstant);
  if (!constant && !hasAliases(view, footprint)) return writesOf(footprint);
  const target = constant
    ? `the ${constant.describe()}`
    : `a view of ${show(tensors[0].getDebugStr())} that repeats elements, as a broadcast does`;
  throw new PoplarError("not-writable", `${describe()} writes to ${target}. Give it a variable of its own.`);
}

function checkUndefinable(describe: () => string, tensor: Tensor): Writes {
  const footprint = footprintOf(tensor.view);
  const constant = [...footprint.keys()].find((variable) => variable.isConstant);
  if (!constant) return writesOf(footprint);
  throw new PoplarError(
    "not-writable",
    `${describe()} covers the ${constant.describe()}. Leave constants out of it.`,
  );
}

/** Whether a copy has anything to do. One whose ends partly overlap is refused. */
function movesElements(describe: () => string, from: Tensor, to: Tensor): boolean {
  const overlap = viewsOverlap(from.view, to.view);
  if (!overlap) return true;
  if (equalViews(from.view, to.view)) return false;
  const shared = `elements [${overlap.begin}, ${overlap.end}) of the ${overlap.variable.describe()}`;
  throw new PoplarError(
    "overlapping-copy",
    `${describe()} both reads and writes ${shared}. Copy through a temporary.`,
  );
}

/** The parts of a lowered program that depend on its kind. */
type Effects = Pick<LoweredProgram, "operation"> & Partial<Pick<LoweredProgram, "accesses" | "writes">>;

class Lowering {
  readonly programs: LoweredProgram[] = [];
  readonly computeSets = new Map<ComputeSet, LoweredComputeSet>();
  readonly #ids = new Map<ProgramNode, number>();

  constructor(private readonly graph: GraphState) {}

  /** Lowers a node the first time, and returns its id. */
  program(node: ProgramNode): number {
    return getOrCreate(this.#ids, node, () => {
      const { label, debug } = node;
      const children = childrenOf(node).map((child) => this.program(child));
      if (node.kind === "call" && node.standIns)
        children[0] = addTwins(this.programs, children[0], node.standIns);
      const computeSetDebug = node.kind === "execute" ? node.computeSet.debug : undefined;
      const own = accessesOf(node);
      for (const tensor of [...own.writes, ...own.reads]) this.graph.own(`A tensor in a ${label}`, tensor);
      const { operation, accesses = own, writes = NO_WRITES } = this.#effects(node, own);
      const id = this.programs.length;
      this.programs.push({
        id,
        original: id,
        operation,
        children,
        label,
        debug,
        computeSetDebug,
        accesses,
        writes,
      });
      return id;
    });
  }

  #effects(node: ProgramNode, accesses: Accesses): Effects {
    const describe = (): string => `The ${describeProgram(node.label, node.debug)}`;
    switch (node.kind) {
      case "sequence":
      case "call":
        return { operation: { kind: node.kind } };
      case "execute": {
        const { id, writes } = this.#computeSet(
          this.graph.own("The compute set of an Execute", node.computeSet),
        );
        return { operation: { kind: "execute", computeSet: id }, writes };
      }
      case "copy": {
        const writes = checkWritable(describe, accesses.writes);
        return movesElements(describe, node.from, node.to)
          ? { operation: { kind: "copy" }, writes }
          : { operation: { kind: "sequence" }, accesses: accessesOf(EMPTY_NODE) };
      }
      case "writeUndef":
        return { operation: { kind: "writeUndef" }, writes: checkUndefinable(describe, node.tensor) };
      case "host": {
        const action = this.#hostAction(node.label, node.action);
        const writes = checkWritable(describe, accesses.writes);
        // A replica that receives nothing keeps what its destination held.
        const mayKeep = action.kind === "replicas" && !this.#reachesAll(describe, action);
        return {
          operation: { kind: "host", action },
          writes: mayKeep ? new Map(Array.from(writes.keys(), (variable) => [variable, "part"])) : writes,
        };
      }
      case "repeat":
        return { operation: { kind: "repeat", count: node.count } };
      case "while":
        return { operation: { kind: "while", goOnIf: node.goOnIf } };
      case "switch":
        return { operation: { kind: "switch", values: [...node.cases.keys()] } };
      default:
        return unreachable(node);
    }
  }

  /** Whether every replica receives. Routes that name a replica which the graph lacks are refused. */
  #reachesAll(describe: () => string, { routes }: ReplicaAction): boolean {
    const factor = this.graph.replication.value;
    const last = largest(routes.flatMap(({ from, to }) => [from, to]));
    if (last < factor) return new Set(routes.map(({ to }) => to)).size === factor;
    throw new PoplarError(
      "invalid-index",
      `${describe()} names replica ${last}, but the graph's replication factor is ${factor}. Pass replicationFactor(${last + 1}) or more to new Graph.`,
    );
  }

  #hostAction(label: string, request: HostRequest): HostAction {
    const handleOf = (end: HostEndpoint | HostFunction): string =>
      this.graph.own(`The host's end of a ${label}`, end).handle();
    switch (request.kind) {
      case "stream":
        return { ...request, stream: handleOf(request.stream) };
      case "remote":
        return { ...request, buffer: handleOf(request.buffer) };
      case "function":
        return { ...request, function: handleOf(request.function) };
      case "print":
        return { ...request, format: { ...request.format } };
      case "abort":
      case "warn":
      case "stamp":
      case "rounding":
      case "sync":
      case "replicas":
        return request;
      default:
        return unreachable(request);
    }
  }

  #computeSet(computeSet: ComputeSet): LoweredComputeSet {
    return getOrCreate(this.computeSets, computeSet, () => {
      const { debug } = computeSet;
      const groups = [...computeSet.tables.values()]
        .filter((table) => table.length > 0)
        .map((table) => lowerTable(table, debug));
      return {
        id: this.computeSets.size,
        source: computeSet,
        debug,
        groups,
        writes: checkConflicts(groups, this.graph.variables, debug),
      };
    });
  }
}

export function lower(graph: GraphState, nodes: readonly ProgramNode[]): Lowered {
  const lowering = new Lowering(graph);
  const roots = nodes.map((node) => lowering.program(node));
  for (const [handle, tensor] of graph.hostWrites)
    checkWritable(() => `The host write ${show(handle)}`, [tensor]);
  const { programs } = lowering;
  const computeSets = [...lowering.computeSets.values()];
  const types = new Set(computeSets.flatMap(({ groups }) => groups.map(({ type }) => type)));
  const contexts = [
    ...graph.debugInfos,
    ...graph.variables.map(({ debug }) => debug),
    ...programs.flatMap(({ debug, computeSetDebug }) => [debug, computeSetDebug]),
  ];
  return {
    programs,
    roots,
    computeSets,
    vertexTypes: new Map([...types].map((type, index) => [type, index])),
    debugIds: numberContexts(contexts.filter((context) => context !== undefined)),
  };
}
