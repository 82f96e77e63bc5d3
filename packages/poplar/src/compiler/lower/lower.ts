/** The first stage: checks the programs, and flattens them into steps. */
import { PoplarError, show } from "../../base/errors.js";
import { getOrCreate } from "../../base/memo.js";
import { describeDebug } from "../../debug/debug-info.js";
import type { ComputeSet } from "../../graph/compute-set.js";
import type { GraphState } from "../../graph/graph-state.js";
import type { HostAction, ProgramNode } from "../../program/node.js";
import {
  countElements,
  type Footprint,
  footprintOf,
  hasAliases,
  viewsOverlap,
} from "../../tensor/footprint.js";
import type { Tensor } from "../../tensor/tensor.js";
import { concatView, equalViews } from "../../tensor/view.js";
import { checkConflicts } from "./conflicts.js";
import { lowerTable } from "./groups.js";
import type { Lowered, LoweredComputeSet, Step, StepBody, Writes } from "./steps.js";

const NO_WRITES: Writes = new Map();

export function describeStep({ label, debug }: Pick<Step, "label" | "debug">): string {
  return debug ? `${label} ${describeDebug(debug)}` : label;
}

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

function endpointOf(action: HostAction): { readonly owner: object } | undefined {
  if (action.kind === "stream") return action.stream;
  if (action.kind === "remote") return action.buffer;
  return action.kind === "function" ? action.function : undefined;
}

class Lowering {
  readonly steps: Step[] = [];
  readonly computeSets = new Map<ComputeSet, LoweredComputeSet>();
  readonly #done = new Map<ProgramNode, Step>();

  constructor(private readonly graph: GraphState) {}

  step(node: ProgramNode): Step {
    let step = this.#done.get(node);
    if (!step) {
      const [body, writes = NO_WRITES] = this.#body(node);
      step = { ...body, id: this.steps.length, label: node.label, debug: node.debug, writes };
      this.steps.push(step);
      this.#done.set(node, step);
    }
    return step;
  }

  #body(node: ProgramNode): [StepBody, Writes?] {
    const own = (tensor: Tensor): Tensor => this.graph.own(`A tensor in a ${node.label}`, tensor);
    const describe = (): string => `The ${describeStep(node)}`;
    switch (node.kind) {
      case "sequence":
        return [{ kind: "sequence", steps: node.steps.map((step) => this.step(step)) }];
      case "execute": {
        const computeSet = this.#computeSet(this.graph.own("The compute set of an Execute", node.computeSet));
        return [{ kind: "execute", computeSet }, computeSet.writes];
      }
      case "copy": {
        const writes = checkWritable(describe, [own(node.to)]);
        const overlap = viewsOverlap(own(node.from).view, node.to.view);
        if (!overlap) return [{ kind: "copy", from: node.from, to: node.to }, writes];
        if (equalViews(node.from.view, node.to.view)) return [{ kind: "sequence", steps: [] }];
        const shared = `elements [${overlap.begin}, ${overlap.end}) of the ${overlap.variable.describe()}`;
        throw new PoplarError(
          "overlapping-copy",
          `${describe()} both reads and writes ${shared}. Copy through a temporary.`,
        );
      }
      case "writeUndef": {
        const footprint = footprintOf(own(node.tensor).view);
        const constant = [...footprint.keys()].find((variable) => variable.isConstant);
        if (constant)
          throw new PoplarError(
            "not-writable",
            `${describe()} covers the ${constant.describe()}. Leave constants out of it.`,
          );
        return [{ kind: "writeUndef", tensor: node.tensor }, writesOf(footprint)];
      }
      case "host": {
        const endpoint = endpointOf(node.action);
        if (endpoint) this.graph.own(`The host's end of a ${node.label}`, endpoint);
        const toTiles = node.writes.map(own);
        return [
          { kind: "host", action: node.action, fromTiles: node.reads.map(own), toTiles },
          checkWritable(describe, toTiles),
        ];
      }
      case "call":
        return [{ kind: "call", body: this.step(node.body) }];
      case "repeat":
        return [{ kind: "repeat", count: node.count, body: this.step(node.body) }];
      case "while":
        return [
          {
            kind: "while",
            condition: this.step(node.condition),
            predicate: own(node.predicate),
            goOnIf: node.goOnIf,
            body: this.step(node.body),
          },
        ];
      case "switch": {
        const cases = new Map([...node.cases].map(([value, body]) => [value, this.step(body)]));
        return [{ kind: "switch", control: own(node.control), cases, fallback: this.step(node.fallback) }];
      }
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
        debug,
        groups,
        writes: checkConflicts(groups, this.graph.variables, debug),
      };
    });
  }
}

export function lower(graph: GraphState, nodes: readonly ProgramNode[]): Lowered {
  const lowering = new Lowering(graph);
  const programs = nodes.map((node) => lowering.step(node));
  for (const [handle, tensor] of graph.hostWrites)
    checkWritable(() => `The host write ${show(handle)}`, [tensor]);
  return {
    steps: lowering.steps,
    programs,
    computeSets: [...lowering.computeSets.values()],
    variables: graph.variables.slice(),
    hostReads: new Map(graph.hostReads),
    hostWrites: new Map(graph.hostWrites),
  };
}
