import { PoplarError } from "../base/errors.js";
import type { SourceLocation } from "../debug/call-site.js";

/** The rules of the hardware that a program can break. */
export type FindingCode =
  | "out-of-bounds"
  | "uninitialised-read"
  | "input-write"
  | "write-race"
  | "read-write-race"
  | "subword-race"
  | "missing-sync"
  | "misaligned"
  | "workers-busy"
  | "index-out-of-range"
  | "floating-point";

/** One bug. */
export interface Finding {
  readonly code: FindingCode;
  /** What happened, where, and how it is usually fixed. */
  readonly message: string;
  /** The first tile that it happened on. */
  readonly tile: number;
  /** How often it happened. */
  readonly count: number;
  readonly vertex: string;
  readonly computeSet: string;
  readonly field?: string;
  readonly variable?: string;
  /** The row-major index in `variable`. */
  readonly element?: number;
  readonly location: SourceLocation;
}

/** A program broke the hardware's rules. Its `code` is that of the first finding. */
export class SanitizerError extends PoplarError {
  /** @internal */
  constructor(readonly findings: readonly Finding[]) {
    super(findings[0].code, findings.map((finding) => finding.message).join("\n\n"));
  }
}
