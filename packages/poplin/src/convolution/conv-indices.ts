/** Which elements of a convolution's operands meet, along one spatial dimension. */
import { checkInstance, checkInteger, MAX_ELEMENTS } from "@emu/poplar/internal";
import { ConvParams } from "./conv-params.js";

/** The size of `size` elements that lie `dilation` apart. */
export function getDilatedSize(size: number, dilation: number): number {
  checkInteger("getDilatedSize's size", size, 0, MAX_ELEMENTS);
  checkInteger("getDilatedSize's dilation", dilation, 1, MAX_ELEMENTS);
  return Math.max(0, (size - 1) * dilation + 1);
}

/** Maps an operand's elements to their places once it is transformed, and back. */
function layoutOf(params: ConvParams, operand: "input" | "kernel", dim: number) {
  const isInput = operand === "input";
  const { truncationLower, dilation, paddingLower, flip } = params[`${operand}Transform`];
  const kept = isInput ? params.getTruncatedInputSize(dim) : params.getTruncatedKernelSize(dim);
  const places = isInput ? params.getTransformedInputSize(dim) : params.getTransformedKernelSize(dim);
  const flipped = (place: number): number => (flip[dim] ? places - 1 - place : place);
  const within = (count: number, at: number): boolean => Number.isInteger(at) && at >= 0 && at < count;
  return {
    size: (isInput ? params.inputFieldShape : params.kernelShape)[dim],
    placeOf(index: number): number | undefined {
      const nth = index - truncationLower[dim];
      const place = paddingLower[dim] + nth * dilation[dim];
      return within(kept, nth) && within(places, place) ? flipped(place) : undefined;
    },
    indexAt(place: number): number | undefined {
      const nth = (flipped(place) - paddingLower[dim]) / dilation[dim];
      return within(kept, nth) && within(places, place) ? nth + truncationLower[dim] : undefined;
    },
  };
}

/** The element of the other operand that an element of `given` meets in one output. */
function partnerOf(
  api: string,
  given: "input" | "kernel",
  dim: number,
  outputIndex: number,
  index: number,
  params: ConvParams,
): number | undefined {
  checkInstance(`${api}'s params`, params, ConvParams).validate();
  checkInteger(`${api}'s dim`, dim, 0, params.getNumFieldDims() - 1, "invalid-index");
  const [input, kernel] = [layoutOf(params, "input", dim), layoutOf(params, "kernel", dim)];
  const own = given === "input" ? input : kernel;
  const outputs = params.getOutputSize(dim);
  checkInteger(`${api}'s outputIndex`, outputIndex, 0, outputs - 1, "invalid-index");
  checkInteger(`${api}'s ${given}Index`, index, 0, own.size - 1, "invalid-index");
  const { truncationLower, stride, paddingLower, paddingUpper } = params.outputTransform;
  const place = own.placeOf(index);
  if (place === undefined || outputIndex < paddingLower[dim] || outputIndex >= outputs - paddingUpper[dim])
    return undefined;
  const start = truncationLower[dim] + (outputIndex - paddingLower[dim]) * stride[dim];
  return given === "input" ? kernel.indexAt(place - start) : input.indexAt(place + start);
}

/** The input element that a kernel element multiplies for an output, if there is one. */
export function getInputIndex(
  dim: number,
  outputIndex: number,
  kernelIndex: number,
  params: ConvParams,
): number | undefined {
  return partnerOf("getInputIndex", "kernel", dim, outputIndex, kernelIndex, params);
}

/** The kernel element that multiplies an input element for an output, if there is one. */
export function getKernelIndex(
  dim: number,
  outputIndex: number,
  inputIndex: number,
  params: ConvParams,
): number | undefined {
  return partnerOf("getKernelIndex", "input", dim, outputIndex, inputIndex, params);
}
