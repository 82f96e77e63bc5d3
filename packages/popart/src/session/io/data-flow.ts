import { PoplarError } from "@emu/poplar";
import { checkInteger, show } from "@emu/poplar/internal";
import type { HostTensor, HostTensorLike } from "../../tensors/host-tensor.js";

const KINDS = ["ALL", "FINAL", "EVERYN", "SUM"] as const;

/** Which batches of a step an anchor returns: each, the last, every nth, or their sum. */
export type AnchorKind = (typeof KINDS)[number];

/** How an anchored tensor comes back from a step of several batches. */
export class AnchorReturnType {
  readonly kind: AnchorKind;

  /** `kind` may be in any case, as in PopART. Only `EVERYN` takes a period. */
  constructor(
    kind: AnchorKind | "All" | "Final" | "EveryN" | "Sum",
    readonly period = 1,
  ) {
    const found = KINDS.find((each) => each === String(kind).toUpperCase());
    if (!found)
      throw new PoplarError(
        "invalid-argument",
        `An anchor's return type is one of ${KINDS.join(", ")}, not ${show(kind)}.`,
      );
    this.kind = found;
    checkInteger(
      `The period of an anchor of the kind ${found}`,
      period,
      1,
      found === "EVERYN" ? 2 ** 31 - 1 : 1,
    );
  }
}

/** Tensors to return, beside the model's outputs: their names, or each name with how it comes back. */
export type Anchors = readonly string[] | Readonly<Record<string, AnchorReturnType | AnchorKind>>;

/** How many batches one `run` takes, and which tensors it returns. */
export class DataFlow {
  /** Each anchored tensor, by name. */
  readonly anchors: ReadonlyMap<string, AnchorReturnType>;

  /** Anchors that are only named come back as `returnType`. */
  constructor(
    readonly batchesPerStep = 1,
    anchors: Anchors = [],
    returnType = new AnchorReturnType("ALL"),
  ) {
    checkInteger("DataFlow's batchesPerStep", batchesPerStep, 1, 2 ** 31 - 1);
    if (typeof anchors !== "object" || anchors === null)
      throw new PoplarError(
        "invalid-argument",
        `DataFlow's anchors must be an array of names or an object, but are ${show(anchors)}.`,
      );
    const entries = Array.isArray(anchors)
      ? anchors.map((name) => [name, returnType] as const)
      : Object.entries(anchors);
    this.anchors = new Map(
      entries.map(([name, type]) => [
        name,
        type instanceof AnchorReturnType ? type : new AnchorReturnType(type),
      ]),
    );
    for (const [name, { period }] of this.anchors) {
      if (batchesPerStep % period !== 0)
        throw new PoplarError(
          "invalid-argument",
          `The period of the anchor ${show(name)}, ${period}, must divide the ${batchesPerStep} batches of a step.`,
        );
    }
  }
}

/** A step's inputs, and the arrays that it writes its anchors to. Both are kept by reference. */
export class PyStepIO {
  constructor(
    /** Host tensors; or only their elements, where the model fixes the shape. */
    readonly inputs: Readonly<Record<string, HostTensorLike | HostTensorLike["data"]>>,
    /** From `initAnchorArrays`. */
    readonly anchors: Readonly<Record<string, HostTensor>>,
  ) {}
}

/** Weights by id: for `writeWeights` to read, or for `readWeights` to fill. They are kept by reference. */
export class PyWeightsIO {
  constructor(readonly weights: Readonly<Record<string, HostTensorLike>>) {}
}

/** How many batches a step has, how many micro-batches each of those, and how many replicas this process feeds. */
export interface Batching {
  readonly batchesPerStep: number;
  readonly accumulationFactor: number;
  readonly replicas: number;
}

/** The dimensions that come before a feed's own, or before those of an anchor that keeps every `period`th batch. */
export function leadingDims(
  { batchesPerStep, accumulationFactor, replicas }: Batching,
  period = 1,
): number[] {
  return [
    ...(batchesPerStep > 1 ? [batchesPerStep / period] : []),
    ...(accumulationFactor > 1 ? [accumulationFactor] : []),
    ...(replicas > 1 ? [replicas] : []),
  ];
}
