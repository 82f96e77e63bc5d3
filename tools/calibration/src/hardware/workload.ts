/** What every workload is made from. */
import { compileCodelets } from "@emu/popc";
import { type ComputePhase, type Engine, Graph, type Profile, type Program, Target } from "@emu/poplar";
import type { HardwareRow } from "./rows.js";

/** A row's program. */
export interface Workload {
  readonly graph: Graph;
  readonly program: Program;
  /** After one run, the figure that the row measured. */
  cycles(engine: Engine): number;
  /** After one run, pairs of a result and its true value: a codelet that skipped work would be counted short. */
  results(engine: Engine): (readonly [number, number])[];
}

export function graphFor({ target, parameters }: HardwareRow, file: string, tiles = parameters.tiles): Graph {
  const graph = new Graph(Target.createIPUTarget(1, target, { tilesPerIPU: tiles }));
  const options = parameters.flags === "default" ? {} : { flags: parameters.flags };
  graph.addCodelets(compileCodelets(new URL(`../../codelets/${file}`, import.meta.url), options));
  return graph;
}

/** Where part `i` begins and ends, when `length` is cut evenly into `parts`. */
export function share(length: number, parts: number, i: number): [number, number] {
  return [Math.floor((i * length) / parts), Math.floor(((i + 1) * length) / parts)];
}

/** Small integers with no short period, whose sums are exact in any order. */
export function pattern(length: number, seed = 0): Float32Array {
  const values = new Float32Array(length);
  for (let i = 0; i < length; i++) values[i] = Math.imul(i + seed, 0x9e3779b1) >>> 29;
  return values;
}

export function computePhasesOf({ phases }: Profile): ComputePhase[] {
  return phases.filter((phase) => phase.kind === "compute");
}

export const wholeRun = (engine: Engine): number => engine.getExecutionProfile().cycles.total;
export const computeOnly = (engine: Engine): number => engine.getExecutionProfile().cycles.compute;
