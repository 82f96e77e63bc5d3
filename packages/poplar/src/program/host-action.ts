import type { RoundingMode } from "../vertex/rounding.js";
import type { PrintTensorFmt } from "./print-format.js";

/** One row's way from a replica to a replica. */
export interface Route {
  readonly from: number;
  readonly fromRow: number;
  readonly to: number;
  readonly toRow: number;
}

/** Carries rows of the tensor that is read to rows of the one that is written, on other replicas. */
export interface ReplicaAction {
  readonly kind: "replicas";
  readonly fromRows: number;
  readonly toRows: number;
  readonly routes: readonly Route[];
  /** What else the instances of a job must agree on, since each compiles its own graph. An error quotes this. */
  readonly terms: string;
}

/** What the host does between reading some tensors and writing others. A graph and an executable name the host's ends differently. */
export type HostActionOn<Stream, Buffer, Fn> =
  | { readonly kind: "stream"; readonly stream: Stream }
  /** The first tensor read is the rows' indices, if `indexed`. */
  | { readonly kind: "remote"; readonly buffer: Buffer; readonly indexed: boolean }
  | { readonly kind: "function"; readonly function: Fn }
  /** A quarter tensor's metadata is read after the tensor. */
  | {
      readonly kind: "print";
      readonly title: string;
      readonly shape: readonly number[];
      readonly format: PrintTensorFmt;
    }
  /** With a tensor to read, the run stops only if that tensor is not 0. */
  | { readonly kind: "abort"; readonly message: string }
  /** Gives a warning if the tensor that it reads is not 0. Only saved executables have this. */
  | { readonly kind: "warn"; readonly message: string }
  /** Writes the cycles so far; or, given an earlier stamp to read, the cycles since. */
  | { readonly kind: "stamp" }
  | { readonly kind: "rounding"; readonly mode: Partial<RoundingMode> }
  | { readonly kind: "sync"; readonly global: boolean }
  /** The IPU-Links do this, but to the emulator another replica is as far away as the host. */
  | ReplicaAction;
