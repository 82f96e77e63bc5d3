import { PoplarError, Type } from "@emu/poplar";
import { ceilDiv, checkDeviceType, checkInteger, MAX_ELEMENTS, show } from "@emu/poplar/internal";

/** What is done to each spatial dimension of the input or the kernel, in this order. */
export interface InputTransform {
  truncationLower: number[];
  truncationUpper: number[];
  /** The distance between elements, with zeros between them. */
  dilation: number[];
  /** Zeros added. For the input, a negative number removes elements. */
  paddingLower: number[];
  paddingUpper: number[];
  flip: boolean[];
}

/** What is done to each spatial dimension of the output, in this order. */
export interface OutputTransform {
  truncationLower: number[];
  truncationUpper: number[];
  stride: number[];
  paddingLower: number[];
  paddingUpper: number[];
}

type Sizes = [
  batchSize: number,
  inputFieldShape: readonly number[],
  kernelShape: readonly number[],
  inputChannels: number,
  outputChannels: number,
  numConvGroups: number,
  inputTransform?: Partial<InputTransform>,
  kernelTransform?: Partial<InputTransform>,
  outputTransform?: Partial<OutputTransform>,
];

const MAX_FIELD_DIMS = 6;
const EDGES = { truncationLower: 0, truncationUpper: 0, paddingLower: 0, paddingUpper: 0 };
const INPUT_DEFAULTS = { ...EDGES, dilation: 1, flip: false };
const OUTPUT_DEFAULTS = { ...EDGES, stride: 1 };

function withDefaults<T>(defaults: Record<keyof T, unknown>, rank: number, given: Partial<T> | undefined): T {
  const all = Object.entries(defaults).map(([key, value]) => [key, new Array(rank).fill(value)]);
  return { ...Object.fromEntries(all), ...given };
}

function checkList(what: string, list: unknown, rank: number): readonly unknown[] {
  if (Array.isArray(list) && list.length === rank) return list;
  throw new PoplarError(
    "invalid-argument",
    `ConvParams: ${what} must have one entry for each of the ${rank} spatial dimensions, but is ${show(list)}.`,
  );
}

function checkTransform(
  name: string,
  transform: object,
  defaults: Record<string, unknown>,
  rank: number,
): void {
  for (const key of new Set([...Object.keys(defaults), ...Object.keys(transform ?? {})])) {
    const what = `${name}.${key}`;
    if (!Object.hasOwn(defaults, key))
      throw new PoplarError(
        "invalid-argument",
        `ConvParams has no ${what}; only ${Object.keys(defaults).join(", ")}.`,
      );
    const least = what.startsWith("inputTransform.padding") ? -MAX_ELEMENTS : (defaults[key] as number);
    for (const value of checkList(what, (transform as Record<string, unknown>)?.[key], rank)) {
      if (key !== "flip") checkInteger(`ConvParams: ${what}`, value, least, MAX_ELEMENTS);
      else if (typeof value !== "boolean")
        throw new PoplarError("invalid-argument", `ConvParams: ${what} takes booleans, not ${show(value)}.`);
    }
  }
}

function truncatedSize(size: number, transform: InputTransform | OutputTransform, dim: number): number {
  return size - transform.truncationLower[dim] - transform.truncationUpper[dim];
}

function transformedSize(size: number, transform: InputTransform, dim: number): number {
  const dilated = Math.max(0, (truncatedSize(size, transform, dim) - 1) * transform.dilation[dim] + 1);
  return transform.paddingLower[dim] + dilated + transform.paddingUpper[dim];
}

/** The shapes and transforms of a convolution. As in C++, its fields can be changed once it is made. */
export class ConvParams {
  inputType: Type;
  outputType: Type;
  batchSize: number;
  inputFieldShape: number[];
  kernelShape: number[];
  inputChannelsPerConvGroup: number;
  outputChannelsPerConvGroup: number;
  numConvGroups: number;
  inputTransform: InputTransform;
  kernelTransform: InputTransform;
  outputTransform: OutputTransform;

  /** Channels are counted for one group. What a transform leaves out does nothing. */
  constructor(dataType: Type, ...sizes: Sizes);
  constructor(inputType: Type, outputType: Type, ...sizes: Sizes);
  constructor(inputType: Type, ...rest: unknown[]) {
    this.inputType = inputType;
    this.outputType = rest[0] instanceof Type ? (rest.shift() as Type) : inputType;
    const [batchSize, field, kernel, inChans, outChans, groups, input, kernelTransform, output] =
      rest as Sizes;
    const rank = Array.isArray(field) ? field.length : 1;
    this.batchSize = batchSize;
    this.inputFieldShape = [...(checkList("inputFieldShape", field, rank) as number[])];
    this.kernelShape = [...(checkList("kernelShape", kernel, rank) as number[])];
    this.inputChannelsPerConvGroup = inChans;
    this.outputChannelsPerConvGroup = outChans;
    this.numConvGroups = groups;
    this.inputTransform = withDefaults(INPUT_DEFAULTS, rank, input);
    this.kernelTransform = withDefaults(INPUT_DEFAULTS, rank, kernelTransform);
    this.outputTransform = withDefaults(OUTPUT_DEFAULTS, rank, output);
  }

  getBatchSize(): number {
    return this.batchSize;
  }
  getNumFieldDims(): number {
    return this.inputFieldShape.length;
  }
  getInputFieldShape(): number[] {
    return [...this.inputFieldShape];
  }
  getKernelShape(): number[] {
    return [...this.kernelShape];
  }
  getNumConvGroups(): number {
    return this.numConvGroups;
  }
  getNumInputChansPerConvGroup(): number {
    return this.inputChannelsPerConvGroup;
  }
  getNumOutputChansPerConvGroup(): number {
    return this.outputChannelsPerConvGroup;
  }
  getNumInputChans(): number {
    return this.inputChannelsPerConvGroup * this.numConvGroups;
  }
  getNumOutputChans(): number {
    return this.outputChannelsPerConvGroup * this.numConvGroups;
  }
  getInputSize(dim: number): number {
    return this.inputFieldShape[dim];
  }
  getTruncatedInputSize(dim: number): number {
    return truncatedSize(this.inputFieldShape[dim], this.inputTransform, dim);
  }
  getTruncatedKernelSize(dim: number): number {
    return truncatedSize(this.kernelShape[dim], this.kernelTransform, dim);
  }
  getTransformedInputSize(dim: number): number {
    return transformedSize(this.inputFieldShape[dim], this.inputTransform, dim);
  }
  getTransformedKernelSize(dim: number): number {
    return transformedSize(this.kernelShape[dim], this.kernelTransform, dim);
  }

  /** The places where the transformed kernel lies wholly within the transformed input. */
  getUntransformedOutputSize(dim: number): number {
    return Math.max(0, this.getTransformedInputSize(dim) - this.getTransformedKernelSize(dim) + 1);
  }

  getOutputSize(dim: number): number {
    const { stride, paddingLower, paddingUpper } = this.outputTransform;
    const truncated = truncatedSize(this.getUntransformedOutputSize(dim), this.outputTransform, dim);
    return paddingLower[dim] + ceilDiv(truncated, stride[dim]) + paddingUpper[dim];
  }

  getOutputFieldShape(): number[] {
    return this.inputFieldShape.map((_, dim) => this.getOutputSize(dim));
  }

  /** Throws unless the fields describe a convolution. Every call that takes the parameters does this first. */
  validate(): void {
    checkDeviceType("ConvParams: inputType", this.inputType);
    checkDeviceType("ConvParams: outputType", this.outputType);
    for (const name of [
      "batchSize",
      "inputChannelsPerConvGroup",
      "outputChannelsPerConvGroup",
      "numConvGroups",
    ] as const)
      checkInteger(`ConvParams: ${name}`, this[name], 0, MAX_ELEMENTS, "invalid-shape");
    const rank = checkInteger(
      "ConvParams: the spatial dimensions",
      this.inputFieldShape?.length,
      0,
      MAX_FIELD_DIMS,
      "invalid-shape",
    );
    for (const name of ["inputFieldShape", "kernelShape"] as const)
      for (const size of checkList(name, this[name], rank))
        checkInteger(`ConvParams: a size in ${name}`, size, 0, MAX_ELEMENTS, "invalid-shape");
    checkTransform("inputTransform", this.inputTransform, INPUT_DEFAULTS, rank);
    checkTransform("kernelTransform", this.kernelTransform, INPUT_DEFAULTS, rank);
    checkTransform("outputTransform", this.outputTransform, OUTPUT_DEFAULTS, rank);
    for (let dim = 0; dim < rank; dim++) {
      const left = {
        input: Math.min(this.getTruncatedInputSize(dim), this.getTransformedInputSize(dim)),
        kernel: this.getTruncatedKernelSize(dim),
        output: truncatedSize(this.getUntransformedOutputSize(dim), this.outputTransform, dim),
      };
      for (const [name, size] of Object.entries(left)) {
        if (size >= 0) continue;
        throw new PoplarError(
          "invalid-shape",
          `ConvParams: ${name}Transform removes ${-size} more than spatial dimension ${dim} of the ${name} has.`,
        );
      }
    }
  }
}
