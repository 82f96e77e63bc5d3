#pragma once

#include <poplin/Convolution.hpp>

namespace poplin {

unsigned getDilatedSize(unsigned size, unsigned dilation, EMU_CALLER);

// The element of the other operand that an element meets in one output, or ~0U.
unsigned getInputIndex(unsigned dim, unsigned outputIndex, unsigned kernelIndex, const ConvParams &params,
                       EMU_CALLER);
unsigned getKernelIndex(unsigned dim, unsigned outputIndex, unsigned inputIndex, const ConvParams &params,
                        EMU_CALLER);

// The convolutions that give the gradients of the input, and of the weights.
ConvParams getGradientParams(const ConvParams &params, EMU_CALLER);
ConvParams getWeightUpdateParams(const ConvParams &fwdParams, EMU_CALLER);

} // namespace poplin
