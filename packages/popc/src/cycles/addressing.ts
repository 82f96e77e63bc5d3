/** The arithmetic that an IPU's compiler folds away, which LLVM's IR still spells out. */
import { reachable } from "../ir/graphs.js";
import { linesOf } from "../ir/module.js";
import { opcodeOf, resultOf, usesOf } from "../ir/syntax.js";
import type { ModelFunction } from "../model/model.js";

/** A load or a store scales its index, and adds a constant. */
const SCALE_OR_OFFSET = / = (?:shl|add|or disjoint) [^,]*, -?\d+(?:,|$)/;

/**
 * The values that cost nothing. A counted loop's test is part of its `brnzdec`. An address that moves by a fixed step
 * is a pointer with a post-increment, so an index is free unless something other than an address needs its value.
 */
export function foldedValues({ fn, loops }: ModelFunction): Set<string> {
  const tests = new Set(loops.flatMap((values) => values.countingTest() ?? []));
  const moving = new Set(loops.flatMap((values) => [...values.moving()]));
  const indices = new Map<string, string>();
  const others: string[] = [];
  for (const line of linesOf(fn)) {
    const [opcode, result] = [opcodeOf(line), resultOf(line)];
    if (opcode === "getelementptr" || tests.has(result)) continue;
    if (opcode === "phi" || moving.has(result) || SCALE_OR_OFFSET.test(line)) indices.set(result, line);
    else others.push(line);
  }
  const needed = reachable(others.flatMap(usesOf), (value) => usesOf(indices.get(value) ?? ""));
  return new Set([...tests, ...[...indices.keys()].filter((value) => !needed.has(value))]);
}
