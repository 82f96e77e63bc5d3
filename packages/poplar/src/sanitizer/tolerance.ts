import type { WarningCallback } from "../base/warnings.js";
import { type Finding, type FindingCode, keyOf, SanitizerError } from "../debug/finding.js";

/** Where the findings that don't stop a run go. */
export interface Audience {
  /** Keeps findings for the profile. */
  keep(findings: readonly Finding[]): void;
  readonly warn: WarningCallback;
}

/** Decides whether findings stop the run. */
export class Tolerance {
  /** A message has counts and elements, which change from run to run of one bug. */
  readonly #warned = new Set<string>();

  constructor(
    private readonly codes: readonly FindingCode[],
    private readonly audience: Audience,
  ) {}

  allows(code: FindingCode): boolean {
    return this.codes.includes(code);
  }

  /** Warns of the findings that are tolerated, and throws the others. */
  judge(findings: readonly Finding[]): void {
    const tolerated = findings.filter(({ code }) => this.allows(code));
    this.audience.keep(tolerated);
    for (const finding of tolerated) {
      const key = keyOf(finding);
      if (this.#warned.has(key)) continue;
      this.#warned.add(key);
      this.audience.warn(`${finding.code}: ${finding.message}`);
    }
    const fatal = findings.filter(({ code }) => !this.allows(code));
    if (fatal.length > 0) throw new SanitizerError(fatal);
  }
}
