/** What every collective does with its arguments, and the one step by which its data crosses replicas. */
import {
  Copy,
  DebugContext,
  type DebugContextLike,
  DebugInfo,
  type Graph,
  PoplarError,
  QUARTER,
  type Sequence,
  type Tensor,
} from "@emu/poplar";
import { option, parseOptions, ReplicaExchange, sameShape, show, showShape } from "@emu/poplar/internal";
import { sameElements, UNMAPPED } from "@emu/poplar/internal/layout";
import { duplicate, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkTensors, checkWritable } from "@emu/poputil/internal";
import { CommGroup, type Groups, groupsOf } from "./group.js";
import { ipusOf } from "./ipu-parts.js";

const METHODS = [
  "auto",
  "clockwise_ring",
  "anticlockwise_ring",
  "bidirectional_ring_pair",
  "meet_in_middle_ring",
  "quad_directional_ring",
  "broadcast",
] as const;

/** GCL's options choose among its routes, so none changes a result or an estimate here. */
export interface CollectiveOptions {
  readonly method?: (typeof METHODS)[number];
  readonly maxBytesPerTile?: number | string;
  readonly useSynclessCollectives?: boolean | string;
  readonly "syncful.maxBroadcastSize"?: number | string;
  readonly "syncful.useOptimisedLayout"?: boolean | string;
}

const IGNORED_OPTIONS = [
  "maxBytesPerTile",
  "useSynclessCollectives",
  "syncful.maxBroadcastSize",
  "syncful.useOptimisedLayout",
];

export type LastArguments = [debugContext?: DebugContextLike, options?: CollectiveOptions];
/** With no group, all the replicas are one. */
export type GroupArguments = [group?: CommGroup, ...LastArguments] | LastArguments;

/** For one member of a group and another, the row that the first sends and the row where the second puts it. */
type Routing = (from: number, to: number) => readonly [fromRow: number, toRow: number] | undefined;

/** Whether the first of some arguments is an `undefined` that comes before the debug context. */
export function startsWithGap([first, second]: readonly unknown[]): boolean {
  const optionsFollow =
    typeof second === "object" && !(second instanceof DebugContext || second instanceof DebugInfo);
  return first === undefined && !optionsFollow;
}

export function splitGroup(rest: readonly unknown[]): [group: CommGroup, last: readonly unknown[]] {
  if (rest[0] instanceof CommGroup) return [rest[0], rest.slice(1)];
  return [new CommGroup(), startsWithGap(rest) ? rest.slice(1) : rest];
}

function checkMapped(api: string, name: string, t: Tensor, graph: Graph): void {
  if (!ipusOf(graph, t).includes(UNMAPPED)) return;
  throw new PoplarError(
    "unmapped",
    `${api}: part of ${name}, ${t} ${show(t.getDebugStr())}, is on no tile. Call setTileMapping first.`,
  );
}

/** One call. Making it checks the arguments that all collectives have, and adds nothing to the graph. */
export class Collective {
  readonly groups: Groups;
  readonly #args: Readonly<Record<string, unknown>>;
  readonly #debugContext: DebugContextLike | undefined;

  constructor(
    readonly api: string,
    readonly graph: Graph,
    readonly data: Tensor,
    readonly prog: Sequence,
    rest: readonly unknown[],
  ) {
    checkCall(api, graph, { data }, prog);
    const [group, [debugContext, options]] = splitGroup(rest);
    parseOptions(api, options, { method: option.oneOf(...METHODS) }, IGNORED_OPTIONS);
    if (data.elementType() === QUARTER)
      throw new PoplarError(
        "unsupported-type",
        `${api}: data is ${data}, whose metadata may differ between replicas. Cast it to half, or reinterpret it as unsigned char.`,
      );
    checkMapped(api, "data", data, graph);
    this.groups = groupsOf(api, group, graph.getReplicationFactor());
    this.#args = { data, group: String(group), options };
    this.#debugContext = debugContext as DebugContextLike | undefined;
  }

  /** Checks a tensor that is to take a result. The first of `shapes` is the usual one. */
  checkDestination(name: string, dest: Tensor, ...shapes: (readonly number[])[]): void {
    const { api, graph, data } = this;
    checkTensors(api, graph, { [name]: dest });
    if (dest.elementType() !== data.elementType())
      throw new PoplarError("type-mismatch", `${api}: ${name} is ${dest}, but data is ${data}. Cast one.`);
    if (!shapes.some((shape) => sameShape(dest.shape(), shape)))
      throw new PoplarError(
        "shape-mismatch",
        `${api}: ${name} is ${dest}, but the result for ${data} in a group of ${this.groups.size} has the shape ${showShape(shapes[0])}.`,
      );
    checkWritable(api, name, dest);
    checkMapped(api, name, dest, graph);
  }

  /** The call's record, to be made once all is checked. */
  begin(args: Readonly<Record<string, unknown>> = {}): PoplibsOpDebugInfo {
    return new PoplibsOpDebugInfo(this.graph, this.#debugContext, this.api, { ...this.#args, ...args });
  }

  /** A `Copy` whose ends may share elements. */
  copy(src: Tensor, dst: Tensor, debug: DebugInfo): void {
    const { graph, prog } = this;
    if (sameElements(src, dst)) return;
    prog.add(new Copy(src.intersectsWith(dst) ? duplicate(graph, src, prog, debug) : src, dst, debug));
  }

  /** Moves rows of `src` to rows of `dst`, within each group. A replica that is alone waits for no other. */
  exchange(src: Tensor, dst: Tensor, routing: Routing, debug: DebugInfo, terms?: string): void {
    if (this.groups.size === 1 || dst.numElements() === 0) {
      this.copy(src, dst, debug);
      return;
    }
    const routes = this.groups.members.flatMap((replicas) =>
      replicas.flatMap((from, sender) =>
        replicas.flatMap((to, receiver) => {
          const rows = routing(sender, receiver);
          return rows ? [{ from, fromRow: rows[0], to, toRow: rows[1] }] : [];
        }),
      ),
    );
    const label = this.api.replace(/InPlace|ToDestination|CrossReplica/g, "");
    this.prog.add(new ReplicaExchange(label, src, dst, routes, debug, terms));
  }
}

export const ALL_TO_ALL: Routing = (from, to) => [to, from];
export const GATHER: Routing = (from) => [0, from];
