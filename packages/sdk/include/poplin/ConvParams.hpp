#pragma once

#include <poplar/Type.hpp>

/// Compares two records by what their `key` gives.
#define EMU_ORDERED(T)                                                                                       \
  friend bool operator<(const T &a, const T &b) { return a.key() < b.key(); }                                \
  friend bool operator==(const T &a, const T &b) { return a.key() == b.key(); }                              \
  friend bool operator!=(const T &a, const T &b) { return a.key() != b.key(); }

namespace poplin {

/// The shapes and transforms of a convolution. Each list has an entry for each spatial dimension.
struct ConvParams {
  EMU_RECORD

  /// What is done to the input or the kernel, in the order of the fields.
  struct InputTransform {
    EMU_RECORD
    std::vector<unsigned> truncationLower;
    std::vector<unsigned> truncationUpper;
    std::vector<unsigned> dilation;
    std::vector<unsigned> paddingLower;
    std::vector<unsigned> paddingUpper;
    std::vector<bool> flip;

    InputTransform() = default;
    /// Changes nothing.
    InputTransform(std::size_t rank)
        : truncationLower(rank), truncationUpper(rank), dilation(rank, 1), paddingLower(rank),
          paddingUpper(rank), flip(rank) {}
    InputTransform(std::vector<unsigned> cutLower, std::vector<unsigned> cutUpper,
                   std::vector<unsigned> spacing, std::vector<unsigned> padLower,
                   std::vector<unsigned> padUpper, std::vector<bool> flipped)
        : truncationLower(std::move(cutLower)), truncationUpper(std::move(cutUpper)),
          dilation(std::move(spacing)), paddingLower(std::move(padLower)), paddingUpper(std::move(padUpper)),
          flip(std::move(flipped)) {}

    EMU_ORDERED(InputTransform)

  private:
    std::pair<std::vector<std::vector<unsigned>>, std::vector<bool>> key() const {
      return {{truncationLower, truncationUpper, dilation, paddingLower, paddingUpper}, flip};
    }
  };

  /// What is done to the output, in the order of the fields.
  struct OutputTransform {
    EMU_RECORD
    std::vector<unsigned> truncationLower;
    std::vector<unsigned> truncationUpper;
    std::vector<unsigned> stride;
    std::vector<unsigned> paddingLower;
    std::vector<unsigned> paddingUpper;

    OutputTransform() = default;
    /// Changes nothing.
    OutputTransform(std::size_t rank)
        : truncationLower(rank), truncationUpper(rank), stride(rank, 1), paddingLower(rank),
          paddingUpper(rank) {}
    OutputTransform(std::vector<unsigned> cutLower, std::vector<unsigned> cutUpper,
                    std::vector<unsigned> steps, std::vector<unsigned> padLower,
                    std::vector<unsigned> padUpper)
        : truncationLower(std::move(cutLower)), truncationUpper(std::move(cutUpper)),
          stride(std::move(steps)), paddingLower(std::move(padLower)), paddingUpper(std::move(padUpper)) {}

    EMU_ORDERED(OutputTransform)

  private:
    std::vector<std::vector<unsigned>> key() const {
      return {truncationLower, truncationUpper, stride, paddingLower, paddingUpper};
    }
  };

  poplar::Type inputType;
  poplar::Type outputType;
  std::size_t batchSize = 0;
  std::vector<std::size_t> inputFieldShape;
  std::vector<std::size_t> kernelShape;
  std::size_t inputChannelsPerConvGroup = 0;
  std::size_t outputChannelsPerConvGroup = 0;
  std::size_t numConvGroups = 0;
  InputTransform inputTransform;
  InputTransform kernelTransform;
  OutputTransform outputTransform;

  ConvParams() = default;
  /// Channels are counted for one group.
  ConvParams(poplar::Type dataType, std::size_t batch, std::vector<std::size_t> field,
             std::vector<std::size_t> kernel, std::size_t inputChannels, std::size_t outputChannels,
             std::size_t groups)
      : ConvParams(dataType, dataType, batch, field, kernel, inputChannels, outputChannels, groups) {}
  ConvParams(poplar::Type inType, poplar::Type outType, std::size_t batch, std::vector<std::size_t> field,
             std::vector<std::size_t> kernel, std::size_t inputChannels, std::size_t outputChannels,
             std::size_t groups)
      : ConvParams(inType, outType, batch, field, kernel, inputChannels, outputChannels, groups, field.size(),
                   field.size(), field.size()) {}
  ConvParams(poplar::Type inType, poplar::Type outType, std::size_t batch, std::vector<std::size_t> field,
             std::vector<std::size_t> kernel, std::size_t inputChannels, std::size_t outputChannels,
             std::size_t groups, InputTransform ofInput, InputTransform ofKernel, OutputTransform ofOutput)
      : inputType(inType), outputType(outType), batchSize(batch), inputFieldShape(std::move(field)),
        kernelShape(std::move(kernel)), inputChannelsPerConvGroup(inputChannels),
        outputChannelsPerConvGroup(outputChannels), numConvGroups(groups), inputTransform(std::move(ofInput)),
        kernelTransform(std::move(ofKernel)), outputTransform(std::move(ofOutput)) {}

  std::size_t getBatchSize() const { return batchSize; }
  std::size_t getNumFieldDims() const { return inputFieldShape.size(); }
  std::vector<std::size_t> getInputFieldShape() const { return inputFieldShape; }
  std::vector<std::size_t> getKernelShape() const { return kernelShape; }
  std::size_t getInputSize(unsigned dim) const { return inputFieldShape.at(dim); }
  std::size_t getNumConvGroups() const { return numConvGroups; }
  std::size_t getNumInputChansPerConvGroup() const { return inputChannelsPerConvGroup; }
  std::size_t getNumOutputChansPerConvGroup() const { return outputChannelsPerConvGroup; }

  std::size_t getNumInputChans(EMU_CALLER) const;
  std::size_t getNumOutputChans(EMU_CALLER) const;
  unsigned getTruncatedInputSize(unsigned dim, EMU_CALLER) const;
  unsigned getTruncatedKernelSize(unsigned dim, EMU_CALLER) const;
  unsigned getTransformedInputSize(unsigned dim, EMU_CALLER) const;
  unsigned getTransformedKernelSize(unsigned dim, EMU_CALLER) const;
  std::size_t getUntransformedOutputSize(unsigned dim, EMU_CALLER) const;
  std::size_t getOutputSize(unsigned dim, EMU_CALLER) const;
  std::vector<std::size_t> getOutputFieldShape(EMU_CALLER) const;
  /// Throws unless the fields describe a convolution.
  void validate(EMU_CALLER) const;

  EMU_ORDERED(ConvParams)

private:
  using Key = std::tuple<poplar::Type, poplar::Type, std::vector<std::vector<std::size_t>>, InputTransform,
                         InputTransform, OutputTransform>;
  Key key() const {
    const std::vector<std::vector<std::size_t>> sizes = {
        {batchSize, inputChannelsPerConvGroup, outputChannelsPerConvGroup, numConvGroups},
        inputFieldShape,
        kernelShape};
    return Key(inputType, outputType, sizes, inputTransform, kernelTransform, outputTransform);
  }
};

} // namespace poplin

#undef EMU_ORDERED
