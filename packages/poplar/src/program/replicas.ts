/** The programs that cross replicas. */
import { checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import type { DebugContextLike } from "../debug/debug-info.js";
import { MAX_REPLICAS } from "../target/replication.js";
import { Tensor } from "../tensor/tensor.js";
import { checkEnds, withMetadata } from "./data.js";
import { hostBody } from "./host.js";
import type { Route } from "./host-action.js";
import type { ProgramBody } from "./node.js";
import { FixedProgram } from "./program.js";

/** From each replica that sends to the replica that receives. */
export type ReplicaMap = Iterable<readonly [number, number]> | Readonly<Record<number, number>>;

function exchangeBody(from: Tensor, to: Tensor, routes: readonly Route[], terms = ""): ProgramBody {
  return hostBody(
    { kind: "replicas", fromRows: from.dim(0), toRows: to.dim(0), routes, terms },
    [from],
    [to],
  );
}

/**
 * Copies rows of `from` on some replicas to rows of `to` on others. A replica receives all its rows or none, and all
 * rows are read before any is written. Every collective is made of these.
 */
export class ReplicaExchange extends FixedProgram {
  constructor(
    label: string,
    from: Tensor,
    to: Tensor,
    routes: readonly Route[],
    debugContext?: DebugContextLike,
    terms?: string,
  ) {
    checkEnds(from.at(0), to.at(0), 1, label);
    super(label, exchangeBody(from, to, routes, terms), debugContext);
  }
}

function routesOf(map: ReplicaMap): Route[] {
  if (typeof map !== "object" || map === null)
    throw new PoplarError(
      "invalid-argument",
      `CrossReplicaCopy takes a map from source replica to destination replica, such as { 0: 1, 1: 0 }, not ${show(map)}.`,
    );
  const pairs: (readonly [number, number])[] =
    Symbol.iterator in map ? [...map] : Object.entries(map).map(([from, to]) => [Number(from), to]);
  const replica = (what: string, value: unknown): number =>
    checkInteger(`A ${what} replica of a CrossReplicaCopy`, value, 0, MAX_REPLICAS - 1, "invalid-index");
  const sources = new Map<number, number>();
  return pairs.map((pair): Route => {
    const [from, to] = [replica("source", pair?.[0]), replica("destination", pair?.[1])];
    if (sources.has(to))
      throw new PoplarError(
        "invalid-argument",
        `CrossReplicaCopy: replicas ${sources.get(to)} and ${from} both send to replica ${to}. Give each destination one source.`,
      );
    sources.set(to, from);
    return { from, fromRow: 0, to, toRow: 0 };
  });
}

/** Copies `from` on each replica of `map` to `to` on that replica's destination. A replica that receives nothing keeps its `to`. */
export class CrossReplicaCopy extends FixedProgram {
  constructor(from: Tensor, to: Tensor, map: ReplicaMap, debugContext?: DebugContextLike) {
    checkInstance("CrossReplicaCopy's source", from, Tensor);
    checkInstance("CrossReplicaCopy's destination", to, Tensor);
    checkEnds(from, to, 1, "CrossReplicaCopy");
    const ends = withMetadata(from, to, true);
    super(
      "CrossReplicaCopy",
      exchangeBody(ends.from.expand([0]), ends.to.expand([0]), routesOf(map)),
      debugContext,
    );
  }
}

/** Poplar's hint that a tensor is the same on every replica. It changes nothing here. */
export class AssumeEqualAcrossReplicas extends FixedProgram {
  constructor(tensor: Tensor, debugContext?: DebugContextLike) {
    checkInstance("AssumeEqualAcrossReplicas' tensor", tensor, Tensor);
    super("AssumeEqualAcrossReplicas", { kind: "sequence", children: [] }, debugContext);
  }
}
