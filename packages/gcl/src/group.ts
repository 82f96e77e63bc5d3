/** Which replicas take part in a collective together. */

import { PoplarError } from "@emu/poplar";
import { checkEnum, checkInteger, range } from "@emu/poplar/internal";

/** How the replicas are divided into groups. */
export const CommGroupType = {
  /** One group of every replica. */
  ALL: "ALL",
  /** Neighbours, or replicas that lie a stride apart. */
  CONSECUTIVE: "CONSECUTIVE",
  /** Replicas that lie as far apart as there are groups. */
  ORTHOGONAL: "ORTHOGONAL",
} as const;
/** One of `CommGroupType`'s values. */
export type CommGroupType = (typeof CommGroupType)[keyof typeof CommGroupType];

/** A division of the replicas into groups of one size. Each group has a collective of its own. */
export class CommGroup {
  /** `ALL` takes no notice of the size or the stride. */
  constructor(
    readonly type: CommGroupType = "ALL",
    readonly replicaGroupSize: number = 0,
    readonly replicaGroupStride: number = 1,
  ) {
    checkEnum("CommGroup", "CommGroupType", CommGroupType, type);
    checkInteger("A CommGroup's size", replicaGroupSize, type === "ALL" ? 0 : 1, Number.MAX_SAFE_INTEGER);
    checkInteger("A CommGroup's stride", replicaGroupStride, 1, Number.MAX_SAFE_INTEGER);
  }

  toString(): string {
    if (this.type === "ALL") return "CommGroup(ALL)";
    const stride = this.replicaGroupStride === 1 ? "" : `, stride ${this.replicaGroupStride}`;
    return `CommGroup(${this.type}, ${this.replicaGroupSize}${stride})`;
  }
}

/** A group's members are numbered from 0, in the order of their replicas. */
export interface Groups {
  readonly size: number;
  /** The replicas of each group. */
  readonly members: readonly (readonly number[])[];
}

function sizeAndStride(api: string, group: CommGroup, replicas: number): [size: number, stride: number] {
  const { type, replicaGroupSize: size, replicaGroupStride: stride } = group;
  if (type === "ALL") return [replicas, 1];
  const span = type === "CONSECUTIVE" ? size * stride : size;
  if (replicas % span !== 0)
    throw new PoplarError(
      "invalid-argument",
      `${api}: ${group} does not divide the graph's ${replicas} replica${replicas === 1 ? "" : "s"}. The replication factor must be a multiple of ${span}.`,
    );
  if (type === "CONSECUTIVE") return [size, stride];
  if (stride === 1 || stride === replicas / size) return [size, replicas / size];
  throw new PoplarError(
    "invalid-argument",
    `${api}: the members of ${group} lie ${replicas / size} apart. For another stride, use CONSECUTIVE.`,
  );
}

export function groupsOf(api: string, group: CommGroup, replicas: number): Groups {
  const [size, stride] = sizeAndStride(api, group, replicas);
  const firsts = range(replicas).filter((replica) => replica % (size * stride) < stride);
  return { size, members: firsts.map((first) => range(size).map((member) => first + member * stride)) };
}
