/**
 * What compiling returns: plain data, in which things refer to each other by index or by name. The linker, the
 * engine, the profile and the sanitizer read this and the vertices' code, and nothing of the graph.
 */
import { describeProgram } from "../debug/debug-info.js";
import { callOf, type DebugRecord } from "../debug/records.js";
import type { Machine } from "../target/architectures.js";
import type { VertexType } from "../vertex/vertex-type.js";
import type { Allocation } from "./allocation.js";
import type { Costs } from "./costs.js";
import type { Plan } from "./plan.js";
import type { Step } from "./steps.js";
import type { Wholes } from "./wholes.js";

/** What one copy or one argument moves between the tiles and the host. */
export interface HostElements {
  /** The element type's name. */
  readonly type: string;
  readonly numElements: number;
}

export interface HostStream extends HostElements {
  /** Whether every replica receives the same data. */
  readonly isBroadcast: boolean;
}

export interface RemoteRows extends HostElements {
  readonly repeats: number;
}

export interface HostSignature {
  readonly inputs: readonly HostElements[];
  readonly outputs: readonly HostElements[];
}

/** The host's ends, by handle. */
export interface HostEnds {
  readonly streams: ReadonlyMap<string, HostStream>;
  readonly remoteBuffers: ReadonlyMap<string, RemoteRows>;
  readonly functions: ReadonlyMap<string, HostSignature>;
}

export interface Replication {
  /** The replicas of all the instances. */
  readonly factor: number;
  /** Whether an engine runs only its instance's share. */
  readonly isDistributed: boolean;
  /** The places in the plan's `initialValues` of the constants that hold their replica's index. */
  readonly indices: readonly number[];
}

export interface CompiledGraph {
  /** One replica's. */
  readonly machine: Machine;
  readonly replication: Replication;
  readonly plan: Plan;
  readonly allocation: Allocation;
  readonly costs: Costs;
  readonly host: HostEnds;
  /** Every `debugId` is an index into these, plus 1. */
  readonly debug: readonly DebugRecord[];
}

/** All that an engine is made from. */
export interface ExecutableParts {
  readonly compiled: CompiledGraph;
  /** The code of each of the plan's `vertexTypes`: the one part that is not data. */
  readonly vertexTypes: readonly VertexType[];
  readonly wholes: Wholes;
  /** Whether the compute sets that whole forms stand for may have no code, as in a cache's entry. */
  readonly needsWholes?: boolean;
  /** Whether these came from a user's file. Native code has no bounds trap, so none may follow such tables. */
  readonly isFromFile?: boolean;
  /**
   * The bytes of each of the plan's `initialValues`. An engine drops these once they are in its tiles. A cache's entry
   * reads them all into one buffer, so each lasts only until the next is taken.
   */
  readonly initialValues: Iterable<Uint8Array>;
  /** The engine options that were given when compiling. */
  readonly options: Readonly<Record<string, string | number | boolean | readonly string[]>>;
}

/** `If "name" (file:line)`, for a message. */
export function describeStep({ debug }: CompiledGraph, { label, debugId }: Step): string {
  return describeProgram(label, debugId === null ? undefined : callOf(debug, debugId));
}
