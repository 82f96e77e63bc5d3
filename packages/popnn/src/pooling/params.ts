import { FLOAT, HALF, PoplarError, type Type } from "@emu/poplar";
import {
  checkDeviceType,
  checkEnum,
  checkInteger,
  checkShape,
  MAX_ELEMENTS,
  show,
} from "@emu/poplar/internal";

/** What is taken of each window. Padding never counts: a window that holds nothing else gives 0. */
export const PoolingType = { MAX: "MAX", AVG: "AVG", SUM: "SUM" } as const;
/** One of `PoolingType`'s values. */
export type PoolingType = (typeof PoolingType)[keyof typeof PoolingType];

/** The limit on a kernel's size, stride, dilation and padding, and on the span of a dilated kernel. */
export const MAX_WINDOW = 2 ** 24;

/** How windows move along one dimension of the field. Positions count from the input's first element. */
export interface Window {
  readonly size: number;
  readonly stride: number;
  readonly dilation: number;
  /** Where the first window starts: below 0 in padding. */
  readonly start: number;
  readonly outputs: number;
  /** The positions, from and up to, that an average divides by. */
  readonly counted: readonly [number, number];
}

/** From the first element of a window to its last. */
export function spanOf({ size, dilation }: Pick<Window, "size" | "dilation">): number {
  return (size - 1) * dilation + 1;
}

/** A window of `size` around each of `length` elements. An even one reaches further ahead than behind. */
export function centredWindow(size: number, length: number): Window {
  const start = 0 - Math.floor((size - 1) / 2);
  return { size, stride: 1, dilation: 1, start, outputs: length, counted: [0, length] };
}

function checkList(name: string, values: readonly number[], rank: number, min: number): readonly number[] {
  if (!Array.isArray(values) || values.length !== rank) {
    const message = `PoolParams: ${name} must have ${rank} entries, one for each dimension of the field, but is ${show(values)}.`;
    throw new PoplarError("invalid-argument", message);
  }
  return values.map((value) => checkInteger(`PoolParams: each of ${name}`, value, min, MAX_WINDOW));
}

/** A pooling of [batchSize, numChannels, ...inputFieldShape]. Negative padding truncates the input. */
export class PoolParams {
  readonly inputFieldShape: readonly number[];
  readonly kernelShape: readonly number[];
  readonly stride: readonly number[];
  readonly inputTruncationOrPaddingLower: readonly number[];
  readonly inputTruncationOrPaddingUpper: readonly number[];
  /** The distance between a window's elements: 1 unless given. */
  readonly dilation: readonly number[];

  constructor(
    readonly poolingType: PoolingType,
    inputFieldShape: readonly number[],
    kernelShape: readonly number[],
    stride: readonly number[],
    paddingLower: readonly number[],
    paddingUpper: readonly number[],
    readonly numChannels: number,
    readonly batchSize: number,
    readonly dType: Type,
    dilation?: readonly number[],
  ) {
    checkEnum("PoolParams", "PoolingType", PoolingType, poolingType);
    checkPoolingType(poolingType, checkDeviceType("PoolParams' dType", dType));
    checkInteger("PoolParams' numChannels", numChannels, 0, MAX_ELEMENTS);
    checkInteger("PoolParams' batchSize", batchSize, 0, MAX_ELEMENTS);
    this.inputFieldShape = checkShape("PoolParams' inputFieldShape", inputFieldShape);
    const rank = inputFieldShape.length;
    if (rank === 0)
      throw new PoplarError("invalid-shape", "PoolParams: the field needs at least one dimension.");
    this.kernelShape = checkList("kernelShape", kernelShape, rank, 1);
    this.stride = checkList("stride", stride, rank, 1);
    this.inputTruncationOrPaddingLower = checkList("the lower padding", paddingLower, rank, -MAX_WINDOW);
    this.inputTruncationOrPaddingUpper = checkList("the upper padding", paddingUpper, rank, -MAX_WINDOW);
    this.dilation = checkList("dilation", dilation ?? inputFieldShape.map(() => 1), rank, 1);
  }

  getNumFieldDims(): number {
    return this.inputFieldShape.length;
  }

  getOutputFieldShape(): number[] {
    return this.windows().map((window) => window.outputs);
  }

  /** @internal */
  windows(): Window[] {
    return this.inputFieldShape.map((length, axis) => {
      const window = {
        size: this.kernelShape[axis],
        stride: this.stride[axis],
        dilation: this.dilation[axis],
      };
      const start = 0 - this.inputTruncationOrPaddingLower[axis];
      const end = length + this.inputTruncationOrPaddingUpper[axis];
      const outputs = Math.max(0, Math.floor((end - start - spanOf(window)) / window.stride) + 1);
      return { ...window, start, outputs, counted: [0, length] };
    });
  }
}

export function checkPoolingType(poolingType: PoolingType, type: Type): void {
  const isInteger = (type.kind === "signed" || type.kind === "unsigned") && type.size <= 4;
  if (type === FLOAT || type === HALF || (isInteger && poolingType !== PoolingType.AVG)) return;
  throw new PoplarError(
    "unsupported-type",
    `${poolingType} pooling cannot take ${type}. It takes float and half, and MAX and SUM also integers of up to 32 bits.`,
  );
}
