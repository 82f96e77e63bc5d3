import type { RoundingMode } from "../vertex/rounding.js";
import type { PrintTensorFmt } from "./print-format.js";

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
  | { readonly kind: "sync"; readonly global: boolean };
