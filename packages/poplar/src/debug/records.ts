/** Debug contexts as plain data, which keeps neither a graph nor a stack alive. */
import { show } from "../base/errors.js";
import { describeLocation, type SourceLocation } from "./call-site.js";
import { type CallLabel, type DebugInfo, describeDebug, joinNames } from "./debug-info.js";
import type { ProfileValue } from "./profile-value.js";

/** One call, in one layer of the stack. */
export interface DebugRecord {
  /** Its index in the profile's `debug`, plus 1. */
  readonly id: number;
  /** `null` for an outermost call. A parent comes before its children. */
  readonly parentId: number | null;
  readonly layer: string;
  readonly name: string;
  readonly location: SourceLocation;
  readonly values: Readonly<Record<string, ProfileValue>>;
}

/** `ids` is from `numberContexts`. */
export function recordContexts(ids: ReadonlyMap<DebugInfo, number>): DebugRecord[] {
  return Array.from(ids, ([{ parent, layer, name, location, values }, id]) => ({
    id,
    parentId: (parent && ids.get(parent)) ?? null,
    layer,
    name,
    location,
    values: Object.fromEntries(values),
  }));
}

export function callOf(records: readonly DebugRecord[], id: number): CallLabel {
  const getPathName = (): string =>
    chainOf(records, id).reduce((path, { name }) => joinNames(name, path), "");
  return { getPathName, location: { ...records[id - 1].location } };
}

/** A record and those around it, innermost first. */
function chainOf(records: readonly DebugRecord[], id: number): DebugRecord[] {
  const chain: DebugRecord[] = [];
  for (let at: number | null = id; at !== null; at = records[at - 1].parentId) chain.push(records[at - 1]);
  return chain;
}

/** The outermost library call that a record lies in. */
export function outermostCall(records: readonly DebugRecord[], id: number): DebugRecord | undefined {
  return chainOf(records, id).findLast(({ layer }) => layer === "poplibs");
}

/**
 * Names what a user would know a step by: its ONNX nodes, or else its outermost library call, or else itself.
 * The steps of one node or call get the same words.
 */
export function describeOrigin(records: readonly DebugRecord[], id: number): string {
  const chain = chainOf(records, id);
  const node = chain.find(({ layer, values }) => layer === "onnx" && values.category === "op");
  if (node) {
    const fused = chain.map(({ values }) => values.fused).find(Array.isArray);
    const name = node.values.opName || callOf(records, node.id).getPathName();
    const nodes = fused
      ? `one of the fused nodes ${fused.join(", ")}`
      : `the node ${node.values.opType} ${show(name)}`;
    return nodes + describeLocation(node.location);
  }
  const call = outermostCall(records, id);
  return `the ${call ? `${call.values.api} step` : "step"} ${describeDebug(callOf(records, call?.id ?? id))}`;
}
