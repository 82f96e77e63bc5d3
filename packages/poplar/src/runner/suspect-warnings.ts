/** What a run says of a half that overflows, and of an index that is out of range. */

import { show } from "../base/errors.js";
import { describeLocation } from "../debug/call-site.js";
import { describeDebug } from "../debug/debug-info.js";
import { callOf, type DebugRecord } from "../debug/records.js";
import type { Suspect } from "../kernel/suspects.js";

const WARNINGS: Record<Suspect, (place: string) => string> = {
  halfOverflow: (place) =>
    `A half overflows in ${place}: a finite value is beyond ±65504. Scale the values down, or compute them in float.`,
  indexOutOfRange: (place) =>
    `An index is out of range in ${place}, so it reads zeros or updates nothing. Check the indices.`,
};

/** `place` is such as `the node Gather "embed"`. */
export function suspectWarning(kind: Suspect, place: string): string {
  return WARNINGS[kind](place);
}

/**
 * Names what a user would know a compute set by: its ONNX nodes, or else its outermost library call, or else itself.
 * The compute sets of one node or call get the same words, so they share one warning.
 */
export function describeOrigin(records: readonly DebugRecord[], id: number): string {
  const chain: DebugRecord[] = [];
  for (let at: number | null = id; at !== null; at = records[at - 1].parentId) chain.push(records[at - 1]);
  const node = chain.find(({ layer, values }) => layer === "onnx" && values.category === "op");
  if (node) {
    const fused = chain.map(({ values }) => values.fused).find(Array.isArray);
    const name = node.values.opName || callOf(records, node.id).getPathName();
    const nodes = fused
      ? `one of the fused nodes ${fused.join(", ")}`
      : `the node ${node.values.opType} ${show(name)}`;
    return nodes + describeLocation(node.location);
  }
  const call = chain.findLast(({ layer }) => layer === "poplibs");
  return `the ${call?.values.api ?? "Execute"} step ${describeDebug(callOf(records, call?.id ?? id))}`;
}
