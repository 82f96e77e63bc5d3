/** What the commands that run cases share. */
import { InvalidArgumentError } from "commander";
import type { Case } from "./suites/suites.js";

export function positiveInteger(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a positive integer.");
}

/** The cases whose name matches any of the regular expressions; with none, every case. */
export function matching(cases: readonly Case[], patterns: readonly string[]): Case[] {
  const expressions = patterns.map((pattern) => new RegExp(pattern, "i"));
  const chosen = cases.filter(
    ({ name }) => patterns.length === 0 || expressions.some((expression) => expression.test(name)),
  );
  if (chosen.length === 0) throw new Error("No case matches.");
  return chosen;
}
