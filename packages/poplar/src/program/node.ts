/** Programs as the compiler sees them: immutable trees. The classes that users hold only build these. */
import { unreachable } from "../base/errors.js";
import type { DebugInfo } from "../debug/debug-info.js";
import type { ComputeSet } from "../state/compute-set.js";
import type { DataStream, HostFunction, RemoteBuffer } from "../state/host-io.js";
import type { Tensor } from "../tensor/tensor.js";
import type { HostActionOn } from "./host-action.js";

/** What the host does in a program, while the stream, buffer or function is still a graph's object. */
export type HostRequest = HostActionOn<DataStream, RemoteBuffer, HostFunction>;

/** For some of the contexts that a function's body was made under, those that one call has in their place. */
export type StandIns = ReadonlyMap<DebugInfo, DebugInfo>;

export type ProgramBody =
  | { readonly kind: "sequence"; readonly children: readonly ProgramNode[] }
  | { readonly kind: "execute"; readonly computeSet: ComputeSet }
  | { readonly kind: "copy"; readonly from: Tensor; readonly to: Tensor }
  | { readonly kind: "writeUndef"; readonly tensor: Tensor }
  | {
      readonly kind: "host";
      readonly action: HostRequest;
      readonly reads: readonly Tensor[];
      readonly writes: readonly Tensor[];
    }
  | { readonly kind: "call"; readonly body: ProgramNode; readonly standIns?: StandIns }
  | { readonly kind: "repeat"; readonly count: number; readonly body: ProgramNode }
  | {
      readonly kind: "while";
      readonly condition: ProgramNode;
      readonly predicate: Tensor;
      readonly goOnIf: boolean;
      readonly body: ProgramNode;
    }
  /** An `If` is one too: case 0 is its else, and the fallback its then. */
  | {
      readonly kind: "switch";
      readonly control: Tensor;
      readonly cases: ReadonlyMap<number, ProgramNode>;
      readonly fallback: ProgramNode;
    };

export type ProgramNode = ProgramBody & {
  /** The class that made it, such as `If`. */
  readonly label: string;
  /** Absent for a sequence that has no context of its own. */
  readonly debug: DebugInfo | undefined;
  readonly depth: number;
};

export function childrenOf(node: ProgramBody): readonly ProgramNode[] {
  switch (node.kind) {
    case "sequence":
      return node.children;
    case "call":
    case "repeat":
      return [node.body];
    case "while":
      return [node.condition, node.body];
    case "switch":
      return [...node.cases.values(), node.fallback];
    case "execute":
    case "copy":
    case "writeUndef":
    case "host":
      return [];
    default:
      return unreachable(node);
  }
}

/** The tensors that a program itself reads and writes. A `WriteUndef` writes, though no value. */
export interface Accesses {
  readonly reads: readonly Tensor[];
  readonly writes: readonly Tensor[];
}

/** A program's children have accesses of their own, and so do the edges of a compute set's vertices. */
export function accessesOf(node: ProgramBody): Accesses {
  switch (node.kind) {
    case "copy":
      return { reads: [node.from], writes: [node.to] };
    case "writeUndef":
      return { reads: [], writes: [node.tensor] };
    case "host":
      return { reads: node.reads, writes: node.writes };
    case "while":
      return { reads: [node.predicate], writes: [] };
    case "switch":
      return { reads: [node.control], writes: [] };
    case "sequence":
    case "execute":
    case "call":
    case "repeat":
      return { reads: [], writes: [] };
    default:
      return unreachable(node);
  }
}
