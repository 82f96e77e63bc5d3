/** The convolutions that give a convolution's gradients. */
import { checkInstance, range } from "@emu/poplar/internal";
import { getDilatedSize } from "./conv-indices.js";
import { ConvParams } from "./conv-params.js";

/** Along one dimension, the span of the outputs that are not padding, and the places that are left out around it. */
function outputSpan(params: ConvParams, dim: number): Record<"before" | "span" | "after", number> {
  const { truncationLower, stride, paddingLower, paddingUpper } = params.outputTransform;
  const span = getDilatedSize(params.getOutputSize(dim) - paddingLower[dim] - paddingUpper[dim], stride[dim]);
  const before = truncationLower[dim];
  return { before, span, after: params.getUntransformedOutputSize(dim) - before - span };
}

/** The convolution of an output's gradient, with `transposeAndFlipWeights`, that gives the input's gradient. */
export function getGradientParams(params: ConvParams): ConvParams {
  checkInstance("getGradientParams's params", params, ConvParams).validate();
  const { inputTransform: input, kernelTransform: kernel, outputTransform: output } = params;
  // The zeros around the flipped gradient. Where there would be fewer than none, the output is truncated.
  const margins = range(params.getNumFieldDims()).map((dim) => {
    const { before, span, after } = outputSpan(params, dim);
    const reach = params.getTransformedKernelSize(dim) - 1;
    const first = reach - input.paddingLower[dim] + (input.flip[dim] ? after : before);
    const places = getDilatedSize(params.getTruncatedInputSize(dim), input.dilation[dim]);
    return [first, places + reach - first - span];
  });
  const padding = (side: number): number[] =>
    margins.map((pair, dim) => Math.max(0, pair[input.flip[dim] ? 1 - side : side]));
  const truncation = (side: number): number[] => margins.map((pair) => Math.max(0, -pair[side]));
  return new ConvParams(
    params.inputType,
    params.outputType,
    params.batchSize,
    params.getOutputFieldShape(),
    params.kernelShape,
    params.outputChannelsPerConvGroup,
    params.inputChannelsPerConvGroup,
    params.numConvGroups,
    {
      truncationLower: [...output.paddingLower],
      truncationUpper: [...output.paddingUpper],
      dilation: [...output.stride],
      paddingLower: padding(0),
      paddingUpper: padding(1),
      flip: [...input.flip],
    },
    {
      truncationLower: [...kernel.truncationUpper],
      truncationUpper: [...kernel.truncationLower],
      dilation: [...kernel.dilation],
      paddingLower: [...kernel.paddingUpper],
      paddingUpper: [...kernel.paddingLower],
      flip: kernel.flip.map((flip, dim) => flip !== input.flip[dim]),
    },
    {
      truncationLower: truncation(0),
      truncationUpper: truncation(1),
      stride: [...input.dilation],
      paddingLower: [...input.truncationLower],
      paddingUpper: [...input.truncationUpper],
    },
  );
}

/** The convolution that gives the weights' gradient: the batch and the input channels change places, and the output's gradient is the kernel. */
export function getWeightUpdateParams(fwdParams: ConvParams): ConvParams {
  checkInstance("getWeightUpdateParams's fwdParams", fwdParams, ConvParams).validate();
  const { inputTransform: input, kernelTransform: kernel, outputTransform: output } = fwdParams;
  const spans = range(fwdParams.getNumFieldDims()).map((dim) => outputSpan(fwdParams, dim));
  // A kernel that is larger than the input has no outputs, and still a gradient for each of its elements.
  const shortfall = (dim: number): number =>
    Math.max(0, fwdParams.getTransformedKernelSize(dim) - 1 - fwdParams.getTransformedInputSize(dim));
  return new ConvParams(
    fwdParams.inputType,
    fwdParams.outputType,
    fwdParams.inputChannelsPerConvGroup,
    fwdParams.inputFieldShape,
    fwdParams.getOutputFieldShape(),
    fwdParams.batchSize,
    fwdParams.outputChannelsPerConvGroup,
    fwdParams.numConvGroups,
    {
      ...structuredClone(input),
      paddingUpper: input.paddingUpper.map((padding, dim) => padding + shortfall(dim)),
      flip: input.flip.map((flip, dim) => flip !== kernel.flip[dim]),
    },
    {
      truncationLower: [...output.paddingLower],
      truncationUpper: [...output.paddingUpper],
      dilation: [...output.stride],
      paddingLower: spans.map(({ before }) => before),
      paddingUpper: spans.map(({ after }) => after),
      flip: [...kernel.flip],
    },
    {
      truncationLower: [...kernel.paddingLower],
      truncationUpper: [...kernel.paddingUpper],
      stride: [...kernel.dilation],
      paddingLower: [...kernel.truncationLower],
      paddingUpper: [...kernel.truncationUpper],
    },
  );
}
