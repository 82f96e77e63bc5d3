/** The arguments of the Builder's collectives, which a model holds as numbers under PopART's reserved names. */
import { type CollectiveOperator, CommGroup } from "@emu/gcl";
import { type DebugContextLike, PoplarError } from "@emu/poplar";
import { didYouMean, show } from "@emu/poplar/internal";
import {
  COLLECTIVE_OPERATORS,
  type CollectiveOperatorName,
  GROUP_TYPES,
} from "../ops/graphcore/collectives.js";

/** PopART's name for an operator, or GCL's. */
type WrittenOperator = CollectiveOperatorName | CollectiveOperator;

/** GCL's `CommGroup` with no stride, or the like with PopART's name for the type. */
interface WrittenGroup {
  readonly type: CommGroup["type"] | "All" | "Consecutive" | "Orthogonal" | "None";
  readonly replicaGroupSize?: number;
}

interface GroupAttributes {
  readonly commGroup?: WrittenGroup;
  readonly __collectiveCommGroup?: readonly number[];
  readonly __collectiveReplicaGrouping?: readonly number[];
}

interface ReducingAttributes extends GroupAttributes {
  readonly collectiveOperator?: WrittenOperator;
  readonly __collectiveOperator?: number;
}

type Reducing = [attributes?: ReducingAttributes, debugContext?: DebugContextLike];
type InOrder = [
  collectiveOperator?: WrittenOperator,
  commGroup?: WrittenGroup,
  debugContext?: DebugContextLike,
];

/** What follows the inputs, by operator. */
export interface CollectiveArguments {
  ReplicatedAllReduce: Reducing | InOrder;
  ReplicatedReduceScatter: Reducing | InOrder;
  ReplicatedAllGather: [attributes?: GroupAttributes, debugContext?: DebugContextLike];
}

function operatorCode(api: string, operator: unknown): number {
  const code = Object.entries(COLLECTIVE_OPERATORS).findIndex((names) => names.includes(operator as string));
  if (code >= 0) return code;
  throw new PoplarError(
    "invalid-attribute",
    `${api}: ${show(operator)} is not a collectiveOperator.${didYouMean(String(operator), Object.keys(COLLECTIVE_OPERATORS))}`,
  );
}

function groupPair(api: string, group: unknown): number[] {
  if (group instanceof CommGroup && group.replicaGroupStride !== 1)
    throw new PoplarError(
      "invalid-attribute",
      `${api}: a commGroup has no stride. Give __collectiveReplicaGrouping: [replicas, stride, size] instead.`,
    );
  const { type, replicaGroupSize = 0 } = Object(group) as Partial<WrittenGroup>;
  const code = (GROUP_TYPES as readonly string[]).indexOf(String(type).toUpperCase());
  if (code >= 0) return [code, replicaGroupSize];
  throw new PoplarError(
    "invalid-attribute",
    `${api}: commGroup must be a CommGroup, or { type, replicaGroupSize }, but is ${show(group)}.`,
  );
}

/** A collective's arguments as those of any other method. */
export function toCollectiveAttributes(api: string, rest: readonly unknown[]): unknown[] {
  const [first, second] = rest;
  const isInOrder =
    typeof first === "string" || (first === undefined && (rest.length > 2 || "type" in Object(second)));
  const [given = {}, debugContext] = isInOrder
    ? [{ collectiveOperator: first, commGroup: second }, rest[2]]
    : rest;
  if (typeof given !== "object" || given === null || Symbol.iterator in given) return [given, debugContext];
  const { collectiveOperator, commGroup, ...others } = given as ReducingAttributes;
  const attributes = {
    ...others,
    ...(collectiveOperator !== undefined && { __collectiveOperator: operatorCode(api, collectiveOperator) }),
    ...(commGroup !== undefined && { __collectiveCommGroup: groupPair(api, commGroup) }),
  };
  return [attributes, debugContext];
}
