/** Programs as the compiler sees them: immutable trees. The classes that users hold only build these. */
import type { DebugInfo } from "../debug/debug-info.js";
import type { ComputeSet } from "../graph/compute-set.js";
import type { DataStream, HostFunction, RemoteBuffer } from "../graph/host-io.js";
import type { RoundingMode } from "../kernel/variant.js";
import type { Tensor } from "../tensor/tensor.js";
import type { PrintTensorFmt } from "./print-format.js";

/** What the host does in a step, between reading some tensors and writing others. */
export type HostAction =
  | { readonly kind: "stream"; readonly stream: DataStream }
  /** The first tensor read is the rows' indices, if `indexed`. */
  | { readonly kind: "remote"; readonly buffer: RemoteBuffer; readonly indexed: boolean }
  | { readonly kind: "function"; readonly function: HostFunction }
  /** A quarter tensor's metadata is read after it. */
  | {
      readonly kind: "print";
      readonly title: string;
      readonly shape: readonly number[];
      readonly format: PrintTensorFmt;
    }
  /** With a tensor to read, it stops only if that is not 0. */
  | { readonly kind: "abort"; readonly message: string }
  /** Writes the cycles so far; or, given an earlier stamp to read, the cycles since. */
  | { readonly kind: "stamp" }
  | { readonly kind: "rounding"; readonly mode: Partial<RoundingMode> }
  | { readonly kind: "sync"; readonly global: boolean };

export type ProgramBody =
  | { readonly kind: "sequence"; readonly steps: readonly ProgramNode[] }
  | { readonly kind: "execute"; readonly computeSet: ComputeSet }
  | { readonly kind: "copy"; readonly from: Tensor; readonly to: Tensor }
  | { readonly kind: "writeUndef"; readonly tensor: Tensor }
  | {
      readonly kind: "host";
      readonly action: HostAction;
      readonly reads: readonly Tensor[];
      readonly writes: readonly Tensor[];
    }
  | { readonly kind: "call"; readonly body: ProgramNode }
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

/** The shape that programs share with the steps that they are lowered to. */
type Tree<T> =
  | { readonly kind: "sequence"; readonly steps: readonly T[] }
  | { readonly kind: "call" | "repeat"; readonly body: T }
  | { readonly kind: "while"; readonly condition: T; readonly body: T }
  | { readonly kind: "switch"; readonly cases: ReadonlyMap<number, T>; readonly fallback: T }
  | { readonly kind: "execute" | "copy" | "writeUndef" | "host" };

export function childrenOf<T>(node: Tree<T>): readonly T[] {
  switch (node.kind) {
    case "sequence":
      return node.steps;
    case "call":
    case "repeat":
      return [node.body];
    case "while":
      return [node.condition, node.body];
    case "switch":
      return [...node.cases.values(), node.fallback];
    default:
      return [];
  }
}
