/** Debug contexts as plain data, which keeps neither a graph nor a stack alive. */
import type { SourceLocation } from "./call-site.js";
import { type CallLabel, type DebugInfo, joinNames } from "./debug-info.js";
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
  const getPathName = (): string => {
    let path = "";
    for (let at: number | null = id; at !== null; at = records[at - 1].parentId)
      path = joinNames(records[at - 1].name, path);
    return path;
  };
  return { getPathName, location: { ...records[id - 1].location } };
}
