import { PoplarError } from "../base/errors.js";
import type { SourceLocation } from "./call-site.js";

/** In the order in which findings are listed: a cause comes before what it may lead to. */
export const FINDING_CODES = [
  "out-of-bounds",
  "input-write",
  "misaligned",
  "index-out-of-range",
  "workers-busy",
  "write-race",
  "read-write-race",
  "subword-race",
  "missing-sync",
  "uninitialised-read",
  "floating-point",
] as const;

/** The rules of the hardware that a program can break. */
export type FindingCode = (typeof FINDING_CODES)[number];

/** One bug. */
export interface Finding {
  readonly code: FindingCode;
  /** What happened, where, and how it is usually fixed. */
  readonly message: string;
  /** The first tile that it happened on. */
  readonly tile: number;
  /** The first replica, if the graph has several. */
  readonly replica?: number;
  /** How often it happened. */
  readonly count: number;
  /** Empty, as `computeSet` is, where a program's predicate is at fault. */
  readonly vertex: string;
  readonly computeSet: string;
  /** The worker that made the access, or both workers of a race. */
  readonly workers?: readonly number[];
  readonly field?: string;
  /** The row of `field`, if that is a list. */
  readonly row?: number;
  /** The index in `field`, or in its row. */
  readonly index?: number;
  readonly variable?: string;
  /** The row-major index in `variable`. */
  readonly element?: number;
  readonly location: SourceLocation;
}

/** The same for the findings that one bug makes in different runs. */
export function keyOf({ code, vertex, computeSet, field, location }: Finding): string {
  return JSON.stringify([code, vertex, computeSet, field, location]);
}

/** A finding without its count. */
export type FirstFault = Omit<Finding, "count">;

/** A program broke the hardware's rules. Its `code` is that of the first finding. */
export class SanitizerError extends PoplarError {
  /** @internal */
  constructor(readonly findings: readonly Finding[]) {
    super(findings[0].code, findings.map((finding) => finding.message).join("\n\n"));
  }
}
