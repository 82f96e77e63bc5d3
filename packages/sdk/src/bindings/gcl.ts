import * as gcl from "@emu/gcl";
import { Graph, PoplarError } from "@emu/poplar";
import { checkInstance, checkInteger, didYouMean, range, show } from "@emu/poplar/internal";
import type { Callable } from "../bridge/server.js";
import type { Bindings } from "../common/bindings.js";

/** As on the hardware. */
const MIN_IO_TILES = 32;

/** The collectives that C++ also has for a vector of tensors. */
const OF_MANY = {
  allReduceCrossReplica: gcl.allReduceCrossReplica,
  allReduceInPlaceCrossReplica: gcl.allReduceInPlaceCrossReplica,
  allReduceToDestinationCrossReplica: gcl.allReduceToDestinationCrossReplica,
  reduceScatterCrossReplica: gcl.reduceScatterCrossReplica,
  reduceScatterToDestinationCrossReplica: gcl.reduceScatterToDestinationCrossReplica,
  allGatherCrossReplica: gcl.allGatherCrossReplica,
  allGatherToDestinationCrossReplica: gcl.allGatherToDestinationCrossReplica,
};

function ofOneOrMany(name: string, collective: Callable): Callable {
  return (graph, data, next, ...rest) => {
    if (!Array.isArray(data)) return collective(graph, data, next, ...rest);
    if (Array.isArray(next) && next.length !== data.length)
      throw new PoplarError(
        "argument-count",
        `${name} has ${data.length} tensors and ${next.length} destinations. Give one for each.`,
      );
    return data.map((one, i) => collective(graph, one, Array.isArray(next) ? next[i] : next, ...rest));
  };
}

function tilesPerIpu(graph: Graph): number {
  return checkInstance("The graph", graph, Graph).getTarget().getTilesPerIPU();
}

interface GroupFields {
  readonly replicaGroupType: gcl.CommGroupType;
  readonly replicaGroupSize: number;
  readonly replicaGroupStride: number;
}

export const GCL: Bindings = {
  types: {
    "gcl::CommGroup": (group: GroupFields) =>
      new gcl.CommGroup(group.replicaGroupType, group.replicaGroupSize, group.replicaGroupStride),
  },
  calls: {
    ...Object.fromEntries(
      Object.entries(OF_MANY).map(([name, one]) => [`gcl::${name}`, ofOneOrMany(name, one as Callable)]),
    ),
    "gcl::detail::describe": String,
    "gcl::detail::operatorNamed": (name: string) => {
      const names = Object.keys(gcl.CollectiveOperator);
      if (names.includes(name)) return name;
      throw new PoplarError(
        "invalid-argument",
        `${show(name)} is not a CollectiveOperator.${didYouMean(name, names)}`,
      );
    },
    "gcl::getMinIoTiles": (graph: Graph) => Math.min(MIN_IO_TILES, Math.ceil(tilesPerIpu(graph) / 2)),
    "gcl::perIPUTiles": (graph: Graph, offset: number, count: number) => {
      checkInteger("perIPUTiles: the offset plus the count", offset + count, 0, tilesPerIpu(graph));
      return range(count).map((i) => offset + i);
    },
  },
};
