import type { WarningCallback } from "../base/warnings.js";
import { type Finding, type FindingCode, keyOf, SanitizerError } from "../debug/finding.js";

/** Where the findings that don't stop a run go. */
export interface Audience {
  /** Keeps findings for the profile. */
  keep(findings: readonly Finding[]): void;
  readonly warn: WarningCallback;
  /** The bugs that have had their warning. A message has counts, elements and a replica, which differ for one bug. */
  readonly warned: Set<string>;
}

/** Decides whether findings stop the run. */
export class Tolerance {
  constructor(
    private readonly codes: readonly FindingCode[],
    private readonly audience: Audience,
    private readonly replica: number | undefined,
  ) {}

  allows(code: FindingCode): boolean {
    return this.codes.includes(code);
  }

  /** Warns of the findings that are tolerated, and throws the others. */
  judge(given: readonly Finding[]): void {
    const { replica } = this;
    const findings = given.map((finding) =>
      replica === undefined
        ? finding
        : { ...finding, message: `Replica ${replica}: ${finding.message}`, replica },
    );
    const tolerated = findings.filter(({ code }) => this.allows(code));
    this.audience.keep(tolerated);
    for (const finding of tolerated) {
      const key = keyOf(finding);
      if (this.audience.warned.has(key)) continue;
      this.audience.warned.add(key);
      this.audience.warn(`${finding.code}: ${finding.message}`);
    }
    const fatal = findings.filter(({ code }) => !this.allows(code));
    if (fatal.length > 0) throw new SanitizerError(fatal);
  }
}
